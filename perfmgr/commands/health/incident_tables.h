#pragma once

#include "fabric/incident.h"
#include "fabric/names.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// For programs, `incidents` and their `findings`.
reports::Table incidents_table(std::span<const Incident> incidents, const Names& names, Time now);
reports::Table findings_table(std::span<const Incident> incidents, const Names& names);

// For people, a block of lines for each incident.
reports::Table incident_blocks(std::span<const Incident> incidents, const Names& names, Time now);

reports::Table silences_table(std::span<const Silence> silences);

// To a monitoring system, whatever follows a '|' on any line is performance data.
std::string without_pipes(std::string text);

}  // namespace perfmgr::commands
