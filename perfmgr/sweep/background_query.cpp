#include "perfmgr/sweep/background_query.h"

namespace perfmgr::sweep {
namespace {

using enum PmaAttribute;
using Per = BackgroundQuery::Per;

constexpr uint16_t id(PmaAttribute attribute) { return static_cast<uint16_t>(attribute); }

bool profiling(const Settings& settings) { return settings.mode == Mode::Profile; }
bool reads_fec(const Settings& settings) { return settings.optional.fec; }
bool reads_vl_wait(const Settings& settings) {
  return profiling(settings) && settings.optional.vl_wait;
}
bool reads_congestion_control(const Settings& settings) {
  return profiling(settings) && settings.optional.congestion_control;
}

Milliseconds optional_interval(const Settings& settings) { return settings.optional.interval; }

bool may_have_details(const Subject& subject) {
  return subject.device.capabilities->optional_attributes;
}
bool is_up(const Subject& subject) { return may_have_details(subject) && subject.port.up(); }
bool has_fec(const Subject& subject) {
  return is_up(subject) && subject.port.rate.speed >= Speed::FDR;
}
bool counts_wait(const Subject& subject) {
  return may_have_details(subject) && subject.counters.present.has(Counter::XmitWait);
}

void take_tick(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  const uint8_t tick = mad::decode_tick(mad::pma_data(reply));
  if (subject.node.wait_tick != tick) run.answer = WaitTick{subject.node.guid, tick};
}

void take_counters(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  SlowReading read = mad::decode_details(PmaAttribute{run.query.attribute}, mad::pma_data(reply),
                                         subject.device.capabilities->rs_fec);
  read.subject = run.reading().subject;
  // Clearing an error counter leaves its details as they were. So they are all new only if the
  // errors since then account for them.
  uint64_t details = 0, errors = 0;
  for (const CounterValue& detail : read.counters) details += detail.value;
  for (const Counter trigger : run.query.triggers) errors += subject.counters.values[trigger];
  read.from_zero = run.triggers_were_zero && details <= errors;
  run.answer = std::move(read);
}

// Nothing announces the optional attributes of PerfMgt, and asking is harmless, so each gets a
// second probe in case the first was lost.
constexpr BackgroundQuery kQueries[] = {
    {.name = "tick",
     .attribute = id(PortSamplesControl),
     .per = Per::Device,
     .enabled = profiling,
     .applies = counts_wait,
     .at_start = true,
     .in_last_sweep = false,  // it would come too late for the topology
     .probes = 2,
     .most_per_sweep = kTicksPerSweep,
     .decode = take_tick},
    {.name = "receive error details",
     .attribute = id(PortRcvErrorDetails),
     .applies = may_have_details,
     .triggers = {Counter::RcvErrors, Counter::RcvSwitchRelayErrors},
     .needs_baseline = true,
     .probes = 2,
     .decode = take_counters},
    {.name = "discard details",
     .attribute = id(PortXmitDiscardDetails),
     .applies = may_have_details,
     .triggers = {Counter::XmitDiscards},
     .needs_baseline = true,
     .probes = 2,
     .decode = take_counters},
    {.name = "FEC blocks",
     .attribute = id(PortExtendedSpeedsCounters),
     .enabled = reads_fec,
     .applies = has_fec,
     .period = optional_interval,
     .probes = 2,
     .decode = take_counters},
    {.name = "wait by virtual lane",
     .attribute = id(PortVlXmitWaitCounters),
     .enabled = reads_vl_wait,
     .applies = is_up,
     .period = optional_interval,
     .probes = 2,
     .decode = take_counters},
    {.name = "congestion notices",
     .attribute = id(PortRcvConCtrl),
     .enabled = reads_congestion_control,
     .applies = is_up,
     .period = optional_interval,
     .probes = 2,
     .decode = take_counters},
    {.name = "time congested",
     .attribute = id(PortXmitConCtrl),
     .enabled = reads_congestion_control,
     .applies = is_up,
     .period = optional_interval,
     .probes = 2,
     .decode = take_counters},
};

}  // namespace

std::span<const BackgroundQuery> background_queries() {
  static const auto all = [] {
    std::vector rows(std::begin(kQueries), std::end(kQueries));
    rows.insert(rows.end(), register_queries().begin(), register_queries().end());
    return rows;
  }();
  return all;
}

}  // namespace perfmgr::sweep
