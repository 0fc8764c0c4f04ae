// Every health rule. To add one, add a row here and judge it in perfmgr/health/rules/. A rule that
// only sets a cable's error counter against thresholds needs nothing but its row.
//
// RULE(enumerator, number, name, kind of subject, fields of health::RuleInfo...)
//
// A row may go anywhere: of two equally severe findings, the one whose rule is earlier here is
// shown first. The name and the number are stored in the database, so neither may ever change or be
// used again. Give a new rule the highest number plus one.
//
// In advice, {0} is the end that counted, {1} the other end, and {2} the subject as a selector.

// clang-format off
RULE(SwitchGone, 0, "switch_gone", Switch,
     .defaults = state(Critical, 0s),
     .advice = "Check the power and the lights of {0}, then its cables. If it was taken out on "
               "purpose, run: perfmgr-ctl accept {2}")
RULE(SwitchSilent, 1, "switch_silent", Switch,
     .defaults = state(Warning, 1min),
     .intermittent = true,
     .advice = "Check that a subnet manager is running and has given {0} a LID and routes; if so, "
               "restart the switch.")

RULE(LinkDown, 2, "link_down", Cable,
     .defaults = state(Critical, 30s),
     .advice = "Reseat the cable at {0} and {1}, and replace it if the link stays down. If it was "
               "taken out on purpose, run: perfmgr-ctl accept {2}")
RULE(Miswired, 40, "miswired", Cable,
     .defaults = state(Warning, 0s),
     .advice = "Recable {0} and its far end as the plan says, or correct the plan. To see "
               "all that differs from it, run: perfmgr-query verify")
RULE(Missing, 41, "missing", Cable,
     .defaults = state(Warning, 1min),
     .advice = "Plug in or reseat the cable that the plan gives for {0}, or correct the plan. To "
               "see all that differs from it, run: perfmgr-query verify")
RULE(RailDown, 25, "rail_down", Cable,
     .defaults = state(Critical, 40s),
     .advice = "Drain the host. Reseat the cable at {0} and {1}; if the link stays down, look for "
               "the adapter in the host's log, then replace the cable. If it was taken out on "
               "purpose, run: perfmgr-ctl accept {2}")
RULE(NeighbourSilent, 26, "neighbour_silent", Cable,
     .defaults = state(Warning, 30s),
     .advice = "Follow the cable from {0}, and restart the device at its other end. If that does "
               "not help, replace the cable.")
RULE(AdapterSilent, 27, "adapter_silent", Cable,
     .defaults = state(Warning, 1min),
     .intermittent = true,
     .advice = "Check whether the host of {1} has hung, and that its driver is loaded.")
RULE(Flapping, 3, "flapping", Cable,
     .defaults = thresholds({3, 72h}, {20, 1h}),
     .counters = {{LinkDowned, "time", "LinkDowned"}},
     .advice = "Reseat the cable at {0} and {1}, and check that nothing pulls on it; replace it if "
               "the link drops again.")
RULE(Degraded, 4, "degraded", Cable,
     .defaults = state(Warning, 0s),
     .advice = "Reseat the cable at {0} and {1} so that the link retrains, and replace it if it "
               "stays slow. If this rate is intended, run: perfmgr-ctl accept {2}")
// The rates are in fabric/bit_error_limits.h, and rules/errors.cpp makes counts of them.
RULE(BitErrorRate, 5, "bit_error_rate", Cable,
     .defaults = thresholds({kCountByLink, 24h, kRateByLink}, {kCountByLink, 3h, kRateByLink}),
     .counters = {{SymbolErrors, "symbol error", "SymbolErrors"}},
     .damages_packets = true,
     .advice = kCleanTheCable)
RULE(FecUncorrectable, 6, "fec_uncorrectable", Cable,
     .defaults = thresholds({kCountByLink, 24h, kRateByLink}, {kCountByLink, 3h, kRateByLink}),
     .counters = {{FecUncorrectableBlocks, "uncorrectable FEC block"}},
     .damages_packets = true,
     .advice = kCleanTheCable)
