#pragma once

#include "perfmgr/analysis/finding.h"

namespace perfmgr::analysis {

enum class Outcome : uint8_t {
  // The fabric was the cause.
  Root,
  OwnLinkDown,
  // It was not.
  SelfCongested,
  SlowHost,
  Unhindered,
  Idle,
  // The data cannot tell.
  Ambiguous,
  TooFewSamples,
  TrafficUnseen,
  MostlyUnrecorded,
  StallsUnseen,
};

enum class Verdict : uint8_t { Fabric, SelfCongestion, SlowHost, NotFabric, CannotTell };

Verdict verdict_of(Outcome outcome);
std::string_view to_string(Verdict verdict);  // "not_fabric"

struct Judgement {
  Outcome outcome{};
  std::vector<Finding> findings;  // the one that decides comes first
};

// `running` is how much of the job's time was looked for in the recording, and `lost_link` whether
// one of its own links went down.
Judgement judge(const LinkGraph& graph, const JobTraffic& traffic, std::vector<Episode> episodes,
                Milliseconds running, bool lost_link);

}  // namespace perfmgr::analysis
