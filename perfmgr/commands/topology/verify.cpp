#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/units.h"
#include "fabric/properties.h"
#include "naming/description.h"
#include "naming/host_list.h"
#include "naming/leaf_rails.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/cabling/plan.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/health/health_status.h"
#include "perfmgr/commands/health/incident_tables.h"
#include "perfmgr/commands/routes/route_text.h"
#include "perfmgr/commands/side_question.h"
#include "perfmgr/health/freshness.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/routing.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_state.h"
#include "storage/tables/manager_table.h"
#include "storage/tables/plan_tables.h"

namespace perfmgr::commands {
namespace {

using namespace cabling;
using namespace reports;

constexpr size_t kShownOfAKind = 20;

// That of --plan, or else the daemon's.
std::optional<Plan> plan_for(Input& input) {
  if (input.arguments().has("plan")) return read_plan(input.arguments().all("plan"));
  std::vector<PlanFile> files;
  for (auto& [path, text] : storage::read_plan_files(input.source().reader().database())) {
    files.push_back({std::move(path), std::move(text)});
  }
  return files.empty() ? std::nullopt : std::optional(parse_plan(std::move(files)));
}

std::unordered_map<Guid, Firmware> read_firmware(storage::Reader& reader) {
  std::unordered_map<Guid, Firmware> firmware;
  for (const auto& [property, field] :
       {std::pair(Property::Firmware, &Firmware::version), {Property::Psid, &Firmware::psid}}) {
    for (const storage::PropertySpan& span : reader.properties(property)) {
      const auto* text = std::get_if<std::string>(&span.value);
      if (text) firmware[span.subject.node].*field = *text;
    }
  }
  return firmware;
}

// A plan has the last word on the devices that it names, except on speeds that it does not give.
void check_pattern(const Layout& layout, const PlanMatch* match, bool plan_alone,
                   Inspection& inspection) {
  Inspection pattern;
  if (!plan_alone || !match->without_speed.empty()) check_speeds(layout, pattern);
  if (!plan_alone) {
    check_hosts(layout, pattern);
    check_switches(layout, pattern);
  }
  const auto planned = [&](const std::optional<PortKey>& port) {
    return !port || plan_alone || match->named[*layout.topology.position(port->node)];
  };
  for (Defect& defect : pattern.defects) {
    if (!match || !planned(defect.port) || !planned(defect.far) ||
        (defect.kind == DefectKind::Slow && match->without_speed.contains(*defect.port))) {
      inspection.defects.push_back(std::move(defect));
    }
  }
  if (!match) inspection.unchecked = std::move(pattern.unchecked);
}

void check_error_rates(const history::Scope& scope, const Layout& layout, Inspection& inspection) {
  using history::CableState;
  size_t unknown = 0;
  for (const history::CableRecord& cable : history::read_cables(scope)) {
    unknown += cable.up && (!cable.share_of_limit() || cable.state == CableState::Suspect);
    if (cable.state > CableState::Heat) continue;
    const PortKey near = cable.ends.front().port;
    inspection.defects.push_back(
        {DefectKind::Marginal, near,
         cable.ends.size() > 1 ? std::optional(cable.ends[1].port) : std::nullopt,
         fmt::format("{} {}", layout.name(cable.blamed.value_or(near)), cable.evidence),
         fmt::format("clean or replace the cable at {}", layout.place(near))});
  }
  if (unknown == 0) return;
  inspection.unchecked.push_back(
      fmt::format("Not checked: the bit error rate of {}, of which too little is known.",
                  count_of(unknown, "cable")));
}

void check_routes(history::Source& source, const Topology& topology, Inspection& inspection) {
  const Time now = source.present();
  const history::PeriodNames names(source, {now, now + Milliseconds(1)});
  const history::TableAge age = history::table_age(source, names, topology);
  if (!age.read || age.stale) {
    inspection.unchecked.push_back(
        fmt::format("Not checked: the routes, since the forwarding tables {}.",
                    age.read ? "may be out of date" : "are not known"));
    return;
  }
  const RouteSurvey survey =
      survey_routes(topology, storage::read_routing(source.reader().database(), now));
  for (size_t i = 0; i < std::min(survey.faults.size(), kShownOfAKind); ++i) {
    const FaultText text(names, topology, survey, survey.faults[i]);
    inspection.defects.push_back(
        {DefectKind::Routes,
         survey.faults[i].place,
         {},
         text.problem,
         fmt::format("see {}, and the subnet manager's log", text.command)});
  }
  if (survey.faults.size() > kShownOfAKind) {
    inspection.unchecked.push_back(
        fmt::format("Routes fail in {}; 'perfmgr-query routes --limit 0' lists all.",
                    count_of(survey.faults.size(), "place")));
  }
  if (survey.unknown_pairs > 0) {
    inspection.unchecked.push_back(fmt::format("Not checked: the routes of {}, for lack of tables.",
                                               count_of(survey.unknown_pairs, "pair")));
  }
}

void check_condition(const Input& input, const history::Scope& scope, const Layout& layout,
                     Inspection& inspection) {
  auto routes = start_side_question(input, {}, [&](Input& own) {
    Inspection found;
    check_routes(own.source(), scope.topology(), found);
    return found;
  });
  storage::Reader& reader = scope.source().reader();
  check_duplicates(layout, inspection);
  check_firmware(layout, read_firmware(reader), inspection);
  const auto latest = storage::latest_managers(reader.database());
  check_managers(layout, latest ? &latest->managers : nullptr, inspection);
  const auto growth = [&](const std::vector<PortKey>& ports, Time since) {
    return reader.totals({ports, {since, Period::everything().until}, kPhysicalErrors}).ports;
  };
  std::unordered_map<PortKey, Time> fitted;
  for (const Event& event : reader.events(
           Period::everything(), {.kinds = {EventKind::CableReplaced, EventKind::CableMoved}})) {
    if (event.subject) fitted[*event.subject] = event.time;
  }
  check_errors(layout, reader.ledger(), fitted, growth, inspection);
  check_error_rates(scope, layout, inspection);
  Inspection found = routes.get();
  std::ranges::move(found.defects, std::back_inserter(inspection.defects));
  std::ranges::move(found.unchecked, std::back_inserter(inspection.unchecked));
}

std::string ratio_text(double ratio) {
  return ratio >= 1 || ratio == 0 ? fmt::format("{:.3g}:1", ratio)
                                  : fmt::format("1:{:.3g}", 1 / ratio);
}

std::string shape_text(const Layout& layout, std::span<const TierSize> tiers) {
  std::set<std::string_view> hosts;
  size_t ports = 0, switches = 0;
  for (const Cable& cable : layout.cables) {
    ports += in_host(cable.far->node->type);
    hosts.insert(layout.host_name(*cable.far->node));
  }
  hosts.erase("");
  for (const TierSize& tier : tiers) switches += tier.switches;
  std::string text = fmt::format(
      "{}, with {}, {} and {}.",
      layout.tree ? "A fabric of " + count_of(tiers.size(), "tier") : "A fabric that is not a tree",
      count_of(switches, "switch"), count_of(ports, "adapter port"),
      count_of(hosts.size(), "named host"));
  std::set<unsigned> rails;
  for (const auto& [leaf, rail] : naming::leaf_rails(layout.topology, layout.names)) {
    rails.insert(rail.number);
  }
  if (!rails.empty()) text += fmt::format(" It is rail-optimised, with {} rails.", rails.size());
  return text;
}

Table tiers_table(std::span<const TierSize> tiers) {
  Table table{.key = "tiers",
              .columns = {{"tier"},
                          {"switches"},
                          {"downlinks"},
                          {"uplinks"},
                          for_programs("oversubscription"),
                          for_programs("worst_oversubscription"),
                          for_people("oversubscribed"),
                          for_people("worst switch")},
              .audience = tiers.empty() ? Audience::Programs : Audience::All};
  const auto shown = [](std::optional<double> ratio) {
    return ratio ? Cell(ratio_text(*ratio)) : Cell();
  };
  for (const TierSize& tier : tiers) {
    table.rows.push_back({table.rows.size() + 1, tier.switches, tier.downlinks, tier.uplinks,
                          tier.oversubscription, tier.worst_oversubscription,
                          shown(tier.oversubscription), shown(tier.worst_oversubscription)});
  }
  return table;
}

Table findings_of(std::span<const Defect> defects, const Names& names) {
  Table table{.key = "findings",
              .columns = {{"kind"},
                          {"severity"},
                          {"", Unit::Port},
                          {"far", Unit::Port},
                          {"host"},
                          {"problem"},
                          {"advice"}},
              .audience = Audience::Programs};
  const auto named = [&](const std::optional<PortKey>& port) {
    return port ? Cell(NamedPort{*port, name_of(names, port->node)}) : Cell();
  };
  for (const Defect& defect : defects) {
    table.rows.push_back({to_string(defect.kind), is_critical(defect.kind) ? "critical" : "warning",
                          named(defect.port), named(defect.far),
                          defect.host.empty() ? Cell() : defect.host, defect.problem,
                          defect.advice});
  }
  return table;
}

// For people, the two cables of an exchange are one finding, as are all those of a lost switch.
std::vector<Defect> joined(std::span<const Defect> defects) {
  std::vector<Defect> found;
  std::unordered_map<std::string_view, size_t> positions;
  std::map<size_t, size_t> more;
  for (const Defect& defect : defects) {
    const bool exchange = defect.advice.starts_with("exchange");
    const bool shared = exchange || defect.advice.starts_with("check the power");
    const size_t position =
        shared ? positions.try_emplace(defect.advice, found.size()).first->second : found.size();
    if (position == found.size()) {
      found.push_back(defect);
    } else if (exchange) {
      found[position].problem += "; " + defect.problem;
    } else {
      ++more[position];
    }
  }
  for (const auto& [position, count] : more) {
    found[position].problem += fmt::format(", with {} of the plan", count_of(count, "more cable"));
  }
  return found;
}

Table blocks_of(std::span<const Defect> defects) {
  Table table{.key = "descriptions",
              .columns = {{"kind"}, {"problem"}, {"try"}},
              .audience = Audience::People,
              .as_blocks = true};
  for (const Defect& defect : defects) {
    const Tone tone = is_critical(defect.kind) ? Tone::Bad : Tone::Warning;
    table.rows.push_back({Cell(to_string(defect.kind)).with(tone), without_pipes(defect.problem),
                          without_pipes(defect.advice)});
  }
  return table;
}

std::vector<Defect> first_of_each_kind(std::span<const Defect> defects, size_t limit) {
  std::map<DefectKind, size_t> counts;
  std::vector<Defect> first;
  for (const Defect& defect : defects) {
    if (++counts[defect.kind] <= limit) first.push_back(defect);
  }
  return first;
}

// Cabling seldom changes, so the last sweep may be older than `health` allows.
bool is_stale(Input& input, Time swept) {
  const storage::Status& status = input.source().status();
  const Milliseconds cadence =
      storage::read_health_state(input.source().reader().database()).cadence;
  const Milliseconds allowed = input.duration("max-age").value_or(
      std::max<Milliseconds>(health::allowed_age(status, cadence), std::chrono::hours(1)));
  return !status.run.imported && input.environment().now - swept > allowed;
}

Report with_verdict(int code, const std::string& reason) {
  return {
      .summary = fmt::format("VERIFY {} - {}", kShoutedStatuses.at(code), without_pipes(reason)),
      .facts = {{for_programs("status"), kStatuses.at(code)}, {for_programs("reason"), reason}},
      .exit_code = code};
}

Report verdict_on(Input& input, const Inspection& inspection, const PlanMatch* match, Time swept) {
  std::map<DefectKind, size_t> counts;
  for (const Defect& defect : inspection.defects) ++counts[defect.kind];
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, to_string(kind)));
  int code = counts.empty() ? 0 : is_critical(counts.begin()->first) ? 2 : 1;
  std::string reason = counts.empty() ? "no findings" : fmt::to_string(fmt::join(parts, ", "));
  if (counts.empty() && !inspection.unchecked.empty()) reason += " in what could be checked";
  if (match) {
    reason +=
        fmt::format("; {} of {} in place", naming::first_word(count_of(match->in_place, "cable")),
                    count_of(match->planned, "planned cable"));
  }
  if (match && code == 0 && match->in_place == 0) code = kExitUnknown;
  if (is_stale(input, swept)) {
    code = kExitUnknown;
    reason = fmt::format("the last sweep was {} ago; then: {}",
                         format_duration(input.environment().now - swept), reason);
  }
  return with_verdict(code, reason);
}

