#include "perfmgr/health/stuck_counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/health/counting.h"
#include "perfmgr/health/flapping.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

// A port that has not been read for this long is no longer watched, blind or not.
constexpr Milliseconds kForgetUnread = std::chrono::hours(1);

CounterSet stuck_in(const Baseline& baseline) {
  const Tally tally{.present = baseline.counters & kErrorCounters,
                    .wide = baseline.wide,
                    .values = baseline.values};
  return tally.stuck();
}

bool stuck_by_a_fault(const Hearing& hearing, const Sample& sample) {
  if ((sample.known & sample.saturated & kPhysicalErrors).empty()) return false;
  const auto cable = cable_at(hearing.topology, sample.port);
  return cable &&
         !(is_settling(hearing, *cable, sample.duration) && may_be_restarting(hearing, *cable));
}

// Counters that a known bad cable may have filled with echoes can wait until it is mended.
bool only_echoes(const Hearing& hearing, CounterSet stuck) {
  if (stuck != CounterSet{Counter::RcvRemotePhysicalErrors} ||
      hearing.cases.find(Subject::of(Rule::BlindPorts).key, Rule::BlindPorts)) {
    return false;
  }
  return std::ranges::any_of(hearing.cases.open(), [](const auto& entry) {
    return std::ranges::count(kDamagingRules, entry.second.rule()) > 0;
  });
}

}  // namespace

StuckCounters::StuckCounters(const Ledger& ledger) {
  for (const Tally& tally : ledger.tallies()) {
    update(tally.port, tally.stuck() & kErrorCounters, tally.time);
  }
}

void StuckCounters::update(PortKey port, CounterSet counters, Time read) {
  if (counters.empty()) {
    ports_.erase(port);
  } else {
    ports_[port] = {counters, read};
  }
}

CounterSet StuckCounters::blame_cable(Hearing& hearing, PortKey port, CounterSet stuck) {
  const CounterSet physical = stuck & kPhysicalErrors;
  const auto cable = physical.empty() ? std::nullopt : cable_at(hearing.topology, port);
  if (!cable) return {};
  const Subject subject = cable->subject();
  const auto raised = [&] { return hearing.cases.find(subject.key, Rule::CounterStuck, port); };
  if (!just_stuck_.contains(port) && !raised()) return {};
  hearing.confirm_state(subject,
                        {.rule = Rule::CounterStuck,
                         .port = port,
                         .since = hearing.now,
                         .evidence = fmt::format("filled {}, and can show no more such errors",
                                                 iba_names(physical))});
  return raised() ? physical : CounterSet();
}

void StuckCounters::judge(Hearing& hearing, std::span<const Sample* const> eventful) {
  just_stuck_.clear();
  for (const Sample* sample : eventful) {
    update(sample->port, sample->saturated & kErrorCounters, hearing.now);
    if (stuck_by_a_fault(hearing, *sample)) just_stuck_.insert(sample->port);
  }
  for (const Baseline& baseline : hearing.record.baselines) {
    if ((baseline.counters & kErrorCounters).empty()) continue;
    const auto known = ports_.find(baseline.port);
    const CounterSet before = known == ports_.end() ? CounterSet() : known->second.counters;
    update(baseline.port, (before - baseline.counters) | stuck_in(baseline), hearing.now);
  }
  std::erase_if(ports_,
                [&](const auto& entry) { return hearing.now - entry.second.read > kForgetUnread; });

  size_t blind_ports = 0;
  CounterSet blind_to;
  for (const auto& [port, stuck] : ports_) {
    const CounterSet rest = stuck.counters - blame_cable(hearing, port, stuck.counters);
    // Nothing can be done about a device that is off, or has been taken out.
    const Node* node = hearing.topology.node(port.node);
    if (rest.empty() || !node || !node->present) continue;
    ++blind_ports;
    blind_to |= rest;
  }
  if (blind_ports == 0 || only_echoes(hearing, blind_to)) return;
  hearing.observe(Subject::of(Rule::BlindPorts), Rule::BlindPorts,
                  fmt::format("{} cannot show new errors, with {} stuck at the ceiling",
                              reports::count_of(blind_ports, "port"), iba_names(blind_to)));
}

std::string iba_names(CounterSet counters) {
  std::string text;
  for (const Counter counter : counters) {
    counters = counters - CounterSet{counter};
    text += text.empty() ? "" : counters.empty() ? " and " : ", ";
    text += info(counter).iba_name;
  }
  return text;
}

}  // namespace perfmgr::health
