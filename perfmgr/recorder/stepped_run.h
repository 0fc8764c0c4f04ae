#pragma once

#include "discovery/topology_source.h"
#include "perfmgr/recorder/recorder.h"
#include "perfmgr/sweep/driver.h"

namespace perfmgr::recorder {

// The daemon's work on one thread, a sweep at a time, so that on a simulated fabric and a virtual
// clock it gives the same result every time. Destroying it without close() is like a crash.
class SteppedRun {
 public:
  // The sweep takes its mode and interval from `settings`.
  SteppedRun(discovery::TopologySource& source, mad::MadTransport& transport, Clock& clock,
             const Settings& settings, const sweep::Settings& sweep = {});

  // Waits for the next sweep, and runs it without recording it.
  sweep::Result sweep();
  // Runs and records sweeps. Returns the last.
  sweep::Result record(size_t sweeps = 1);
  // Records every sweep that starts before that time.
  void record_until(Time time);
  // Records a last sweep, which waits for every port, as `--sweeps` does.
  sweep::Result record_last();

  // A full scan, which the next sweep takes in.
  void rescan();
  void close() { recorder_.close(clock_.wall()); }

  Recorder& recorder() { return recorder_; }
  storage::Store& store() { return recorder_.store(); }

 private:
  discovery::TopologySource& source_;
  Clock& clock_;
  Recorder recorder_;
  std::unique_ptr<sweep::Sweeper> sweeper_;
  sweep::Driver driver_;
};

}  // namespace perfmgr::recorder