Report verify(Input& input) {
  const size_t limit = input.limit(0), shown = input.limit(kShownOfAKind);
  const std::optional<Plan> plan = plan_for(input);
  const auto& sweep = input.source().status().last_sweep;
  if (!sweep) throw Error("no sweep has been recorded yet");
  const history::Scope scope(
      input.source(),
      history::PeriodNames(input.source(), recorded_period(input, std::chrono::hours(24))));
  Names names = scope.names().all();
  if (plan) naming::assign_racks(scope.topology(), racks_in(*plan), names);
  const Layout layout(scope.topology(), names);
  if (layout.cables.empty() || sweep->local_port_down) throw Error("the last sweep saw no fabric");

  Inspection inspection;
  const auto match = plan ? std::optional(check_plan(layout, *plan, inspection)) : std::nullopt;
  const bool plan_alone = input.arguments().has("plan");
  check_pattern(layout, match ? &*match : nullptr, plan_alone, inspection);
  if (!plan_alone) check_condition(input, scope, layout, inspection);
  std::ranges::stable_sort(inspection.defects, [](const Defect& a, const Defect& b) {
    if (a.kind != b.kind) return a.kind < b.kind;
    return a.growing != b.growing ? a.growing : naming::natural_less(a.problem, b.problem);
  });

  Report report = verdict_on(input, inspection, match ? &*match : nullptr, sweep->started);
  report.add_fact(for_programs("last_sweep"), sweep->started);
  report.add_fact(for_programs("tree"), layout.tree);
  const std::vector<TierSize> tiers = tier_sizes(layout);
  report.text.push_back(shape_text(layout, tiers));
  report.tables.push_back(findings_of(first_of_each_kind(inspection.defects, limit), names));
  report.tables.push_back(tiers_table(std::span(tiers).first(layout.tree ? tiers.size() : 0)));
  const std::vector<Defect> all = joined(inspection.defects);
  const std::vector<Defect> listed = first_of_each_kind(all, shown);
  if (!listed.empty()) report.tables.push_back(blocks_of(listed));
  const bool for_people =
      !input.environment().remote && input.arguments().get_or("format", "table") == "table";
  if (for_people ? listed.size() < all.size()
                 : report.tables.front().rows.size() < inspection.defects.size()) {
    report.notes.push_back(
        fmt::format("The list stops at {} of a kind; --limit 0 lists all.", shown));
  }
  report.notes.insert(report.notes.end(), inspection.unchecked.begin(), inspection.unchecked.end());
  if (plan_alone) {
    report.notes.emplace_back(
        "Firmware, errors, routes and subnet managers are checked without --plan.");
  }
  if (const size_t open = storage::open_incidents(input.source().reader().database()).size()) {
    report.notes.push_back(
        fmt::format("'perfmgr-query health' has {}.", count_of(open, "open incident")));
  }
  return report;
}

