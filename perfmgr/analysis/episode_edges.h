#pragma once

#include "perfmgr/analysis/episode.h"

namespace perfmgr::storage {
class Reader;
}

namespace perfmgr::analysis {

// When an episode that was found in frames of this step began and ended, by the samples of its
// worst victim or its root. It lies within `bounds`. None if the samples do not show it.
std::optional<Period> exact_period(storage::Reader& reader, const LinkGraph& graph,
                                   const Episode& episode, Milliseconds step, Period bounds);

}  // namespace perfmgr::analysis
