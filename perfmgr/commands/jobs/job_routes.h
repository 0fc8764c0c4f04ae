#pragma once

#include "perfmgr/analysis/frame_reader.h"
#include "perfmgr/analysis/job_traffic.h"
#include "perfmgr/commands/jobs/slurm_jobs.h"

namespace perfmgr::commands {

// Those of its adapters' ports that are cabled to a switch.
std::vector<analysis::JobPort> ports_of(const PlacedJob& job, const analysis::LinkGraph& graph);

// A time in which one set of routes may have been in use.
struct RouteSpan {
  Period period;
  Time tables;  // when to take the forwarding tables and the links' states
};

// They cover the reader's period in order, and overlap while the routes were changing. Changes that
// lie close together are taken as one, so that there are no more than about `most`.
std::vector<RouteSpan> route_spans(history::Source& source, const analysis::FrameReader& frames,
                                   size_t most);

}  // namespace perfmgr::commands
