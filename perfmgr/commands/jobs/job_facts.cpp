#include "perfmgr/commands/jobs/job_facts.h"

#include <algorithm>
#include <set>

#include "perfmgr/commands/jobs/cells.h"
#include "perfmgr/history/usage.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using reports::Cell;
using reports::Unit;

constexpr size_t kChartWidth = 60;

// The frames spread over the width by their time, so that what was not recorded stays blank.
void add_chart(const JobAnalysis& result, reports::Report& report) {
  const JobTraffic& traffic = result.traffic();
  const Period period = result.run().period;
  const Milliseconds step = result.frames().step();
  if (traffic.frames().empty()) return;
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
  if (top <= 0) return;
  report.add_fact(reports::for_people("throughput"), reports::sparkline(values, top));
  report.add_fact(reports::for_people("top of that chart"), byte_rate(top) + " a port, in and out");
}

// A few ports with a working counter do not stand for the job.
Cell mean_of_ports(const JobTraffic& traffic, Mean PortTraffic::*quantity) {
  Mean mean;
  size_t seen = 0;
  for (const PortTraffic& port : traffic.ports()) {
    mean.add((port.*quantity).value(), (port.*quantity).weight());
    seen += known((port.*quantity).value());
  }
  if (2 * seen < traffic.ports().size()) return {};
  return (seen < traffic.ports().size() ? estimated : measured)(mean.value());
}

Cell bytes_in_frames(const JobTraffic& traffic, Mean PortTraffic::*rate) {
  Mean bytes;
  for (const PortTraffic& port : traffic.ports()) bytes.add((port.*rate).total(), 1);
  return estimated(std::round(bytes.total()));
}

// Sent and received. Where hosts came and went, only the frames know whose traffic it was.
std::pair<Cell, Cell> bytes_moved(history::Source& source, const JobAnalysis& result) {
  const Period period = result.run().period;
  storage::SampleQuery query{.period = period, .counters = history::kByteCounters};
  for (const JobPort& port : result.share().ports()) {
    if (overlap(port.held, period) != period) {
      return {bytes_in_frames(result.traffic(), &PortTraffic::sent),
              bytes_in_frames(result.traffic(), &PortTraffic::received)};
    }
    query.ports.push_back(result.graph()[port.link].port);
  }
  const storage::Totals totals = source.reader().totals(query);
  source.note(totals.coverage, period);
  history::Usage usage;
  for (const Summary& port : totals.ports) {
    if (port.covered.count() == 0) {
      usage.add_silent_port();
    } else {
      usage.add(std::array{history::Stretch{port, {}}}, history::kByteCounters, {});
    }
  }
  return {usage.total(Counter::XmitBytes), usage.total(Counter::RcvBytes)};
}

}  // namespace

void add_facts(history::Source& source, const JobAnalysis& result, reports::Report& report) {
  const JobTraffic& traffic = result.traffic();
  const Period period = result.run().period;
  std::set<std::string> hosts;
  for (const PortTraffic& port : traffic.ports()) hosts.insert(result.wording().host(port.link));
  const auto [sent, received] = bytes_moved(source, result);

  report.add_fact(reports::for_people("period"), reports::period_text(period));
  report.add_fact(reports::for_programs("since"), period.since);
  report.add_fact(reports::for_programs("until"), period.until);
  report.add_fact({"step", Unit::None, "examined in steps of"},
                  result.frames().has_traffic() ? Cell(result.frames().step()) : Cell());
  report.add_fact({"hosts"}, hosts.size());
  report.add_fact({"adapter_ports"}, traffic.ports().size());
  report.add_fact({"xmit_bytes", Unit::Bytes, "sent"}, sent);
  report.add_fact({"rcv_bytes", Unit::Bytes, "received"}, received);
  report.add_fact({"port_xmit_bytes_per_second", Unit::ByteRate, "sent by the mean port"},
                  mean_of_ports(traffic, &PortTraffic::sent));
  add_chart(result, report);
  report.add_fact({"adapter_stall", Unit::Fraction, "stall at its adapters"},
                  mean_of_ports(traffic, &PortTraffic::stall_out));
  report.add_fact({"inbound_stall", Unit::Fraction, "stall towards its hosts"},
                  mean_of_ports(traffic, &PortTraffic::stall_in));
  report.add_fact({"uplink_stall", Unit::Fraction, "stall on its uplinks"},
                  measured(traffic.uplink_stall()));
  report.add_fact({"outside_share", Unit::Fraction, "others' share of its uplinks"},
                  estimated(traffic.outside_share()));
  const Estimate lost = result.judgement().lost;
  report.add_fact({"lost_seconds", Unit::Seconds, "time lost to the fabric"},
                  estimated(std::round(lost.likely)));
  report.add_fact(reports::for_programs("most_lost_seconds", Unit::Seconds),
                  estimated(std::round(lost.most)));
  report.add_fact(reports::for_programs("lost_share", Unit::Fraction),
                  estimated(lost.likely / traffic.seen_seconds()));
  report.add_fact(reports::for_programs("routing"), to_string(result.routing()));
}

}  // namespace perfmgr::commands
