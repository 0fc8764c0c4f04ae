#include "perfmgr/analysis/job_tables.h"

#include <algorithm>
#include <set>

#include "base/units.h"
#include "perfmgr/analysis/episode_tables.h"
#include "perfmgr/analysis/peers.h"
#include "perfmgr/analysis/verdict_text.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

using reports::Audience;
using reports::Cell;
using reports::Unit;

constexpr size_t kChartWidth = 60;

Cell total_bytes(std::span<const Summary> ports, Counter counter) {
  reports::Integer words = 0;
  reports::Marks marks;
  bool any = false;
  for (const Summary& port : ports) {
    words += port.sums[counter];
    any |= port.known.has(counter);
    marks.partial |= !port.known.has(counter) || port.lower_bound(counter);
    marks.gap |= port.gap;
  }
  Cell cell;
  if (any) cell.value = words * kBytesPerWord;
  return any ? cell.with(marks) : cell;
}

// The frames spread over the width by their time, so that what was not recorded stays blank.
std::string throughput_chart(const JobStudy& study) {
  const JobTraffic& traffic = study.traffic();
  const Period period = study.run().period;
  const Milliseconds step = study.playback().step();
  if (traffic.frames().empty()) return {};
  const size_t width = std::clamp<size_t>(size_t(period.length() / step), 1, kChartWidth);
  const auto column = [&](Time time) {
    return std::min(
        size_t(double(width) * seconds_in(time - period.since) / seconds_in(period.length())),
        width - 1);
  };
  std::vector<Mean> means(width);
  for (size_t i = 0; i < traffic.frames().size(); ++i) {
    const Period frame = traffic.frames()[i];
    means[column(frame.since + frame.length() / 2)].add(traffic.throughput()[i], 1);
  }
  std::vector<std::optional<double>> values;
  double top = 0;
  for (const Mean& mean : means) {
    values.push_back(known(mean.value()) ? std::optional<double>(mean.value()) : std::nullopt);
    top = std::max(top, values.back().value_or(0));
  }
  return top > 0 ? fmt::format("{} up to {} a port, in and out", reports::sparkline(values, top),
                               byte_rate(top))
                 : "";
}

Cell mean_of_ports(const JobTraffic& traffic, Mean PortTraffic::*quantity) {
  Mean mean;
  for (const PortTraffic& port : traffic.ports()) {
    mean.add((port.*quantity).value(), (port.*quantity).weight());
  }
  return measured(mean.value());
}

std::string more(size_t shown, size_t all) {
  return all > shown ? fmt::format(" ({} of {}; see --limit)", shown, all) : "";
}

}  // namespace

void add_traffic(commands::Context& context, const JobStudy& study, reports::Report& report) {
  const JobTraffic& traffic = study.traffic();
  const Period period = study.run().period;
  storage::SampleQuery query{.period = period, .counters = {Counter::XmitBytes, Counter::RcvBytes}};
  std::set<std::string> hosts;
  for (const PortTraffic& port : traffic.ports()) {
    query.ports.push_back(study.graph()[port.link].port);
    hosts.insert(study.wording().host(port.link));
  }
  const storage::Totals totals = context.reader().totals(query);
  context.note(totals.coverage, period);

  report.add_fact(reports::for_people("period"), reports::period_text(period));
  report.add_fact(reports::for_programs("since"), period.since);
  report.add_fact(reports::for_programs("until"), period.until);
  report.add_fact({"step", Unit::None, "examined in steps of"},
                  study.playback().has_traffic() ? Cell(study.playback().step()) : Cell());
  report.add_fact({"hosts"}, hosts.size());
  report.add_fact({"adapter_ports"}, traffic.ports().size());
  report.add_fact({"xmit_bytes", Unit::Bytes, "sent"},
                  total_bytes(totals.ports, Counter::XmitBytes));
  report.add_fact({"rcv_bytes", Unit::Bytes, "received"},
                  total_bytes(totals.ports, Counter::RcvBytes));
  report.add_fact({"port_xmit_bytes_per_second", Unit::ByteRate, "sent by the mean port"},
                  mean_of_ports(traffic, &PortTraffic::sent));
  if (std::string chart = throughput_chart(study); !chart.empty()) {
    report.add_fact(reports::for_people("throughput"), std::move(chart));
  }
  report.add_fact({"adapter_stall", Unit::Fraction, "stall at its adapters"},
                  mean_of_ports(traffic, &PortTraffic::stall_out));
  report.add_fact({"inbound_stall", Unit::Fraction, "stall towards its hosts"},
                  mean_of_ports(traffic, &PortTraffic::stall_in));
  report.add_fact({"uplink_stall", Unit::Fraction, "stall on its uplinks"},
                  measured(traffic.uplink_stall()));
  report.add_fact({"outside_share", Unit::Fraction, "others' share of its uplinks"},
                  estimated(traffic.outside_share()));
}

