#include "perfmgr/commands/jobs/job_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/analysis/peers.h"
#include "perfmgr/analysis/verdict_text.h"
#include "perfmgr/commands/jobs/cells.h"
#include "perfmgr/commands/jobs/episode_tables.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using reports::Audience;
using reports::Cell;
using reports::Unit;

// The rest count management packets and partition mistakes, which cost a job nothing.
constexpr CounterSet kHarmful = kPhysicalErrors | CounterSet{Counter::XmitDiscards};

std::string more(size_t shown, size_t all) {
  return all > shown ? fmt::format(" ({} of {}; see --limit)", shown, all) : "";
}

std::string no_errors(const JobAnalysis& result, std::span<const Summary> totals) {
  if (!result.frames().has_traffic() && !result.frames().health_mode_only()) return "Unknown.";
  const auto stuck = std::ranges::count_if(
      totals, [](const Summary& total) { return !(total.saturated & kHarmful).empty(); });
  if (stuck == 0) return "None were counted.";
  return fmt::format("None were counted, but error counters are stuck on {}.",
                     reports::count_of(uint64_t(stuck), "port"));
}

}  // namespace

void add_impacts(JobAnalysis& result, size_t limit, reports::Report& report) {
  const auto& impacts = result.judgement().impacts;
  // What did the job no harm is worth a few lines, not pages.
  const auto harmless = std::ranges::find_if(
      impacts, [](const Impact& impact) { return impact.effect >= Effect::Harmless; });
  const size_t wanted = limit == SIZE_MAX ? limit : size_t(harmless - impacts.begin()) + 1;
  const size_t shown = std::min({limit, wanted, impacts.size()});
  result.refine_edges(shown);
  EpisodeTables tables(result.wording(),
                       {{"effect"},
                        {"reason"},
                        reports::for_programs("throughput_drop", Unit::Fraction),
                        reports::for_programs("outside_share", Unit::Fraction),
                        reports::for_programs("job_lost_seconds", Unit::Seconds)});
  for (size_t i = 0; i < shown; ++i) {
    const Impact& impact = impacts[i];
    tables.add(impact.episode,
               {to_string(impact.effect), explain_effect(impact),
                measured(impact.dip ? impact.dip->depth : kUnknown), estimated(1 - impact.share),
                estimated(std::round(impact.lost.likely))});
  }
  tables.episodes().title = "Congestion on links that the job can use";
  if (shown < impacts.size()) {
    tables.episodes().title +=
        fmt::format(" ({} of {}; --limit 0 shows all)", shown, impacts.size());
  }
  tables.episodes().when_empty =
      result.traffic().seen_seconds() > 0 ? "None was seen." : "Unknown.";
  std::move(tables).move_into(report);
}

void add_peers(const JobAnalysis& result, size_t limit, reports::Report& report) {
  const auto rails = find_rails(result.wording(), result.traffic().ports());
  const auto outliers = find_outliers(result.graph(), rails);
  const std::vector<reports::Column> measures{{"xmit_bytes_per_second", Unit::ByteRate, "sent"},
                                              {"rcv_bytes_per_second", Unit::ByteRate, "received"},
                                              {"inbound_stall", Unit::Fraction, "stall in"},
                                              {"remark"}};
  reports::Table ports{
      .key = "outliers",
      .columns = {{"", Unit::Port}},
      .title = "Hosts that stand out from their peers" + more(limit, outliers.size()),
      .when_empty = result.traffic().seen_seconds() > 0 ? "None." : "Unknown."};
  for (const auto& [port, remark, weight] :
       std::span(outliers).first(std::min(limit, outliers.size()))) {
    ports.rows.push_back({result.wording().near(port->link), measured(port->sent.value()),
                          measured(port->received.value()), measured(port->stall_in.value()),
                          remark});
  }
  // Adapters that are not named after their hosts each make a rail of their own.
  const bool has_rails = rails.size() > 1 && rails.size() < result.traffic().ports().size();
  reports::Table by_rail{.key = "rails",
                         .columns = {{"rail"}, {"ports"}},
                         .title = "Rails, by their median port",
                         .audience = has_rails ? Audience::All : Audience::Programs};
  for (const Rail& rail : std::span(rails).first(std::min<size_t>(rails.size(), 64))) {
    by_rail.rows.push_back({rail.name, rail.ports.size(), measured(rail.sent),
                            measured(rail.received), measured(rail.stall_in), rail.remark});
  }
  for (reports::Table* table : {&ports, &by_rail}) {
    table->columns.insert(table->columns.end(), measures.begin(), measures.end());
    report.tables.push_back(std::move(*table));
  }
}

void add_errors(history::Source& source, const JobAnalysis& result, size_t limit,
                reports::Report& report) {
  const LinkGraph& graph = result.graph();
  storage::SampleQuery query{.period = result.run().period, .counters = kHarmful};
  std::vector<LinkId> links;
  for (const LinkId id : graph.all()) {
    if (!result.concerns(id)) continue;
    links.push_back(id);
    query.ports.push_back(graph[id].port);
  }
  const std::vector<Summary> totals = source.reader().totals(query).ports;
  std::vector<std::pair<size_t, Counter>> grown;
  for (size_t i = 0; i < links.size(); ++i) {
    for (const Counter counter : kHarmful) {
      if (totals[i].sums[counter] > 0) grown.emplace_back(i, counter);
    }
  }
  std::ranges::stable_sort(grown, std::greater(), [&](const auto& entry) {
    return totals[entry.first].sums[entry.second];
  });
  reports::Table table{.key = "errors",
                       .columns = {{"", Unit::Port},
                                   {"far", Unit::Port, "far end"},
                                   {"counter"},
                                   {"count", Unit::Count}},
                       .title = "Errors on links that the job can use" + more(limit, grown.size()),
                       .when_empty = no_errors(result, totals)};
  for (const auto& [i, counter] : std::span(grown).first(std::min(limit, grown.size()))) {
    const reports::Marks marks{.cleared = totals[i].cleared.has(counter),
                               .saturated = totals[i].saturated.has(counter),
                               .gap = totals[i].gap};
    table.rows.push_back({result.wording().near(links[i]), result.wording().far(links[i]),
                          info(counter).name, Cell(totals[i].sums[counter]).with(marks)});
  }
  report.tables.push_back(std::move(table));
}

void add_events(const JobAnalysis& result, size_t limit, reports::Report& report) {
  const std::span events = result.events();
  reports::Table table{
      .key = "events",
      .columns = {{"time"}, {"kind"}, {"", Unit::Port}, {"other", Unit::Port}, {"detail"}},
      .title = "Events on links that the job can use" + more(limit, events.size()),
      .when_empty = "None were recorded."};
  for (const Event& event : events.first(std::min(limit, events.size()))) {
    table.rows.push_back({event.time, to_string(event.kind), result.wording().named(*event.subject),
                          event.other ? Cell(result.wording().named(*event.other)) : Cell(),
                          event.detail});
  }
  report.tables.push_back(std::move(table));
}

}  // namespace perfmgr::commands
