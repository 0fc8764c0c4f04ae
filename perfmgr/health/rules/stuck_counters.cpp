#include <fmt/core.h>

#include <algorithm>

#include "fabric/load.h"
#include "perfmgr/health/rule_table.h"
#include "perfmgr/health/rules/rules.h"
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

bool stuck_by_a_fault(const Evaluation& evaluation, const Sample& sample) {
  if ((sample.known & sample.saturated & kPhysicalErrors).empty()) return false;
  const auto cable = cable_at(evaluation.topology, sample.port);
  return cable && !(is_settling(evaluation, *cable, sample.duration) &&
                    may_be_restarting(evaluation, *cable));
}

// Counters that a known bad cable may have filled with echoes can wait until it is mended.
bool only_echoes(const Evaluation& evaluation, CounterSet stuck) {
  if (stuck != CounterSet{Counter::RcvRemotePhysicalErrors} ||
      evaluation.incidents.find(Subject::of(Rule::BlindPorts).key, Rule::BlindPorts)) {
    return false;
  }
  return std::ranges::any_of(evaluation.incidents.open(), [](const auto& entry) {
    return rule_info(entry.second.rule()).damages_packets;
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

CounterSet StuckCounters::blame_cable(Evaluation& evaluation, PortKey port, CounterSet stuck) {
  const CounterSet physical = stuck & kPhysicalErrors;
  const auto cable = physical.empty() ? std::nullopt : cable_at(evaluation.topology, port);
  if (!cable) return {};
  const Subject subject = Subject::of(*cable);
  const auto raised = [&] {
    return evaluation.incidents.find(subject.key, Rule::CounterStuck, port);
  };
  if (!just_stuck_.contains(port) && !raised()) return {};
  evaluation.confirm_state(subject,
                           {.rule = Rule::CounterStuck,
                            .port = port,
                            .since = evaluation.now,
                            .evidence = fmt::format("filled {}, and can show no more such errors",
                                                    iba_names(physical))});
  return raised() ? physical : CounterSet();
}

void StuckCounters::judge(Evaluation& evaluation, std::span<const Sample* const> eventful) {
  just_stuck_.clear();
  for (const Sample* sample : eventful) {
    update(sample->port, sample->saturated & kErrorCounters, evaluation.now);
    if (stuck_by_a_fault(evaluation, *sample)) just_stuck_.insert(sample->port);
  }
  for (const Baseline& baseline : evaluation.record.baselines) {
    if ((baseline.counters & kErrorCounters).empty()) continue;
    const auto known = ports_.find(baseline.port);
    const CounterSet before = known == ports_.end() ? CounterSet() : known->second.counters;
    update(baseline.port, (before - baseline.counters) | stuck_in(baseline), evaluation.now);
  }
  std::erase_if(ports_, [&](const auto& entry) {
    return evaluation.now - entry.second.read > kForgetUnread;
  });

  size_t blind_ports = 0;
  CounterSet blind_to;
  for (const auto& [port, stuck] : ports_) {
    const CounterSet rest = stuck.counters - blame_cable(evaluation, port, stuck.counters);
    // Nothing can be done about a device that is off, or has been taken out.
    const Node* node = evaluation.topology.node(port.node);
    if (rest.empty() || !node || !node->present) continue;
    ++blind_ports;
    blind_to |= rest;
  }
  if (blind_ports == 0 || only_echoes(evaluation, blind_to)) return;
  evaluation.observe(Subject::of(Rule::BlindPorts), Rule::BlindPorts,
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
