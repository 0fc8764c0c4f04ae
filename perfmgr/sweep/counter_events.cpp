#include "perfmgr/sweep/counter_events.h"

#include <fmt/core.h>

#include <utility>

#include "fabric/clear_command.h"

namespace perfmgr::sweep {
namespace {

constexpr unsigned kMostInADay = 3;  // of each kind, for a port
// More than the ports of any one switch: such a clear is news about the fabric, not about a port.
constexpr size_t kMostClearsInASweep = 256;

std::string names_of(CounterSet counters) {
  std::string names;
  for (const Counter counter : counters) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", info(counter).name);
  }
  return names;
}

}  // namespace

bool CounterEvents::allows(const Reading& reading, unsigned Ration::*used) {
  Ration& ration = rations_[reading.port];
  if (std::chrono::abs(reading.time - ration.since) >= std::chrono::days(1))
    ration = {reading.time};
  return ration.*used < kMostInADay;
}

void CounterEvents::cleared(const Reading& reading, CounterSet counters) {
  if (++cleared_ports_ > kMostClearsInASweep || !allows(reading, &Ration::cleared)) return;
  const std::string detail = "cleared by another tool or a restart: " + names_of(counters);
  clears_.push_back({reading.time, EventKind::Cleared, reading.port, {}, detail});
}

void CounterEvents::saturated(const Reading& reading, CounterSet counters, Lid lid) {
  if (!allows(reading, &Ration::saturated)) return;
  const std::string detail = fmt::format(
      "{} stuck at the ceiling, so further counts are unknown; to clear: {}", names_of(counters),
      clear_command(lid, reading.port.number, counters, reading.wide));
  saturations_.push_back({reading.time, EventKind::Saturated, reading.port, {}, detail});
}

void CounterEvents::add_to(SweepRecord& record) {
  if (cleared_ports_ > kMostClearsInASweep) {
    clears_.clear();
    const std::string detail = fmt::format(
        "counters of {} ports were cleared by another tool or a restart", cleared_ports_);
    record.events.push_back({record.stats.started, EventKind::Cleared, {}, {}, detail});
  }
  cleared_ports_ = 0;
  uncharged_.clear();
  const auto move_all = [&](std::vector<Event>& events, unsigned Ration::*used) {
    for (Event& event : std::exchange(events, {})) {
      uncharged_.emplace_back(*event.subject, used);
      record.events.push_back(std::move(event));
    }
  };
  move_all(clears_, &Ration::cleared);
  move_all(saturations_, &Ration::saturated);
}

void CounterEvents::committed() {
  for (const auto& [port, used] : std::exchange(uncharged_, {})) ++(rations_[port].*used);
}

}  // namespace perfmgr::sweep
