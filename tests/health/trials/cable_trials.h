#pragma once

#include "perfmgr/recorder/stepped_run.h"
#include "tests/health/trials/faults.h"
#include "tests/support/scratch_folder.h"

// Trials of the rules on error rates and modules, through the simulator's wire bytes.
namespace perfmgr::health::trials {

// An idle fabric whose devices all have NVIDIA's registers, and the daemon's work on it.
class CableWorld {
 public:
  explicit CableWorld(const Setup& setup, bool real_spread = false);

  void pass(Milliseconds time);
  // As after a crash. With `from_cron`, each sweep from then on is a run of its own.
  void restart(bool from_cron = false);

  // Every port but those of the management node's link.
  std::vector<PortKey> ports() const;
  PortKey far(PortKey port) const { return *topology.port(port)->far_end; }
  // Closed and open, in the order opened.
  std::vector<Incident> incidents();
  std::string describe(const Incident& incident);
  std::string name(PortKey port) { return name_of(*store().names(), port); }
  storage::Store& store() { return run_->store(); }
  const std::string& database() const { return settings_.database; }

  VirtualClock clock{std::chrono::sys_days(std::chrono::days(20'000))};
  const Topology topology;
  sim::Fabric fabric;

 private:
  test::ScratchFolder folder_;
  recorder::Settings settings_;
  std::optional<recorder::SteppedRun> run_;
};

struct FailingCable {
  Milliseconds length;  // from the start of its decline to its first symbol error
  bool loses_light = false;
  std::optional<Milliseconds> warning;  // how long before that it was flagged; none if it was not
};

struct DeclineRun {
  std::vector<FailingCable> cables;
  std::vector<std::string> false_incidents;
};

// Cables decline for between an hour and `longest`, and the daemon crashes now and then.
DeclineRun run_declines(size_t cables, Milliseconds longest, const Setup& setup);

struct SpreadRun {
  size_t links = 0;
  size_t past_warning = 0;  // by the simulator's true rates
  size_t past_error = 0;
  size_t flagged = 0;
  size_t incidents = 0;
  size_t missed = 0;  // of those past the error level
  std::vector<std::string> false_incidents;
};

// A fabric with the spread of error rates and temperatures that real ones have.
SpreadRun run_spread(Milliseconds length, const Setup& setup);

// Writes a history of made-up readings, for timing queries. Those of the last hour are as dense as
// real ones. Earlier there are fewer, which leave the same rollups.
void write_long_history(Milliseconds length, const Setup& setup);

}  // namespace perfmgr::health::trials