// A monitoring system shows standard output alone, so whatever goes wrong is reported there.
Report answer(Input& input) {
  Report report;
  try {
    report = verify(input);
  } catch (const Error& error) {
    if (input.environment().remote) throw;
    report = with_verdict(kExitUnknown, error.what());
    report.tables.push_back(findings_of({}, {}));
  }
  if (report.exit_code == kExitUnknown) note_verdict_for_csv(input, report.summary);
  return report;
}

}  // namespace

Command verify_command() {
  Option limit = limit_option("20 in a table, else all");
  limit.help = "Show at most so many findings of each kind; 0 shows all";
  return {
      .spec = {.name = "verify",
               .summary = "Is the fabric built as it should be? Exits as health does",
               .options = {{.name = "plan",
                            .value_name = "FILE",
                            .help =
                                "Check the cables alone, against this CSV or ibnetdiscover dump",
                            .repeatable = true},
                           {.name = "max-age",
                            .value_name = "DURATION",
                            .help = "Report UNKNOWN if the last sweep is older",
                            .shown_default = "1h, or what health allows if that is more"},
                           limit},
               .examples = {{"perfmgr-query verify", "Hold a new cluster to its own pattern"},
                            {"perfmgr-query verify --plan hosts.csv --plan uplinks.csv",
                             "Hold it to the integrator's spreadsheets"}},
               .details = "Exits 0 if nothing is found, 2 if a cable or adapter is miswired or "
                          "missing or routes fail, 1 for other findings, and 3 if it cannot tell. "
                          "Without --plan "
                          "it also uses the plan that perfmgrd has, if any.",
               .failure_code = kExitUnknown},
      .answer = answer,
      .local_options = {"plan"}};
}

}  // namespace perfmgr::commands
