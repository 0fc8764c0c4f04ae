#pragma once

#include <map>
#include <set>

#include "perfmgr/health/store/monitor.h"
#include "storage/store.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::health {

using namespace std::chrono_literals;

Settings settings_from(const std::string& yaml);

// A healthy 4xHDR fat tree of 32 hosts, a real store and a monitor. Tests write the sweeps by hand.
class Bench {
 public:
  explicit Bench(const std::string& yaml = "", RunInfo run = {.mode = Mode::Health});

  // The switch end of host n's cable. Hosts 0 to 3 share a leaf, and host 0 is the local port.
  PortKey host_link(size_t n) const;
  // The leaf's end of one of the four cables up from host n's leaf.
  PortKey uplink(size_t n, uint8_t which = 0) const;
  PortKey far(PortKey port) const { return *fabric.port(port)->far_end; }
  std::string name(PortKey port) const { return name_of(*names_, port); }

  // These show in the next sweep.
  void grow(PortKey port, Counter counter, uint64_t count) { grown_[port][counter] += count; }
  void clear(PortKey port, Counter counter) { cleared_[port].add(counter); }
  void set_link(PortKey port, bool up);
  void set_rate(PortKey port, LinkRate rate);
  void set_power(Guid node, bool on);
  // Gives the cables of a node that is off to a spare, which is off too.
  Guid replace(Guid node);

  void sweep(Milliseconds after = 10s);
  void sweeps(Milliseconds duration, Milliseconds every = 1min);
  // Makes commits fail, before or after the rules have run. What has grown stays to be read.
  enum class Refusal { Never, AtOnce, AtTheEnd };
  void refuse(Refusal when);
  void restart();

  std::vector<Incident> open();
  // Requires exactly one.
  Incident only();
  std::vector<Incident> closed();
  // What has been queued since the last call, such as "opened critical".
  std::vector<std::string> notices();

  Silence silence(PortKey target, Milliseconds length);
  // Returns how many incidents it closed.
  size_t accept(PortKey target);

  std::string path() const { return folder_.path("history.db"); }
  storage::Database& database() { return store_->database(); }
  Monitor& monitor() { return *monitor_; }

  Time now = std::chrono::sys_days(std::chrono::days(20'000));
  Topology fabric;           // as a scan would see it
  SweepRecord extra;         // its stats, details and silent nodes go into every sweep
  std::set<PortKey> unread;  // as if excluded

 private:
  SweepRecord next_record(Milliseconds after);
  void read_port(PortKey port, SweepRecord& record);

  test::ScratchFolder folder_;
  Settings settings_;
  RunInfo run_;
  std::unique_ptr<storage::Store> store_;
  std::unique_ptr<Monitor> monitor_;
  std::shared_ptr<const Names> names_;
  std::shared_ptr<const Topology> latest_;
  bool refusing_ = false;
  std::map<PortKey, Counts> grown_;
  std::map<PortKey, CounterSet> cleared_;
};

}  // namespace perfmgr::health
