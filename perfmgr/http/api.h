#pragma once

#include "perfmgr/http/answer.h"

namespace perfmgr::http {

inline constexpr std::string_view kApiPath = "/api/v1";

struct Recording {
  std::string database;
  std::string node_name_map;  // laid over the stored names; empty for none
  bool job_owners = false;    // as in Settings
};

// Answers /api/v1/COMMAND with that command's report, and /api/v1 with the list of them.
void answer_query(const Recording& recording, const Request& request, Answer& answer);

// Whether a request under /api/v1 is for a Command that is `quick`.
bool is_quick_query(const Request& request);

// {"error": message}
std::string error_as_json(std::string_view message);

}  // namespace perfmgr::http