void add_findings(JobStudy& study, size_t limit, reports::Report& report) {
  const auto& findings = study.judgement().findings;
  // What did the job no harm is worth a few lines, not pages.
  const auto harmless = std::ranges::find_if(
      findings, [](const Finding& finding) { return finding.effect >= Effect::Harmless; });
  const size_t wanted = limit == SIZE_MAX ? limit : size_t(harmless - findings.begin()) + 1;
  const size_t shown = std::min({limit, wanted, findings.size()});
  study.sharpen(shown);
  EpisodeTables tables(study.wording(), {{"effect"},
                                         {"reason"},
                                         reports::for_programs("throughput_drop", Unit::Fraction),
                                         reports::for_programs("outside_share", Unit::Fraction)});
  for (size_t i = 0; i < shown; ++i) {
    const Finding& finding = findings[i];
    tables.add(finding.episode, {to_string(finding.effect), explain_effect(finding),
                                 measured(finding.dip ? finding.dip->depth : kUnknown),
                                 estimated(1 - finding.episode.job.share)});
  }
  tables.episodes().title = "Congestion on links that the job can use";
  if (shown < findings.size()) {
    tables.episodes().title +=
        fmt::format(" ({} of {}; --limit 0 shows all)", shown, findings.size());
  }
  tables.episodes().when_empty = study.traffic().seen_seconds() > 0 ? "None was seen." : "Unknown.";
  std::move(tables).move_into(report);
}

void add_peers(const JobStudy& study, size_t limit, reports::Report& report) {
  const Names& names = study.wording().names();
  const auto rails = find_rails(study.wording(), study.traffic().ports());
  const auto outliers = find_outliers(study.graph(), rails);
  const std::vector<reports::Column> measures{{"xmit_bytes_per_second", Unit::ByteRate, "sent"},
                                              {"rcv_bytes_per_second", Unit::ByteRate, "received"},
                                              {"inbound_stall", Unit::Fraction, "stall in"},
                                              {"remark"}};
  reports::Table ports{
      .key = "outliers",
      .columns = {{"", Unit::Port}},
      .title = "Hosts that stand out from their peers" + more(limit, outliers.size()),
      .when_empty = study.traffic().seen_seconds() > 0 ? "None." : "Unknown."};
  for (const auto& [port, remark, weight] :
       std::span(outliers).first(std::min(limit, outliers.size()))) {
    ports.rows.push_back({named(names, study.graph()[port->link].port),
                          measured(port->sent.value()), measured(port->received.value()),
                          measured(port->stall_in.value()), remark});
  }
  // Adapters that are not named after their hosts each make a rail of their own.
  const bool has_rails = rails.size() > 1 && rails.size() < study.traffic().ports().size();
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

void add_errors(commands::Context& context, const JobStudy& study, size_t limit,
                reports::Report& report) {
  const LinkGraph& graph = study.graph();
  // The rest count management packets and partition mistakes, which cost a job nothing.
  constexpr CounterSet kHarmful =
      kCableErrors | CounterSet{Counter::XmitDiscards, Counter::LocalLinkIntegrityErrors,
                                Counter::ExcessiveBufferOverruns};
  storage::SampleQuery query{.period = study.run().period, .counters = kHarmful};
  std::vector<LinkId> links;
  for (const LinkId id : graph.all()) {
    if (!study.traffic().in_reach(id)) continue;
    links.push_back(id);
    query.ports.push_back(graph[id].port);
  }
  const std::vector<Summary> totals = context.reader().totals(query).ports;
  std::vector<std::pair<size_t, Counter>> grown;
  for (size_t i = 0; i < links.size(); ++i) {
    for (const Counter counter : kHarmful) {
      if (totals[i].sums[counter] > 0) grown.emplace_back(i, counter);
    }
  }
  std::ranges::stable_sort(grown, std::greater(), [&](const auto& entry) {
    return totals[entry.first].sums[entry.second];
  });
  const bool watched = study.playback().has_traffic() || study.playback().health_mode_only();
  reports::Table table{.key = "errors",
                       .columns = {{"", Unit::Port},
                                   {"far", Unit::Port, "far end"},
                                   {"counter"},
                                   {"count", Unit::Count}},
                       .title = "Errors on links that the job can use" + more(limit, grown.size()),
                       .when_empty = watched ? "None were counted." : "Unknown."};
  for (const auto& [i, counter] : std::span(grown).first(std::min(limit, grown.size()))) {
    const reports::Marks marks{.cleared = totals[i].cleared.has(counter),
                               .saturated = totals[i].saturated.has(counter),
                               .gap = totals[i].gap};
    table.rows.push_back({context.named(graph[links[i]].port),
                          context.named(graph.far_end(links[i])), info(counter).name,
                          Cell(totals[i].sums[counter]).with(marks)});
  }
  report.tables.push_back(std::move(table));
}

void add_events(const JobStudy& study, size_t limit, reports::Report& report) {
  const Names& names = study.wording().names();
  const std::span events = study.events();
  reports::Table table{
      .key = "events",
      .columns = {{"time"}, {"kind"}, {"", Unit::Port}, {"far", Unit::Port, "far end"}, {"detail"}},
      .title = "Events on links that the job can use" + more(limit, events.size()),
      .when_empty = "None were recorded."};
  for (const Event& event : events.first(std::min(limit, events.size()))) {
    table.rows.push_back({event.time, to_string(event.kind), named(names, *event.subject),
                          event.other ? Cell(named(names, *event.other)) : Cell(), event.detail});
  }
  report.tables.push_back(std::move(table));
}

}  // namespace perfmgr::analysis
