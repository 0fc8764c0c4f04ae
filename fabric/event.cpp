#include "fabric/event.h"

#include <algorithm>
#include <array>

namespace perfmgr {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"link_up",
                                                         "link_down",
                                                         "recabled",
                                                         "rate_changed",
                                                         "lid_changed",
                                                         "description_changed",
                                                         "node_appeared",
                                                         "node_gone",
                                                         "replaced",
                                                         "cable_replaced",
                                                         "cable_moved",
                                                         "rebooted",
                                                         "silent",
                                                         "answering",
                                                         "manager_changed",
                                                         "rerouted",
                                                         "cleared",
                                                         "saturated",
                                                         "over_line_rate",
                                                         "started",
                                                         "stopped",
                                                         "local_port_down",
                                                         "local_port_up",
                                                         "clock_stepped",
                                                         "recording_resumed",
                                                         "history_trimmed",
                                                         "damaged_chunk"});
static_assert(kNames.size() == static_cast<size_t>(EventKind::DamagedChunk) + 1);

}  // namespace

std::string_view to_string(EventKind kind) { return kNames.at(static_cast<size_t>(kind)); }

std::optional<EventKind> find_event_kind(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return {};
  return static_cast<EventKind>(found - kNames.begin());
}

}  // namespace perfmgr
