#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/health/health_status.h"
#include "perfmgr/health/store/tables.h"
#include "perfmgr/history/neighbours.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/plan_tables.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::commands {
namespace {

using reports::count_of;

constexpr int kExitCritical = 2;
// Slurm shows little of a drain reason.
constexpr size_t kProblemsShown = 3;

struct Problem {
  int code = kExitCritical;
  std::string text;
  std::string host;
};

// Judges rails by the state that the last sweep left.
class RailChecker {
 public:
  RailChecker(history::Source& source, const Topology& topology, const history::PeriodNames& names)
      : source_(source),
        topology_(topology),
        names_(names),
        incidents_(storage::open_incidents(source.reader().database())),
        silent_(source.status().silent.begin(), source.status().silent.end()) {
    for (const Incident& incident : incidents_) {
      if (incident.recovering()) continue;
      if (incident.rule() == Rule::Unroutable) {
        for (const PortKey port : incident.findings.front().related) cut_off_[port] = &incident;
      }
      if (!incident.subject) continue;
      by_subject_[*incident.subject] = &incident;
      if (incident.scope() != SubjectKind::Switch) continue;
      for (const PortKey lost : incident.findings.front().related) by_subject_[lost] = &incident;
    }
  }

  void check(const Host& host, std::optional<uint64_t> ports, std::vector<Problem>& problems) {
    const size_t before = problems.size();
    size_t expected = 0;
    size_t unread = 0;
    for (const CableEnd rail : host.rails) {
      const Cable cable = cable_at(topology_, rail);
      const health::Memory memory =
          health::load_memory(source_.reader().database(), cable.near.key());
      if (!cable.up() && memory.accepted_absence && host.rails_up() > 0) continue;
      ++expected;
      const bool read = is_read(cable);
      // Its own shard knows better whether it is up, and whether it was taken out on purpose. But
      // only the first shard knows the routes.
      auto problem = read || !sharded() ? problem_of(rail, cable, memory) : broken_routes(rail);
      unread += !read && !problem;
      if (!problem) continue;
      const std::string far = rail.port->far_end ? " at " + name(*rail.port->far_end) : "";
      problems.push_back({problem->code, name(rail.key()) + far + " " + problem->text, host.name});
    }
    rails_ += expected;
    if (unread > 0) {
      problems.push_back(
          {kExitUnknown,
           fmt::format("{} has {} of {} {}", host.name, unread, count_of(expected, "rail"),
                       sharded() ? "in another shard, or excluded" : "excluded"),
           host.name});
    }
    if (ports && expected < *ports) {
      const std::string text =
          fmt::format("{} has {}, not {}", host.name, count_of(expected, "rail"), *ports);
      problems.insert(problems.begin() + ptrdiff_t(before), {kExitCritical, text, host.name});
    }
  }

  size_t rails() const { return rails_; }

 private:
  std::string name(PortKey port) const {
    return fmt::format("{}:{}", names_.text(port.node), port.number);
  }

  bool sharded() const { return source_.status().run.shard.count > 1; }

  bool is_read(const Cable& cable) const {
    const auto has_reading = [&](const PortKey key) {
      return !storage::choose_ports(source_.reader().database(), {&key, 1}).empty();
    };
    return has_reading(cable.near.key()) || (cable.far && has_reading(cable.far->key()));
  }

  std::optional<Problem> broken_routes(CableEnd rail) const {
    const auto found = cut_off_.find(rail.key());
    if (found == cut_off_.end()) return {};
    return Problem{int(found->second->severity()),
                   fmt::format("has broken routes; see incident {}", found->second->id)};
  }

  std::optional<Problem> problem_of(CableEnd rail, const Cable& cable,
                                    const health::Memory& memory) const {
    const Node& owner = *cable.near.node;
    if (owner.is_switch() && !owner.present) return Problem{.text = "has lost its switch"};
    if (!rail.port->up()) return Problem{.text = "is down"};
    const PortState state = std::min(rail.port->state, cable.near.port->state);
    if (state != PortState::Active) {
      return Problem{.text = fmt::format("is in {}, not active", to_string(state))};
    }
    if (auto problem = broken_routes(rail)) return problem;
    if (silent_.contains(rail.node->guid)) return Problem{.text = "is up, but does not answer"};
    if (memory.states.contains(Rule::Degraded)) {
      return Problem{.text = "runs at only " + to_string(rail.port->rate)};
    }
    std::optional<Problem> worst;
    for (const PortKey subject : {cable.near.key(), PortKey{owner.guid, 0}}) {
      const auto found = by_subject_.find(subject);
      if (found == by_subject_.end()) continue;
      const Incident& incident = *found->second;
      if (worst && worst->code >= int(incident.severity())) continue;
      worst = {int(incident.severity()),
               fmt::format("has incident {}, {}", incident.id, to_string(incident.rule()))};
    }
    return worst;
  }

