#include "perfmgr/remote_write/backlog.h"

#include <map>

#include "storage/reader.h"

namespace perfmgr::remote_write {
namespace {

using metrics::PortTotals;

constexpr Milliseconds kWindow{60'000};
constexpr size_t kReadingsInMemory = 16'384;
// A sample's duration is monotonic time, so its start is only about the time of the reading before.
constexpr Milliseconds kRounding{2};

// Adds the reading that ends a sample. The one that starts it comes first if it has not been sent,
// as with a port's baseline, or in health mode, which stores only the samples that grew.
void add_readings(const Sample& sample, Time window_start, Counts& totals,
                  std::vector<PortTotals>& readings) {
  const Time start = sample.time - sample.duration;
  if (start > (readings.empty() ? window_start : readings.back().time) + kRounding) {
    readings.push_back({sample.port, start, sample.known, sample.saturated - sample.known, totals});
  }
  for (const Counter counter : sample.known) totals[counter] += sample.deltas[counter];
  if (readings.empty() || sample.time > readings.back().time) {
    readings.push_back({sample.port, sample.time, sample.known, sample.saturated, totals});
  }
}

}  // namespace

Backlog::Backlog(storage::Reader& reader, metrics::LiveState state, Period period)
    : reader_(reader), state_(std::move(state)), latest_topology_(state_.topology) {
  rewind(period);
}

void Backlog::rewind(Period period) {
  // The last window takes the remainder too, so that each has a reading of every port.
  const Milliseconds length = std::max(kWindow, 2 * state_.run.interval);
  const int64_t last = std::max<int64_t>(period.length() / length - 1, 0);
  std::map<int64_t, size_t> samples_in{{last, 0}};

  storage::SampleQuery query{.period = period};
  for (const PortTotals& port : state_.ports) query.ports.push_back(port.port);
  reader_.samples(query, [&](size_t position, const Sample& sample) {
    PortTotals& port = state_.ports[position];
    if (sample.time > port.time) return;  // committed since
    for (const Counter counter : sample.known) port.totals[counter] -= sample.deltas[counter];
    ++samples_in[std::min((sample.time - period.since) / length, last)];
  });

  for (const auto& [number, samples] : samples_in) {
    windows_.push_back({windows_.empty() ? period.since : windows_.back().until,
                        number == last ? period.until : period.since + (number + 1) * length});
    sweeps_per_window_ = std::max(sweeps_per_window_, samples / (state_.ports.size() + 1) + 1);
  }
}

void Backlog::enter(Period window) {
  window_ = window;
  state_.topology = latest_topology_;
  if (window == windows_.back()) return;
  // Sharing an equal one saves memory, and comparing each port's labels.
  Topology then = reader_.topology(window.until - Milliseconds(1));
  if (then != *latest_topology_) state_.topology = std::make_shared<Topology>(std::move(then));
}

void Backlog::replay(const Visit& visit) {
  const std::vector<metrics::ExportedPort> ports = metrics::exported_ports(state_);
  const size_t block = std::max<size_t>(kReadingsInMemory / sweeps_per_window_, 1);
  for (size_t first = 0; first < ports.size(); first += block) {
    replay(std::span(ports).subspan(first, std::min(block, ports.size() - first)), visit);
  }
}

void Backlog::replay(std::span<const metrics::ExportedPort> ports, const Visit& visit) {
  storage::SampleQuery query{.period = window_};
  for (const metrics::ExportedPort& port : ports) query.ports.push_back(port.view.key());
  std::vector<std::vector<PortTotals>> readings(ports.size());
  reader_.samples(query, [&](size_t position, const Sample& sample) {
    const PortTotals* latest = ports[position].totals;
    if (!latest || sample.time > latest->time) return;
    Counts& totals = state_.ports[latest - state_.ports.data()].totals;
    add_readings(sample, window_.since, totals, readings[position]);
  });

  for (size_t i = 0; i < ports.size(); ++i) {
    // The latest reading has no stored sample if it was a baseline, or found no errors to store.
    const PortTotals* latest = ports[i].totals;
    if (latest && window_.contains(latest->time) &&
        (readings[i].empty() || readings[i].back().time < latest->time)) {
      readings[i].push_back(*latest);
    }
    visit(ports[i].view, readings[i]);
  }
}

}  // namespace perfmgr::remote_write
