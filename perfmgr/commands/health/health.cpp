#include <algorithm>

#include "base/units.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/health/health_status.h"
#include "perfmgr/commands/health/incident_tables.h"
#include "perfmgr/health/clear_script.h"
#include "perfmgr/history/neighbours.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_state.h"

namespace perfmgr::commands {
namespace {

using namespace health;
using reports::Report;

constexpr size_t kDefaultLimit = 200;

Targets targets_of(std::span<const naming::Selection> selections) {
  Targets targets;
  for (const auto& found : selections) targets.add({found.node, found.port.value_or(0)});
  return targets;
}

std::string performance_data(const HealthStatus& verdict) {
  if (!verdict.sweep) return {};
  return fmt::format(
      " | critical={};;0;0 warning={};0;;0 silenced={};;;0 ports_read={};;;0;{} "
      "sweep_time={:.3f}s;;;0 age={:.3f}s;;;0",
      *verdict.critical, *verdict.warning, *verdict.silenced, verdict.sweep->ports_read,
      verdict.sweep->ports_planned, seconds_in(verdict.sweep->took),
      std::max(0.0, seconds_in(*verdict.age)));
}

Report report_of(const HealthStatus& verdict, std::span<const Incident> incidents,
                 const Names& names, std::span<const Silence> silences, Time now) {
  Report report{.summary = fmt::format("FABRIC {} - {}{}", kShoutedStatuses.at(verdict.code),
                                       without_pipes(verdict.text), performance_data(verdict)),
                .exit_code = verdict.code};
  const auto fact = [&](std::string key, reports::Cell cell) {
    report.add_fact({.key = std::move(key), .audience = reports::Audience::Programs},
                    std::move(cell));
  };
  fact("status", kStatuses.at(verdict.code));
  fact("reason", verdict.text);
  fact("critical", verdict.critical);
  fact("warning", verdict.warning);
  fact("silenced", verdict.silenced);
  fact("last_sweep", verdict.sweep ? reports::Cell(verdict.sweep->started) : reports::Cell());
  fact("age", verdict.age);
  report.tables.push_back(incidents_table(incidents, names, now));
  report.tables.push_back(findings_table(incidents, names));
  if (!incidents.empty()) report.tables.push_back(incident_blocks(incidents, names, now));
  report.tables.push_back(silences_table(silences));
  return report;
}

// The switches that the selected ports are on, or are cabled to from an adapter.
Targets switches_of(history::Source& source, const history::Selected& selected) {
  Targets switches;
  const Topology topology = history::with_neighbours(source, selected, Period::everything().until);
  for (const naming::Selection& selection : selected.ports) {
    switches.add({selection.node, 0});
    const Node* node = topology.node(selection.node);
    if (!node || node->is_switch()) continue;
    for (const Port& port : node->ports) {
      const auto far = far_end_of(topology, CableEnd{node, &port});
      if (far && selection.covers({node->guid, port.number})) switches.add({far->node->guid, 0});
    }
  }
  return switches;
}

// Those about the fabric or the monitor concern every selection.
void keep_chosen(std::vector<Incident>& incidents, const std::optional<Targets>& chosen,
                 const Targets& switches) {
  std::erase_if(incidents, [&](const Incident& incident) {
    if (!chosen || !incident.subject || chosen->covers(Subject::of(incident))) return false;
    const auto lost = [&](PortKey key) { return key.number == 0 && switches.covers(key); };
    return !lost(*incident.subject) &&
           std::ranges::none_of(incident.findings.front().related, lost);
  });
}

Report check(Input& input) {
  const Time now = input.environment().now;
  const bool with_past = input.arguments().has("since") || input.arguments().has("until");
  std::optional<Targets> chosen;
  Targets switches;
  history::PeriodNames names(input.source());
  if (input.arguments().has("selector")) {
    history::Selected selected = input.select(Period::everything());
    chosen = targets_of(selected.ports);
    switches = switches_of(input.source(), selected);
    names = std::move(selected.names);
  }
  storage::Database& database = input.source().reader().database();
  if (input.arguments().get("format") == "script") {
    return {.document = clear_script(input.source().reader().ledger(),
                                     input.source().reader().topology(Period::everything().until),
                                     names.all(), chosen)};
  }

  std::vector<Incident> incidents = storage::open_incidents(database);
  keep_chosen(incidents, chosen, switches);
  std::ranges::stable_sort(incidents, {}, [&](const Incident& incident) {
    return std::tuple(incident.silenced(now), incident.severity() != Severity::Critical,
                      incident.recovering(), incident.rule());
  });
  const size_t limit = input.limit(kDefaultLimit);
  const HealthStatus verdict = health_status(input, incidents, names);
  if (with_past) {
    const Period period = input.period();
    names = history::PeriodNames(input.source(), period);
    std::erase_if(incidents, [&](const Incident& open) { return open.since >= period.until; });
    auto past = storage::past_incidents(database, period,
                                        chosen || limit == SIZE_MAX ? SIZE_MAX : limit + 1);
    keep_chosen(past, chosen, switches);
    incidents.insert(incidents.end(), past.begin(), past.end());
  }
  if (incidents.size() > limit) {
    incidents.resize(limit);
    input.source().note(fmt::format("The list stops at {}; --limit 0 lists all.",
                                    reports::count_of(limit, "incident")));
  }
  if (input.source().status().sweep_count == 1 && !input.source().status().run.imported) {
    input.source().note("The first sweep is a baseline. Errors are judged from the next one on.");
  }
  std::vector<Silence> silences = storage::read_silences(database);
  std::erase_if(silences, [&](const Silence& silence) { return silence.period.until <= now; });
  const Names none;  // reading all of them would take longer than the rest of a healthy answer
  return report_of(verdict, incidents, incidents.empty() ? none : names.all(), silences, now);
}

// A monitoring system shows standard output alone, so whatever goes wrong is reported there.
Report check_or_explain(Input& input) {
  try {
    return check(input);
  } catch (const Error& error) {
    if (input.environment().remote || input.arguments().get("format") == "script") throw;
    return report_of({.text = error.what()}, {}, {}, {}, input.environment().now);
  }
}

Report answer(Input& input) {
  Report report = check_or_explain(input);
  if (report.exit_code == kExitUnknown) {
    note_verdict_for_csv(input, report.summary.substr(0, report.summary.find(" | ")));
  }
  return report;
}

}  // namespace

Command health_command() {
  Option since = since_option("");
  since.help = "Also list the incidents that have closed since then: 7d, 'yesterday 14:00'";
  return {
      .spec = {.name = "health",
               .summary = "Open incidents; exits 0, 1, 2 or 3 as a monitoring plugin does",
               .positionals = {selector_argument()},
               .options = {since, until_option(), max_age_option(),
                           limit_option(std::to_string(kDefaultLimit))},
               .examples = {{"perfmgr-query health", "Is anything wrong now?"},
                            {"perfmgr-query health --since 7d leaf07",
                             "One switch's incidents this week"},
                            {"perfmgr-query health --format script > clear.sh",
                             "The perfquery commands that would clear stuck error counters"}},
               .details =
                   "Exits 0 if there is no incident that is not silenced, 1 for a warning, 2 "
                   "for a critical incident, and 3 if the data is missing or stale. It also takes "
                   "--format script.",
               .failure_code = kExitUnknown},
      .answer = answer,
      .formats = {"script"},
      .quick = true};
}

}  // namespace perfmgr::commands
