#pragma once

#include <string>
#include <utility>

#include "storage/block_reader.h"
#include "storage/port_directory.h"

namespace perfmgr::storage {

// Samples one by one, for a caller that pulls them, as SQLite does.
class SampleCursor {
 public:
  struct NamedPort {
    PortId id;
    PortKey key;
    std::string node_guid;
    std::string node;
    std::string host;
    std::string name;
  };

  explicit SampleCursor(Database& database);

  // Can be called again and again.
  void start(const std::function<bool(const NamedPort&)>& wanted, Period period,
             CounterSet counters);
  void advance();

  bool done() const { return next_ >= samples_.size(); }
  const NamedPort& port() const { return ports_[samples_[next_].cell]; }
  const Sample& sample() const { return samples_[next_].sample; }
  // The same for one sample whichever ports were chosen.
  int64_t identity() const { return samples_[next_].identity; }
  // What has been skipped since the last call.
  std::set<std::string> take_damage() { return std::exchange(watch_.damage, {}); }

 private:
  struct Row {
    uint32_t cell;
    int64_t identity;
    Sample sample;
  };

  void refill();

  Database& database_;
  Watch watch_;
  BlockReader blocks_;
  std::vector<NamedPort> ports_;
  PortChoice choice_;
  Period period_;
  CounterSet counters_;
  std::vector<Segment> segments_;
  size_t step_ = 0;  // through each block of each segment
  std::vector<Row> samples_;
  size_t next_ = 0;
};

}  // namespace perfmgr::storage