  history::Source& source_;
  const Topology& topology_;
  const history::PeriodNames& names_;
  std::vector<Incident> incidents_;
  std::unordered_map<PortKey, const Incident*> by_subject_, cut_off_;
  std::set<Guid> silent_;
  size_t rails_ = 0;
};

struct Outcome {
  std::vector<Problem> problems;
  std::string when_none;
};

Outcome check(Input& input, std::optional<uint64_t> ports) {
  history::Source& source = input.source();
  if (const std::string doubt = doubt_about_present(input); !doubt.empty())
    throw Error("{}", doubt);
  const SweepStats& sweep = *source.status().last_sweep;
  if (sweep.local_port_down || sweep.ports_read == 0) {
    throw Error("perfmgrd cannot reach the fabric; see perfmgr-query health");
  }
  const Period now = input.moment();
  const history::Selected selected = input.select(now);
  const Topology topology = history::with_neighbours(source, selected, now.since);
  const std::vector<Host> hosts = history::selected_hosts(topology, selected);
  if (hosts.empty()) throw UsageError("that names no host. Give hosts, as 'node[001-064]'.");

  Outcome outcome;
  RailChecker checker(source, topology, selected.names);
  std::multimap<std::string, std::string> against_plan;
  for (auto& row : storage::read_plan_defects(source.reader().database()))
    against_plan.insert(std::move(row));
  for (const Host& host : hosts) {
    for (auto [at, end] = against_plan.equal_range(lower_case(host.name)); at != end; ++at) {
      outcome.problems.push_back({kExitCritical, at->second, host.name});
    }
    checker.check(host, ports, outcome.problems);
  }
  for (const std::string& host : selected.missed) {
    outcome.problems.push_back({kExitUnknown, host + " has never been seen on the fabric", host});
  }
  // A fault that is known outranks a doubt.
  std::ranges::stable_sort(outcome.problems, {}, [](const Problem& problem) {
    return std::pair(problem.code == kExitUnknown, -problem.code);
  });
  outcome.when_none = fmt::format(
      "{}: {} active", hosts.size() == 1 ? hosts[0].name : count_of(hosts.size(), "host"),
      count_of(checker.rails(), "rail"));
  return outcome;
}

std::string reason_of(const Outcome& outcome) {
  std::string text;
  for (size_t i = 0; i < std::min(outcome.problems.size(), kProblemsShown); ++i) {
    text += (i == 0 ? "" : "; ") + outcome.problems[i].text;
  }
  if (outcome.problems.size() > kProblemsShown) {
    text += fmt::format("; and {} more", outcome.problems.size() - kProblemsShown);
  }
  return text.empty() ? outcome.when_none : printable(text);
}

reports::Report answer(Input& input) {
  const std::optional<uint64_t> ports = input.number("ports");
  Outcome outcome;
  try {
    outcome = check(input, ports);
  } catch (const Error& error) {
    outcome.problems = {{kExitUnknown, error.what()}};
  }
  const int code = outcome.problems.empty() ? 0 : outcome.problems.front().code;
  const std::string reason = reason_of(outcome);
  reports::Report report{.summary = fmt::format("{} - {}", kShoutedStatuses.at(code), reason),
                         .exit_code = code};
  const std::string format = input.arguments().get_or("format", "text");
  if (format == "text" || format == "table") {
    report.document = report.summary + '\n';
    return report;
  }
  report.add_fact({"status"}, kStatuses.at(code));
  report.add_fact({"reason"}, reason);
  reports::Table table{.key = "problems", .columns = {{"host"}, {"status"}, {"problem"}}};
  for (const Problem& problem : outcome.problems) {
    table.rows.push_back({problem.host, kStatuses.at(problem.code), problem.text});
  }
  report.tables.push_back(std::move(table));
  return report;
}

}  // namespace

Command check_command() {
  Option hosts = selector_argument(true);
  hosts.value_name = "HOSTS";
  hosts.help = "A host, host list or glob";
  return {.spec = {.name = "check",
                   .summary = "May a job start on these hosts? One line; exits 0, 1, 2 or 3",
                   .positionals = {hosts},
                   .options = {{.name = "ports",
                                .value_name = "N",
                                .help = "Each host must have at least this many rails",
                                .shown_default = "those that it has ever had"},
                               max_age_option()},
                   .examples = {{"perfmgr-query check 'gpu[001-064]' --ports 8",
                                 "Are all eight rails of each host fit for a job?"}},
                   .details = "Exits 2 if a rail is down, not active, slow, silent, missing or not "
                              "as perfmgrd's plan has it, or "
                              "it or its switch has a critical incident; 1 for a warning; 3 if the "
                              "data is stale or a host is unknown. It ignores silences.",
                   .failure_code = kExitUnknown},
          .answer = answer,
          .formats = {"text"},
          .quick = true};
}

}  // namespace perfmgr::commands
