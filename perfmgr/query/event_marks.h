#pragma once

#include "fabric/event.h"
#include "perfmgr/commands/groups.h"

namespace perfmgr::query {

// Hands out the events of one group of ports after another, as their rows go by.
class EventMarks {
 public:
  EventMarks(commands::Context& context, const commands::Groups& groups,
             const commands::Scope& scope, Period period, Milliseconds step);

  void start(std::span<const uint32_t> positions);
  // Each kind once, in the order that it first happened.
  reports::Words take_before(Time time);

 private:
  commands::Context& context_;
  const commands::Scope& scope_;
  std::vector<Event> all_;
  std::vector<const Event*> of_recorder_;
  std::unordered_map<Guid, std::vector<const Event*>> by_node_;
  std::vector<const Event*> waiting_;  // the latest first
};

}  // namespace perfmgr::query
