#pragma once

#include <optional>
#include <vector>

#include "fabric/incident.h"

// The tables `incidents` and `findings`.
namespace perfmgr::storage {

class Database;

// In the order opened.
std::vector<Incident> open_incidents(Database& database);

// Those that have closed and overlap the period, newest first.
std::vector<Incident> past_incidents(Database& database, Period period, size_t limit);

std::optional<Incident> find_incident(Database& database, int64_t id);

// Adds the incident, or replaces the one with its id.
void save_incident(Database& database, const Incident& incident);

// Deletes those that closed before that time, with whatever was still to be sent about them.
void purge_incidents(Database& database, Time before);

}  // namespace perfmgr::storage
