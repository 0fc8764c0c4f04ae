#pragma once

#include "fabric/event.h"
#include "perfmgr/history/groups.h"

namespace perfmgr::commands {

// Hands out the events of one group of ports after another, as their rows go by.
class EventMarks {
 public:
  EventMarks(const history::Groups& groups, const history::Question& question, Milliseconds step);

  void start(std::span<const uint32_t> positions);
  // Each kind once, in the order that it first happened.
  reports::Words take_before(Time time);

 private:
  const history::Scope& scope_;
  std::vector<Event> all_;
  std::vector<const Event*> of_recorder_;
  std::unordered_map<Guid, std::vector<const Event*>> by_node_;
  std::vector<const Event*> waiting_;  // the latest first
};

}  // namespace perfmgr::commands
