#include "perfmgr/metrics/other_series.h"

#include <fmt/core.h>

#include "perfmgr/metrics/health_series.h"
#include "perfmgr/metrics/port_families.h"

namespace perfmgr::metrics {
namespace {

constexpr std::string_view kDetailHelp =
    "A counter that is read now and then: its growth since the daemon started.";

std::string_view detail_name(Counter counter, bool for_switches) {
  static const auto names = [] {
    std::array<std::array<std::string, 2>, kCounterCount> all;
    for (size_t i = kSweptCount; i < kCounterCount; ++i) {
      for (const bool kind : {false, true}) {
        // Prometheus's unit of data is the byte.
        const std::string_view metric =
            Counter(i) == Counter::RcvBits ? "phy_received_bytes" : info(Counter(i)).metric;
        all[i][kind] = fmt::format("{}port_{}_total", name_prefix(kind), metric);
      }
    }
    return all;
  }();
  return names[index(counter)][for_switches];
}

}  // namespace

void visit_details(const LiveState& state, bool for_switches, Group group,
                   const SeriesVisitor& visit) {
  for (const DetailTotals::Entry& entry : state.details.entries()) {
    if ((index(entry.counter) >= kPerfMgtCount) != (group == Group::Phy)) continue;
    const auto view = find_port(*state.topology, *state.names, entry.port);
    if (!view || view->node->is_switch() != for_switches) continue;
    if (entry.stuck || !view->port->up() || !state.exports(entry.port)) continue;
    Labels labels{{"guid", to_string(view->guid())}, {"port", std::to_string(entry.port.number)}};
    if (entry.counter >= Counter::Vl0XmitWait && entry.counter <= Counter::Vl15XmitWait) {
      labels.push_back({"vl", std::to_string(index(entry.counter) - index(Counter::Vl0XmitWait))});
    }
    if (entry.counter >= Counter::FecBlocksWith0Errors &&
        entry.counter <= Counter::FecBlocksWith15Errors) {
      const size_t errors = index(entry.counter) - index(Counter::FecBlocksWith0Errors);
      labels.push_back({"errors", std::to_string(errors)});
    }
    visit({detail_name(entry.counter, for_switches), Type::Counter, kDetailHelp,
           double(entry.total) / (entry.counter == Counter::RcvBits ? 8 : 1), std::move(labels)});
  }
}

std::vector<Series> other_series(const LiveState& state, const Selection& selection,
                                 const std::string& database) {
  std::vector<Series> series;
  if (selection.has(Group::Health)) series = health_series(state, database);
  for (const bool for_switches : {true, false}) {
    if (selection.has(Group::Details) && selection.has_kind(for_switches)) {
      visit_details(state, for_switches, Group::Details,
                    [&](const Series& one) { series.push_back(one); });
    }
  }
  return series;
}

}  // namespace perfmgr::metrics
