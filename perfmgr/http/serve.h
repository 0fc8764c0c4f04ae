#pragma once

#include "perfmgr/cli/command_line.h"

// `perfmgr-query serve`: the page and the API for a database, with no daemon.
namespace perfmgr::http {

CommandSpec serve_command();

// Returns the exit code after SIGINT or SIGTERM. The process must have no other thread yet.
int serve(const Arguments& arguments, const std::string& database,
          const std::string& node_name_map);

}  // namespace perfmgr::http
