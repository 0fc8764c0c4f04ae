#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/commands/catalogue.h"
#include "perfmgr/commands/health/health_status.h"
#include "perfmgr/commands/report/uplink_load.h"
#include "perfmgr/commands/side_question.h"
#include "perfmgr/commands/tables/event_rows.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/commands/topology/net_changes.h"
#include "perfmgr/health/wording.h"
#include "perfmgr/history/events.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

// "none is", "1 is", "12 are"
std::string are(size_t count) {
  return count == 0 ? "none is" : cell_text(count) + (count == 1 ? " is" : " are");
}

// "2 links down"
std::string changes_text(EventKind kind, size_t count) {
  using enum EventKind;
  static const std::map<EventKind, std::pair<std::string_view, std::string_view>> kWords{
      {LinkUp, {"link", " up"}},
      {LinkDown, {"link", " down"}},
      {Recabled, {"link", " recabled"}},
      {RateChanged, {"link", " at another rate"}},
      {DescriptionChanged, {"node", " with another description"}},
      {NodeAppeared, {"node", " new or back"}},
      {NodeGone, {"node", " gone"}},
      {Replaced, {"node", " replaced"}},
      {CableReplaced, {"cable", " replaced"}},
      {CableMoved, {"cable", " moved"}},
      {Rebooted, {"reboot", ""}},
      {ManagerChanged, {"change", " of a subnet manager"}}};
  const auto found = kWords.find(kind);
  if (found == kWords.end()) return count_of(count, fmt::format("{} event", to_string(kind)));
  return fmt::format("{}{}", count_of(count, found->second.first), found->second.second);
}

// A part of the page has a sentence, and tables that people see only if there is something in them.
class Page {
 public:
  Page(Input& input, Period period)
      : input_(input),
        period_(period),
        limit_(input.limit(10)),
        names_(input.source(), period),
        report_(report_about(period)) {}

  Report write() && {
    const bool watched = was_watched(input_.source(), period_);
    // This takes as long as all the rest.
    auto congestion = ask(congestion_command(), {{"since", format_utc(period_.since)},
                                                 {"until", format_utc(period_.until)},
                                                 {"limit", "1"}});
    const std::string incidents = add_incidents(watched);
    report_.summary = fmt::format("From {}: {}.", period_text(period_), incidents);
    add_health();
    if (watched) add_changes();
    add_cut_off_hosts();
    add_cables();
    UplinkLoad load = uplink_load(input_.source(), period_);
    add_congestion(congestion.get());
    add_uplinks(std::move(load));
    note_verdict_for_csv(input_, report_.summary);
    return std::move(report_);
  }

 private:
  void add_table(Table table, bool shown = true) {
    if (table.rows.size() > limit_) {
      table.title += fmt::format(" ({} of {})", limit_, cell_text(table.rows.size()));
      table.rows.resize(limit_);
    }
    if (table.rows.empty() || !shown) table.audience = Audience::Programs;
    report_.tables.push_back(std::move(table));
  }

  // Another command's report.
  std::future<Report> ask(Command command,
                          std::initializer_list<std::pair<std::string, std::string>> options) {
    Arguments arguments;
    for (const auto& [name, value] : options) arguments.add(name, value);
    return start_side_question(
        input_, std::move(arguments),
        [command = std::move(command)](Input& own) { return build_report(command, own); });
  }

