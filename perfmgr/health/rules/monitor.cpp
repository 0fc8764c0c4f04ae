#include <fmt/core.h>

#include "base/units.h"
#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {
namespace {

void judge_ignored_smps(Evaluation& evaluation, std::span<const Guid> nodes) {
  std::vector<PortKey> named;
  for (const Guid guid : evaluation.record.smps_ignored ? nodes.first(0) : nodes) {
    const Node* node = evaluation.topology.node(guid);
    if (node && node->present) named.push_back({guid, 0});
  }
  if (named.empty() && !evaluation.record.smps_ignored) return;
  const Subject subject = Subject::of(Rule::SmpsIgnored);
  evaluation.observe(
      subject, Rule::SmpsIgnored,
      fmt::format("{}devices answer counter queries but ignore SMPs, as they do without the right "
                  "M_Key; each would send a trap, so only a rare probe is sent",
                  named.empty() ? "" : "some "));
  evaluation.incidents.amend(subject.key, Rule::SmpsIgnored,
                             [&](Finding& finding) { finding.related = named; });
}

}  // namespace

void judge_monitor(Evaluation& evaluation, const RecorderState& recorder) {
  const SweepStats& stats = evaluation.record.stats;
  const auto observe = [&](Rule rule, std::string evidence) {
    evaluation.observe(Subject::of(rule), rule, std::move(evidence));
  };
  if (stats.local_port_down) {
    observe(Rule::LocalPortDown, "the local port is down, so the fabric is not being watched");
  }
  judge_ignored_smps(evaluation, recorder.ignoring_smps);
  if (stats.sweeps_dropped > 0) {
    observe(Rule::SweepsLate, "sweeps are being left out, because the disk cannot keep up");
  } else if (stats.late && !recorder.first_sweep) {
    observe(Rule::SweepsLate,
            fmt::format("sweeps overrun the interval of {}; the latest took {}",
                        format_duration(recorder.run.interval), format_duration(stats.took)));
  }
  // Once raised, it takes a tenth more to clear, since purging frees a little at a time.
  const bool raised = evaluation.incidents.open().contains(Subject::of(Rule::DiskNearlyFull).key);
  const uint64_t wanted = evaluation.rules.settings().warn_free;
  if (recorder.free_bytes < wanted + (raised ? wanted / 10 : 0)) {
    observe(Rule::DiskNearlyFull, fmt::format("the database's disk has {} left",
                                              format_quantity(double(recorder.free_bytes), "B")));
  }
  if (recorder.overgrown_log_bytes > 0) {
    observe(Rule::LogGrowing,
            fmt::format("a reader keeps a transaction open, so the database's log has grown to {}",
                        format_quantity(double(recorder.overgrown_log_bytes), "B")));
  }
  if (!recorder.failing_routes.empty()) {
    observe(Rule::NotificationsFailing, recorder.failing_routes);
  }
  if (!recorder.remote_write_problem.empty()) {
    observe(Rule::RemoteWriteBehind, recorder.remote_write_problem);
  }
}

}  // namespace perfmgr::health
