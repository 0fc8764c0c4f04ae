#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/health/rules/rules.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

using enum ManagerState;
using reports::count_of;

// By default, OpenSM's standby takes over after four polls that are ten seconds apart.
constexpr Milliseconds kTakeover = std::chrono::seconds(90);

std::vector<PortKey> ports_in(const SubnetManagers& managers, ManagerState state) {
  std::vector<PortKey> ports;
  for (const SubnetManager& manager : managers) {
    if (manager.state == state) ports.push_back(manager.port);
  }
  return ports;
}

bool is_raised(const Evaluation& evaluation, Rule rule) {
  return evaluation.incidents.open().contains(Subject::of(rule).key);
}

Milliseconds usual_wait(const Evaluation& evaluation, Rule rule) {
  return evaluation.rules.of(rule, Subject::of(rule)).after;
}

// As Evaluation::observe, for a finding that names ports.
void observe(Evaluation& evaluation, Finding finding, Milliseconds wait) {
  const Subject subject = Subject::of(finding.rule);
  finding.since = evaluation.memories.in_state(subject.key, finding.rule, evaluation.now);
  if (evaluation.now - finding.since >= wait || is_raised(evaluation, finding.rule)) {
    evaluation.confirm_state(subject, std::move(finding));
  }
}

// A link that was found down is not mended until it carries data. Gives whether it had been.
bool stays_down(Evaluation& evaluation, const Cable& cable) {
  const Subject subject = Subject::of(cable);
  bool found = false;
  for (const Rule rule : {Rule::LinkDown, Rule::RailDown}) {
    if (!evaluation.incidents.find(subject.key, rule)) continue;
    evaluation.observe(subject, rule, std::string(kBackInInit));
    found = true;
  }
  return found;
}

std::string and_links(size_t count) {
  return count == 0 ? "" : fmt::format("; {} left in Init", count_of(count, "link"));
}

void judge_no_master(Evaluation& evaluation, const SubnetManagers& managers,
                     std::vector<PortKey> in_init) {
  const bool has_standby = std::ranges::any_of(managers, &SubnetManager::answers);
  Finding finding{.rule = Rule::NoManager, .evidence = "the subnet has no master subnet manager"};
  if (const auto silent = ports_in(managers, Silent); !silent.empty() && silent[0] != PortKey{}) {
    finding.port = silent[0];
    finding.evidence = "was the master subnet manager, and no longer answers";
  }
  finding.evidence += has_standby ? "; no standby has taken over" : "; there is no standby";
  finding.evidence += and_links(in_init.size());
  finding.related = std::move(in_init);

  const Milliseconds wait =
      evaluation.from_cron ? Milliseconds() : usual_wait(evaluation, Rule::NoManager);
  observe(evaluation, std::move(finding), has_standby ? std::max(wait, kTakeover) : wait);
}

// What cannot be seen has not been mended.
void hold(Evaluation& evaluation, Rule rule) {
  evaluation.incidents.amend(Subject::of(rule).key, rule,
                             [&](Finding& finding) { finding.confirmed = evaluation.now; });
}

}  // namespace

void judge_managers(Evaluation& evaluation, std::span<const Cable> in_init) {
  const Milliseconds init_wait = usual_wait(evaluation, Rule::PortsInInit);
  std::vector<PortKey> waiting;
  Finding overdue{.rule = Rule::PortsInInit, .since = evaluation.now};
  for (const Cable& cable : in_init) {
    const PortKey key = cable.near.key();
    waiting.push_back(cable.far->node->is_switch() ? key : cable.far->key());
    // Each link has its own time, or hosts that boot one after another would add up to a fault.
    const Time since = evaluation.memories.in_state(key, Rule::PortsInInit, evaluation.now);
    if (stays_down(evaluation, cable) || evaluation.now - since < init_wait) continue;
    overdue.since = std::min(overdue.since, since);
    overdue.related.push_back(waiting.back());
  }
  if (evaluation.shard.number != 1) return;  // every shard sees the same

  const std::optional<SubnetManagers>& managers = evaluation.record.managers;
  if (!managers || !ports_in(*managers, Unknown).empty() || evaluation.record.smps_ignored) {
    hold(evaluation, Rule::NoManager);
    hold(evaluation, Rule::TwoManagers);
  } else if (std::vector<PortKey> masters = ports_in(*managers, Master); masters.empty()) {
    return judge_no_master(evaluation, *managers, std::move(waiting));
  } else if (masters.size() > 1) {
    std::string evidence = fmt::format("{} subnet managers each act as the master{}",
                                       masters.size(), and_links(waiting.size()));
    return observe(
        evaluation,
        {.rule = Rule::TwoManagers, .evidence = std::move(evidence), .related = std::move(masters)},
        usual_wait(evaluation, Rule::TwoManagers));
  }
  if (overdue.related.empty() || evaluation.record.smps_ignored) return;
  // A new master needs a moment for what was left without one.
  if (is_raised(evaluation, Rule::NoManager) || is_raised(evaluation, Rule::TwoManagers)) return;
  overdue.evidence = fmt::format("the subnet manager has left {} in Init, where no data can pass",
                                 count_of(overdue.related.size(), "link"));
  evaluation.confirm_state(Subject::of(Rule::PortsInInit), std::move(overdue));
}

}  // namespace perfmgr::health