  std::string add_incidents(bool watched) {
    storage::Database& database = input_.source().reader().database();
    std::vector<Incident> incidents = storage::open_incidents(database);
    std::ranges::move(storage::past_incidents(database, period_, SIZE_MAX),
                      std::back_inserter(incidents));
    std::erase_if(incidents,
                  [&](const Incident& incident) { return incident.opened >= period_.until; });
    const auto is_new = [&](const Incident& incident) { return incident.opened >= period_.since; };
    const auto is_open = [&](const Incident& incident) {
      return !incident.closed || *incident.closed >= period_.until;
    };
    std::ranges::stable_sort(incidents, {}, [&](const Incident& incident) {
      return std::tuple(!is_open(incident), !is_new(incident),
                        incident.severity() != Severity::Critical, incident.opened);
    });
    Table table{.key = "incidents",
                .columns = {{"id"},
                            {"state"},
                            {"severity"},
                            {"rule"},
                            {"where"},
                            {"opened"},
                            for_programs("closed"),
                            for_programs("evidence")},
                .title = "Incidents"};
    size_t broke = 0, mended = 0, waived = 0, open = 0;
    for (const Incident& incident : incidents) {
      broke += is_new(incident);
      open += is_open(incident);
      // One that an operator accepted is closed, but is not mended.
      const bool accepted = incident.resolution == "accepted";
      mended += !is_open(incident) && !accepted;
      waived += !is_open(incident) && accepted;
      const char* state = is_open(incident) ? (is_new(incident) ? "new" : "still open")
                                            : (accepted ? "accepted" : "mended");
      table.rows.push_back({incident.id, state, to_string(incident.severity()),
                            to_string(incident.rule()), health::where(incident, names_.all()),
                            incident.opened, incident.closed,
                            health::evidence(incident, names_.all())});
    }
    add_table(std::move(table));
    report_.add_fact(for_programs("broke"), watched || broke > 0 ? Cell(broke) : Cell());
    report_.add_fact(for_programs("mended"), watched || mended > 0 ? Cell(mended) : Cell());
    report_.add_fact(for_programs("open"), open);
    if (!watched && broke == 0) return "what broke is unknown";
    if (incidents.empty()) return "no incidents";
    return fmt::format("{} opened, {} mended, {}{} still open", count_of(broke, "incident"), mended,
                       waived > 0 ? fmt::format("{} accepted, ", waived) : "", open);
  }

  // A night without incidents means little if the recorder has stopped.
  void add_health() {
    if (input_.arguments().has("until")) return;
    const Report health = ask(health_command(), {{"limit", "1"}}).get();
    if (health.exit_code != kExitUnknown) return;
    const auto reason =
        std::ranges::find(health.facts, "reason", [](const Fact& x) { return x.column.key; });
    report_.summary += fmt::format(" The present is unknown: {}.", cell_text(reason->cell));
  }

  void add_changes() {
    storage::Reader& reader = input_.source().reader();
    const Time last = period_.until - Milliseconds(1);
    std::vector<Event> changes =
        net_changes(reader.topology(period_.since), reader.topology(last), names_.all(), last);
    std::erase_if(changes,
                  [](const Event& change) { return change.kind == EventKind::LidChanged; });
    // These leave no trace in the cabling.
    std::ranges::move(
        reader.events(period_, {.kinds = {EventKind::CableReplaced, EventKind::CableMoved,
                                          EventKind::ManagerChanged, EventKind::Rebooted}}),
        std::back_inserter(changes));
    std::map<EventKind, size_t> counts;
    for (const Event& change : changes) ++counts[change.kind];
    std::vector<std::string> parts;
    for (const auto& [kind, count] : counts) parts.push_back(changes_text(kind, count));
    report_.text.push_back(changes.empty() ? "The cabling is as it was at the start."
                                           : fmt::format("Changed: {}.", fmt::join(parts, ", ")));
    // The rare kinds go first, so that a thousand reboots do not hide one replaced switch.
    std::ranges::stable_sort(changes, {}, [&](const Event& change) {
      return std::pair(counts[change.kind], change.kind);
    });
    Table table{.key = "changes",
                .columns = {{"kind", Unit::None, "change"},
                            {"", Unit::Port, "where"},
                            {"other", Unit::Port},
                            {"detail"}},
                .title = "Changes"};
    for (const Event& change : changes) {
      table.rows.push_back({to_string(change.kind), names_.named(change.subject),
                            names_.named(change.other), detail_of(change, names_)});
    }
    add_table(std::move(table));
  }

  // A daemon raises an incident for these, once they have lasted. A snapshot cannot wait.
  void add_cut_off_hosts() {
    if (!input_.source().status().run.imported) return;
    const Report routes = ask(routes_command(), {{"until", format_utc(period_.until)}}).get();
    if (std::ranges::find(routes.tables, "faults", &Table::key)->rows.empty()) return;
    report_.text.push_back(routes.summary + ". See 'perfmgr-query routes'.");
  }

