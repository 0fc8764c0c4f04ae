#pragma once

#include <unordered_map>

#include "fabric/sweep_record.h"

namespace perfmgr::sweep {

// The events about counters that were cleared or stuck. A tool that clears every port each minute
// must not fill the file with them, so they are rationed; the samples keep every flag.
class CounterEvents {
 public:
  void cleared(const Reading& reading, CounterSet counters);
  void saturated(const Reading& reading, CounterSet counters, Lid lid);

  // Moves what was noted since the last call to the record.
  void add_to(SweepRecord& record);
  // That record was stored, so its events count against their ports' rations.
  void committed();

 private:
  struct Ration {
    Time since;
    unsigned cleared = 0;
    unsigned saturated = 0;
  };

  bool allows(const Reading& reading, unsigned Ration::*used);

  std::unordered_map<PortKey, Ration> rations_;
  std::vector<Event> clears_, saturations_;
  size_t cleared_ports_ = 0;
  std::vector<std::pair<PortKey, unsigned Ration::*>> uncharged_;
};

}  // namespace perfmgr::sweep
