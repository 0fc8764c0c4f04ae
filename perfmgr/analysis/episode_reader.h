#pragma once

#include "perfmgr/analysis/episode_finder.h"
#include "perfmgr/analysis/frame_reader.h"

namespace perfmgr::analysis {

struct ExaminedEpisode {
  Episode episode;
  // None if it could not be read again by itself, and is as the whole period showed it.
  std::optional<RoutingMode> routing;
};

struct WorstEpisodes {
  std::vector<ExaminedEpisode> worst;  // the worst first
  size_t count = 0;
  size_t kept = 0;  // how many a larger limit could give
};

// What a period shows of an episode depends on the period: its steps are as long as the whole
// allows, and it may cut the episode short. So this reads the worst episodes again, each in a
// window, in steps and under routes that depend on that episode alone. Their periods and seconds
// are then of the part that was asked about, and their lists of ports are of the whole episode.
// `found` must come from these frames, which must have been read.
WorstEpisodes examine_worst(history::Source& source, FrameReader& frames, Episodes found,
                            size_t limit);

}  // namespace perfmgr::analysis
