#pragma once

#include <set>
#include <unordered_map>

#include "perfmgr/metrics/port_families.h"
#include "perfmgr/remote_write/write_request.h"

namespace perfmgr::remote_write {

// Makes requests of one window of time after another. It remembers which series it has sent, and
// marks each as stale when it ends: a receiver would otherwise go on showing a stuck counter as a
// flat line, and a re-cabled port with two far ends.
class Encoder {
 public:
  using Send = std::function<void(WriteRequest)>;

  Encoder(const metrics::Selection& selection, metrics::Labels common_labels, Send send);

  // Takes the ports' series of this state as sent already, by an earlier run.
  void resume(const metrics::LiveState& state);

  void begin_window(const metrics::LiveState& state, Time last_moment);
  // `view` is in the window's state. With no readings, the port's counters are unknown.
  void add_port(const metrics::PortView& view, std::span<const metrics::PortTotals> readings);
  // Replaces those given before.
  void add_others(std::span<const metrics::Series> others);
  // For series that are too many to remember. They end with no mark, as the receiver times them
  // out.
  void add_unmarked(const metrics::Series& series);
  void end_window();

 private:
  struct Family : metrics::PortFamily {
    std::string encoded_name;
  };
  struct Fabric {
    std::shared_ptr<const Topology> topology;
    std::shared_ptr<const Names> names;

    bool operator==(const Fabric&) const = default;
  };
  struct LastSent {
    CounterSet known;
    CounterSet stuck;
    uint64_t window = 0;
  };

  std::string labels_of(const Family& family, const metrics::PortView& view) const;
  std::string identity_of(const metrics::Series& series) const;
  void end_series(const Family& family, const metrics::PortView& view, Time time);
  void add(std::string_view name, std::string_view labels, std::span<const Point> points);

  std::vector<Family> families_;
  metrics::Labels common_labels_;
  Send send_;
  WriteRequest request_;
  std::vector<Point> points_;

  uint64_t window_ = 0;
  Time last_moment_;
  Fabric fabric_;
  Fabric fabric_before_;
  std::unordered_map<PortKey, LastSent> ports_;
  std::set<std::string> others_;  // their encoded names and labels
};

}  // namespace perfmgr::remote_write
