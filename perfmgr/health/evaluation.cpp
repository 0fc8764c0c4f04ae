#include "perfmgr/health/evaluation.h"

#include <algorithm>

#include "naming/selector.h"
#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {
namespace {

// A finding expires after this many mean gaps between its errors. If they come at random, a fault
// that still exists stays quiet for that long only once in 22,000 gaps.
constexpr double kQuietGaps = 10;

}  // namespace

std::vector<std::string> ResolvedSettings::resolve(const Topology& topology, const Names& names) {
  std::vector<std::string> missed;
  if (settings_.overrides.empty()) return missed;
  const std::vector<NodeListing> nodes = list_nodes(topology);
  targets_.clear();
  for (const Override& entry : settings_.overrides) {
    Targets& targets = targets_.emplace_back();
    for (const std::string& selector : entry.selectors) {
      const naming::Matches matches = naming::match(selector, nodes, names);
      for (const auto& found : matches.found) targets.add({found.node, found.port.value_or(0)});
      if (matches.found.empty()) missed.push_back(selector);
    }
  }
  return missed;
}

const RuleSettings& ResolvedSettings::of(Rule rule, const Subject& subject) const {
  for (size_t i = targets_.size(); i-- > 0;) {
    const auto& special = settings_.overrides[i].rules[index(rule)];
    if (special && targets_[i].covers(subject)) return *special;
  }
  return settings_.rules[index(rule)];
}

bool ResolvedSettings::allows(const Finding& finding, const Subject& subject) const {
  const RuleSettings& rule = of(finding.rule, subject);
  const auto& threshold = finding.severity == Severity::Critical ? rule.critical : rule.warning;
  return threshold || rule.severity == finding.severity;
}

void Evaluation::check_thresholds(const Subject& subject, Rule rule, const RuleSettings& settings,
                                  std::optional<PortKey> port, std::span<const Bucket> buckets,
                                  double bits_per_second,
                                  const std::function<std::string(const Bucket&)>& evidence) {
  for (const Severity severity : {Severity::Critical, Severity::Warning}) {
    const auto& threshold = severity == Severity::Critical ? settings.critical : settings.warning;
    const auto stretch = threshold ? breach(buckets, *threshold, bits_per_second) : std::nullopt;
    if (!stretch) continue;
    const auto gaps =
        std::chrono::round<Milliseconds>(stretch->duration * kQuietGaps / double(stretch->count));
    const auto quiet = std::max(rules.settings().clear_after, std::min(gaps, threshold->window));
    incidents.confirm(subject,
                      {rule, severity, port, stretch->start(), now, quiet, evidence(*stretch)});
  }
}

void Evaluation::observe(const Subject& subject, Rule rule, std::string evidence,
                         std::optional<Milliseconds> wait) {
  const RuleSettings& settings = rules.of(rule, subject);
  if (!settings.severity) return;
  const Time since = memories.in_state(subject.key, rule, now);
  if (now - since >= wait.value_or(settings.after) || incidents.find(subject.key, rule)) {
    confirm_state(subject, {.rule = rule, .since = since, .evidence = std::move(evidence)});
  }
}

void Evaluation::confirm_state(const Subject& subject, Finding finding) {
  const std::optional<Severity> severity = rules.of(finding.rule, subject).severity;
  if (!severity) return;
  finding.severity = *severity;
  finding.confirmed = now;
  finding.quiet = recovery_time();
  const Milliseconds clear_after = rules.settings().clear_after;
  const auto cleared =
      rule_info(finding.rule).intermittent ? incidents.last_cleared(subject.key) : std::nullopt;
  const Finding* known = cleared ? incidents.find(subject.key, finding.rule) : nullptr;
  if (cleared && (known ? known->since : finding.since) - *cleared < clear_after) {
    finding.quiet = clear_after;
    finding.evidence += "; this comes and goes";
  }
  incidents.confirm(subject, std::move(finding));
}

Milliseconds Evaluation::recovery_time() const {
  return std::min<Milliseconds>(rules.settings().clear_after, std::chrono::minutes(1));
}

bool Evaluation::at_lost_switch(const Subject& cable) const {
  return lost_switches.contains(cable.key.node) ||
         (cable.other && lost_switches.contains(cable.other->node));
}

bool Evaluation::at_gone_switch(const Subject& cable) const {
  const auto gone = [&](PortKey end) {
    return lost_switches.contains(end.node) && !topology.node(end.node)->present;
  };
  return gone(cable.key) || (cable.other && gone(*cable.other));
}

bool Evaluation::was_read(PortKey port) {
  if (read_ports.empty()) {
    for (const Sample& sample : record.samples) read_ports.insert(sample.port);
    for (const Baseline& baseline : record.baselines) read_ports.insert(baseline.port);
  }
  return read_ports.contains(port);
}

bool Evaluation::is_ours(PortKey key) const {
  if (key.number == 0) return stable_hash(key) % shard.count + 1 == shard.number;
  return shard.count == 1 || ledger.find(key) != nullptr;
}

}  // namespace perfmgr::health
