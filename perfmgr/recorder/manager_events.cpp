#include "perfmgr/recorder/manager_events.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfmgr::recorder {
namespace {

using enum ManagerState;

const SubnetManager* find(const SubnetManagers& managers, PortKey port) {
  const auto found = std::ranges::find(managers, port, &SubnetManager::port);
  return found == managers.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Event> manager_changes(const SubnetManagers& before, const SubnetManagers& after,
                                   Time time) {
  std::vector<Event> events;
  std::optional<PortKey> old_master;
  for (const SubnetManager& old : before) {
    const SubnetManager* now = find(after, old.port);
    if ((old.state == Master || old.state == Silent) && !(now && now->state == Master)) {
      old_master = old.port;
    }
    if (!old.answers() || (now && now->state != Silent)) continue;
    events.push_back(
        {time,
         EventKind::ManagerChanged,
         old.port,
         {},
         fmt::format("the subnet manager no longer answers; it was {}", to_string(old.state))});
  }
  for (const SubnetManager& now : after) {
    const SubnetManager* old = find(before, now.port);
    const bool same_state = old && old->state == now.state;
    if (!now.answers() || (same_state && old->priority == now.priority)) continue;
    const bool took_over = now.state == Master && !same_state && old_master;
    events.push_back({time, EventKind::ManagerChanged, now.port,
                      took_over ? old_master : std::nullopt,
                      fmt::format("the subnet manager {} {}, with priority {}",
                                  took_over ? "has taken over as" : "is now", to_string(now.state),
                                  now.priority)});
  }
  return events;
}

}  // namespace perfmgr::recorder