RULE(LinkRecoveries, 7, "link_recoveries", Cable,
     .defaults = thresholds({3, 1h}, {6, 1min}),
     .counters = {{LinkErrorRecoveries, "link recovery event", "LinkRecovers"}},
     .advice = kCleanTheCable)
RULE(LinkIntegrity, 8, "link_integrity", Cable,
     .defaults = thresholds({1, 1h}, {5, 1h}),
     .counters = {{LocalLinkIntegrityErrors, "link integrity error", "LinkIntegrityErrors"}},
     .damages_packets = true,
     .advice = kCleanTheCable)
RULE(ReceiveErrors, 9, "receive_errors", Cable,
     .defaults = thresholds({10, 1h}, {1000, 1h}),
     .counters = {{RcvErrors, "receive error", "RcvErrors"}},
     .damages_packets = true,
     .advice = kCleanTheCable)
RULE(BufferOverruns, 10, "buffer_overruns", Cable,
     .defaults = thresholds({1, 1h}, {5, 1h}),
     .counters = {{ExcessiveBufferOverruns, "excessive buffer overrun", "ExcBufOverrunErrors"}},
     .advice = "Check that {0} and {1} agree on MTU and virtual lanes, then reseat or replace the "
               "cable.")
RULE(CounterStuck, 11, "counter_stuck", Cable,
     .defaults = state(Warning, 0s),
     .advice = "Reseat or replace the cable at {0} and {1}, then clear the counter with the "
               "commands from: perfmgr-query health --format script {2}")
// These judge what modules and the physical layer report, against the limits of the link or module.
RULE(Marginal, 33, "marginal", Cable,
     .defaults = state(Warning, 0s),
     .advice = kCleanTheCable)
RULE(ErrorsClimbing, 34, "errors_climbing", Cable,
     .defaults = state(Warning, 0s),
     .advice = kCleanTheCable)
RULE(ModuleLight, 35, "module_light", Cable,
     .defaults = state(Warning, 0s),
     .advice = kCleanTheCable)
RULE(LightFalling, 36, "light_falling", Cable,
     .defaults = state(Warning, 0s),
     .advice = kCleanTheCable)
RULE(ModuleHeat, 37, "module_heat", Cable,
     .defaults = state(Warning, 0s),
     .advice = "Check the airflow at {0}, and the fans of its device. If its neighbours are cool, "
               "replace the module.")
RULE(SwitchHot, 38, "switch_hot", Switch,
     .defaults = state(Warning, 0s),
     .advice = "Check the fans of {0}, that nothing blocks its air, and the cooling of its rack.")
RULE(FanFailed, 39, "fan_failed", Switch,
     .defaults = state(Warning, 0s),
     .advice = "Replace the fan of {0} whose light is amber. The switch can stay on meanwhile.")
