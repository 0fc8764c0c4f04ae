#include "perfmgr/health/hearing.h"

#include <algorithm>

namespace perfmgr::health {
namespace {

// A fault that goes on is silent for ten times its mean gap once in 22,000 gaps.
constexpr double kQuietGaps = 10;

// States that come and go by chance on a lossy or a busy fabric.
bool is_fitful(Rule rule) { return rule == Rule::SwitchSilent || rule == Rule::SweepsLate; }

}  // namespace

void Hearing::weigh(const Subject& subject, Rule rule, std::optional<PortKey> port,
                    std::span<const Bucket> buckets, double bits_per_second,
                    const std::function<std::string(const Bucket&)>& evidence) {
  const RuleSettings& settings = rules.of(rule, subject);
  for (const Severity severity : {Severity::Critical, Severity::Warning}) {
    const auto& threshold = severity == Severity::Critical ? settings.critical : settings.warning;
    const auto stretch = threshold ? breach(buckets, *threshold, bits_per_second) : std::nullopt;
    if (!stretch) continue;
    const auto gaps =
        std::chrono::round<Milliseconds>(stretch->duration * kQuietGaps / double(stretch->count));
    const auto quiet = std::max(rules.settings().clear_after, std::min(gaps, threshold->window));
    cases.confirm(subject,
                  {rule, severity, port, stretch->start(), now, quiet, evidence(*stretch)});
  }
}

void Hearing::observe(const Subject& subject, Rule rule, std::string evidence,
                      std::optional<Milliseconds> wait) {
  const RuleSettings& settings = rules.of(rule, subject);
  if (!settings.severity) return;
  const Time since = notes.in_state(subject.key, rule, now);
  if (now - since >= wait.value_or(settings.after) || cases.find(subject.key, rule)) {
    confirm_state(subject, {.rule = rule, .since = since, .evidence = std::move(evidence)});
  }
}

void Hearing::confirm_state(const Subject& subject, Finding finding) {
  const std::optional<Severity> severity = rules.of(finding.rule, subject).severity;
  if (!severity) return;
  finding.severity = *severity;
  finding.confirmed = now;
  finding.quiet = recovery_time();
  const Milliseconds clear_after = rules.settings().clear_after;
  const auto cleared = is_fitful(finding.rule) ? cases.last_cleared(subject.key) : std::nullopt;
  const Finding* known = cleared ? cases.find(subject.key, finding.rule) : nullptr;
  if (cleared && (known ? known->since : finding.since) - *cleared < clear_after) {
    finding.quiet = clear_after;
    finding.evidence += "; this comes and goes";
  }
  cases.confirm(subject, std::move(finding));
}

Milliseconds Hearing::recovery_time() const {
  return std::min<Milliseconds>(rules.settings().clear_after, std::chrono::minutes(1));
}

bool Hearing::at_lost_switch(const Subject& cable) const {
  return lost_switches.contains(cable.key.node) ||
         (cable.other && lost_switches.contains(cable.other->node));
}

bool Hearing::at_gone_switch(const Subject& cable) const {
  const auto gone = [&](PortKey end) {
    return lost_switches.contains(end.node) && !topology.node(end.node)->present;
  };
  return gone(cable.key) || (cable.other && gone(*cable.other));
}

bool Hearing::is_ours(PortKey key) const {
  if (key.number == 0) return stable_hash(key) % shard.count + 1 == shard.number;
  return shard.count == 1 || ledger.find(key) != nullptr;
}

}  // namespace perfmgr::health
