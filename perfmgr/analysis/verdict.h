#pragma once

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/job_cost.h"
#include "perfmgr/analysis/job_traffic.h"
#include "perfmgr/analysis/job_waiting.h"
#include "perfmgr/analysis/timing.h"

namespace perfmgr::analysis {

// What an episode did to a job, the gravest first.
enum class Effect : uint8_t {
  Slowed,
  Own,       // the job's own traffic made it
  Possible,  // it reached the job's ports, but nothing shows whether it cost time
  Slight,    // it slowed the job, but such episodes together cost it very little
  Harmless,  // it reached them, and the job ran as before
  InReach,   // it was on links that the job can use, and did not reach its ports
};

struct Impact {
  Episode episode;
  Effect effect{};
  Blame blame{};
  std::optional<Dip> dip;  // in the job's throughput
  Estimate waited;         // seconds, on the job's worst link
  Estimate lost;           // seconds
  float share = 0;         // the job's likely part of the root's traffic
};

std::string_view to_string(Effect effect);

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
  SharedLink,   // it shared a busy link with others all along
  Unconnected,  // it was idle while the subnet manager was in trouble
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
  // The seconds that the fabric cost the job; unknown if it could have cost time unseen.
  Estimate lost;
  std::vector<Impact> impacts;        // the gravest first, which is the one that decides
  std::optional<LinkId> shared_link;  // for Outcome::SharedLink
};

// `running` is how much of the job's time was looked for in the recording, and `lost_link` whether
// one of its own links went down.
Judgement judge(const JobTraffic& traffic, const JobWaiting& waiting, std::vector<Episode> episodes,
                Milliseconds running, bool lost_link);

}  // namespace perfmgr::analysis
