#pragma once

#include "perfmgr/analysis/wording.h"
#include "perfmgr/commands/input.h"
#include "perfmgr/reports/report.h"

// Puts Slurm's jobs to the hosts in an episode. Where Slurm is absent these change nothing, and
// where it fails or is slow they only add a note.
namespace perfmgr::commands {

// An adapter's part in an episode.
struct Party {
  Guid node{};
  std::string host;
  float weight = 0;  // beside the others of its list

  static Party at(const analysis::Wording& wording, analysis::LinkId from_adapter, float weight);
};

struct Parties {
  Period period;
  std::vector<Party> behind;  // they loaded the root
  // It took data too slowly. If it ran a job, that job alone is behind the episode.
  std::optional<Party> slow_host;
  std::vector<Party> hurt;

  bool has_culprits() const { return !behind.empty() || slow_host; }
  static Parties of(const analysis::Wording& wording, const analysis::Episode& episode);
};

// Adds the table `jobs`, and two lines for people to each row of the table `episodes`, to which the
// parties are parallel.
void name_jobs_in_episodes(Input& input, std::span<const Parties> episodes,
                           reports::Report& report);

// For a job that outside traffic slowed: adds the table `jobs` and a first paragraph.
void name_jobs_behind(Input& input, const Parties& culprits, const std::string& cluster,
                      reports::Report& report);

}  // namespace perfmgr::commands
