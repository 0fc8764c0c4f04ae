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

struct Impact {
  Episode episode;
  Effect effect{};
  std::optional<Dip> dip;         // in the job's throughput
  bool dip_is_local = false;      // it is that of the ports that were held up, not of the whole job
  bool fed_from_outside = false;  // the job received much more than it sent
  bool own_cable = false;         // the root is the cable of one of the job's adapters
};

std::string_view to_string(Effect effect);

// Weighs each episode against what the job did. The gravest comes first, and those that have
// nothing to do with the job are left out.
std::vector<Impact> assess(const LinkGraph& graph, const JobTraffic& traffic,
                           std::vector<Episode> episodes);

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
  std::vector<Impact> impacts;  // the one that decides comes first
};

// `running` is how much of the job's time was looked for in the recording, and `lost_link` whether
// one of its own links went down.
Judgement judge(const LinkGraph& graph, const JobTraffic& traffic, std::vector<Episode> episodes,
                Milliseconds running, bool lost_link);

}  // namespace perfmgr::analysis