// A congested port drops a packet now and then, and that is the fabric working as designed.
RULE(Discards, 12, "discards", Cable,
     .defaults = thresholds({1000, 10min, 1e-6}, {10'000, 10min, 1e-3}),
     .counters = {{XmitDiscards, "discard", "XmtDiscards"}},
     .advice = "Check whether {1} has hung or stopped taking packets; perfmgr-query errors {2} "
               "shows why they were discarded.")
RULE(ConstraintErrors, 13, "constraint_errors", Cable,
     .defaults = {.warning = Threshold{10, 1h}},
     .counters = {{XmitConstraintErrors, "transmit constraint error", "XmtConstraintErrors"},
                  {RcvConstraintErrors, "receive constraint error", "RcvConstraintErrors"}},
     .advice = "Compare the partition keys used through {0} with the subnet manager's partitions. "
               "The cable is not at fault.")
RULE(RemotePhysicalErrors, 14, "remote_physical_errors", Cable,
     .counters = {{RcvRemotePhysicalErrors, "remote physical error", "RcvRemotePhysErrors"}},
     .advice = "The packets were damaged before they left {1}: look for receive errors on the "
               "other ports of that switch. This cable is not at fault.")
RULE(RelayErrors, 15, "relay_errors", Cable,
     .counters = {{RcvSwitchRelayErrors, "switch relay error", "RcvSwRelayErrors"}},
     .advice = "Check the subnet manager's routes, and whether {1} sends to a LID that is gone.")
RULE(Vl15Dropped, 16, "vl15_dropped", Cable,
     .counters = {{Vl15Dropped, "dropped VL15 packet", "VL15Dropped"}},
     .advice = kLookForAFlood)
RULE(Qp1Dropped, 17, "qp1_dropped", Cable,
     .counters = {{Qp1Dropped, "dropped QP1 packet"}},
     .advice = kLookForAFlood)

RULE(NoManager, 29, "no_manager", Fabric,
     .defaults = state(Critical, 30s),
     .advice = "Start a subnet manager. Until then no link that comes up is used, and no route is "
               "mended.")
RULE(TwoManagers, 30, "two_managers", Fabric,
     .defaults = state(Critical, 1min),
     .advice = "Stop one of the subnet managers, and check that they have the same SM_Key.")
RULE(PortsInInit, 31, "ports_in_init", Fabric,
     .defaults = state(Critical, 1min),
     .advice = "Look in the subnet manager's log for why it has not made these ports active.")
RULE(Unroutable, 44, "unroutable", Fabric,
     .defaults = state(Critical, 1min),
     .advice = "Make the subnet manager route again, and look in its log for why it did not. To "
               "see who cannot be reached, run: perfmgr-query routes")
RULE(ManySilent, 28, "many_silent", Fabric,
     .defaults = state(Warning, 0s),
     .intermittent = true,
     .advice = "Check the subnet manager's routes and keys, and that this machine is a full member "
               "of the default partition.")
RULE(PlanUnmet, 42, "plan_unmet", Fabric,
     .defaults = state(Warning, 1min),
     .advice = "To see all that differs from the cabling plan, run: perfmgr-query verify")
RULE(BlindPorts, 18, "blind_ports", Fabric,
     .defaults = state(Warning, 0s),
     .advice = "perfmgr never clears a counter. Review and run the perfquery commands from: "
               "perfmgr-query health --format script")

RULE(LocalPortDown, 19, "local_port_down", Monitor,
     .defaults = state(Critical, 0s),
     .advice = "Check this machine's adapter and its cable with ibstat.")
RULE(SmpsIgnored, 32, "smps_ignored", Monitor,
     .defaults = state(Warning, 0s),
     .advice = "Set m-key to the subnet manager's M_Key. Until then, changes to the cabling go "
               "unseen.")
RULE(SweepsLate, 20, "sweeps_late", Monitor,
     .defaults = state(Warning, 1min),
     .intermittent = true,
     .advice = "Lengthen the interval; perfmgr-query status shows whether the fabric or the disk "
               "is slow.")
RULE(DiskNearlyFull, 21, "disk_nearly_full", Monitor,
     .defaults = state(Warning, 0s),
     .advice = "Free some space or shorten the retention, before the oldest history is dropped.")
RULE(LogGrowing, 43, "log_growing", Monitor,
     .defaults = state(Warning, 5min),
     .advice = "End the program that has left a query half read: fuser -v on the database lists "
               "its readers. The log then shrinks by itself.")
RULE(NotificationsFailing, 22, "notifications_failing", Monitor,
     .defaults = state(Warning, 5min),
     .advice = "Mend the receiver or the route, and try it with: perfmgr-ctl test-alert")
RULE(RemoteWriteBehind, 24, "remote_write_behind", Monitor,
     .defaults = state(Warning, 5min),
     .advice = "Mend the receiver, or raise its limits (in Mimir, ingestion_rate and "
               "max_global_series_per_user). Or send less: choose groups with "
               "remote-write-collect, or lengthen the interval.")
RULE(RecordingFailing, 23, "recording_failing", Monitor,
     .defaults = state(Critical, 30s),
     .advice = "Mend the database's disk, and leave perfmgrd running: it still watches the fabric, "
               "and will store the counts that it holds.")
// clang-format on
