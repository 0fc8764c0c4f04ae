#pragma once

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/job_traffic.h"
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

struct Finding {
  Episode episode;
  Effect effect{};
  std::optional<Dip> dip;         // in the job's throughput
  bool dip_is_local = false;      // it is that of the ports that were held up, not of the whole job
  bool fed_from_outside = false;  // the job received much more than it sent
  bool own_cable = false;         // the root is the cable of one of the job's adapters
};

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
  MostlyUnrecorded,
  StallsUnseen,
};

enum class Verdict : uint8_t { Fabric, SelfCongestion, SlowHost, NotFabric, CannotTell };

Verdict verdict_of(Outcome outcome);
std::string_view to_string(Verdict verdict);  // "not_fabric"
std::string_view to_string(Effect effect);

struct Judgement {
  Outcome outcome{};
  std::vector<Finding> findings;  // the one that decides comes first
};

// `lost_link` is whether one of the job's own links went down while it ran.
Judgement judge(const LinkGraph& graph, const JobTraffic& traffic, std::vector<Episode> episodes,
                Period period, bool lost_link);

}  // namespace perfmgr::analysis
