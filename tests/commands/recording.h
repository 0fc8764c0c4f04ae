#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "perfmgr/commands/catalogue.h"
#include "storage/store.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::test {

inline constexpr Guid kLeaf{0xf000000000000001}, kNode1{0x11}, kNode2{0x12};
inline constexpr LinkRate kHdr{4, Speed::HDR};          // 25 GB/s
inline constexpr uint64_t kFullWords = 62'500'000'000;  // in a sweep, at that rate
inline constexpr uint64_t kFullTicks = 31'250'000'000;
inline const Time kStart(std::chrono::hours(500'000));

using Given = std::vector<std::pair<std::string, std::string>>;

// A real store of the switch `leaf` with `node1` and `node2` on ports 1 and 2, swept every 10 s.
class Recording {
 public:
  explicit Recording(RunInfo run = {}, storage::Retention retention = {});

  // Each port that is up gets an exact, idle sample, which `change` may alter. One that it leaves
  // without a duration is dropped.
  void sweep(size_t times = 1, const std::function<void(Sample&)>& change = {});
  // As a daemon that is given other settings. Sweeps stay 10 s apart.
  void reconfigure(RunInfo run) { store_.reconfigure(run, {}); }
  void add_host(Guid guid, const std::string& description, uint8_t leaf_port);
  // The switch with another GUID, and all of the cables but that in `left_out`.
  void replace_leaf(Guid guid, uint8_t left_out = 0);
  void set_link(uint8_t leaf_port, LinkRate rate, PortState state = PortState::Active);

  std::string text(const commands::Command& command, const Given& given = {},
                   reports::Format format = reports::Format::Table);
  nlohmann::json json(const commands::Command& command, const Given& given = {});
  // So many seconds after the start, as an option's value.
  static std::string at(int seconds);

  ScratchFolder folder;
  commands::Environment environment;
  Topology topology;
  std::vector<DetailSample> details;       // for the next sweep
  std::vector<SlowReading> slow_readings;  // the same
  std::vector<Event> events;               // the same
  Time now = kStart;

 private:
  storage::Store store_;
  std::set<PortKey> seen_;
};

}  // namespace perfmgr::test