  void add_cables() {
    Source& source = input_.source();
    const Scope scope(source, PeriodNames(source, source.recorded_part(period_)));
    std::vector<CableRecord> cables = read_cables(scope);
    size_t ill = 0, unknown = 0;
    std::vector<CableRecord> worsening;
    for (const CableRecord& cable : cables) {
      ill += cable.state < CableState::Down;
      unknown += cable.up && !cable.share_of_limit();
      if (cable.worsening) worsening.push_back(cable);
    }
    // One that is getting worse is in trouble too.
    std::string text =
        fmt::format("Of {}, {} in trouble", count_of(cables.size(), "cable"), are(ill));
    if (worsening.empty()) {
      text += " and none is getting worse";
    } else if (worsening.size() == ill) {
      text += " and getting worse";
    } else {
      text += fmt::format(", and {} of those {} getting worse", cell_text(worsening.size()),
                          worsening.size() == 1 ? "is" : "are");
    }
    if (unknown > 0)
      text += fmt::format(", but the error rates of {} are unknown", cell_text(unknown));
    if (ill == 0 && worsening.empty() && unknown > 0 && unknown == cables.size()) {
      text = fmt::format("No error rate is known of {}, so none could be seen to get worse",
                         count_of(cables.size(), "cable"));
    }
    report_.text.push_back(text + ".");

    rank_cables(cables, CableOrder::State, limit_);
    // Those of which nothing is known would only fill the table up.
    std::erase_if(cables, [](const CableRecord& cable) {
      return cable.state == CableState::Unknown && !cable.share_of_limit();
    });
    Table worst = cables_table(cables, names_);
    worst.title = "The worst cables";
    hide_unknown_columns(worst, 2);
    add_table(std::move(worst), ill > 0);

    rank_cables(worsening, CableOrder::State);
    Table worse{.key = "worsening",
                .columns = {{"", Unit::Port}, {"far", Unit::Port, "far end"}, {"evidence"}},
                .title = "Getting worse"};
    for (const CableRecord& cable : worsening) {
      worse.rows.push_back({names_.named(cable.ends.front().port),
                            cable.ends.size() > 1 ? Cell(names_.named(cable.ends[1].port)) : Cell(),
                            text_cell(cable_evidence(cable, names_))});
    }
    add_table(std::move(worse));
  }

  void add_congestion(Report congestion) {
    // By itself on this page, that sentence would not say what it is about.
    constexpr std::string_view kCannotTell = "The data cannot tell";
    if (congestion.summary.starts_with(kCannotTell)) {
      congestion.summary.insert(kCannotTell.size(), " whether there was congestion");
    }
    report_.text.push_back(std::move(congestion.summary));
    Table& episodes = congestion.tables.front();
    // These say how far "no congestion" can be trusted.
    if (episodes.rows.empty()) {
      for (std::string& note : congestion.notes) input_.source().note(std::move(note));
    }
    episodes.title = "The worst congestion";
    const auto confidence =
        std::ranges::find(episodes.columns, "confidence", &Column::key) - episodes.columns.begin();
    const bool traced =
        !episodes.rows.empty() && cell_text(episodes.rows[0].at(confidence)) != "low";
    add_table(std::move(episodes), traced);
  }

  void add_uplinks(UplinkLoad load) {
    report_.text.push_back(std::move(load.sentence));
    report_.add_fact(for_programs("uplink_step"), load.step.count() ? Cell(load.step) : Cell());
    add_table(std::move(load.tiers), load.notable);
    add_table(std::move(load.leaves), load.notable);
  }

  Input& input_;
  Period period_;
  size_t limit_;
  PeriodNames names_;
  Report report_;
};

Report answer(Input& input) {
  const Period period =
      input.arguments().has("since") ||
              (input.source().status().run.imported && !input.arguments().has("until"))
          ? input.period()
          : Period{input.moment().since - std::chrono::hours(24), input.moment().since};
  return Page(input, period).write();
}

}  // namespace

Command report_command() {
  return {
      .spec = {.name = "report",
               .summary = "The morning page: what broke, was mended or changed, and the load",
               .options = {since_option("24h"), until_option(), limit_option("10")},
               .examples = {{"perfmgr-query report | mail -s fabric root",
                             "From cron, each morning"},
                            {"perfmgr-query report --since 7d", "A week, against the week before"}},
               .details = "It gives incidents, changes, the worst cables, the worst congestion, "
                          "and the load on uplinks against the period before. A quiet period "
                          "takes a few lines."},
      .answer = answer};
}

}  // namespace perfmgr::commands
