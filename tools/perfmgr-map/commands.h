#pragma once

#include "perfmgr/cli/command_line.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::map_tool {

reports::Report list(const Arguments& arguments);
reports::Report check(const Arguments& arguments);

reports::Report set(const Arguments& arguments);
reports::Report remove(const Arguments& arguments);
reports::Report generate(const Arguments& arguments);

// Unknown if it is empty.
inline reports::Cell text_cell(std::string text) {
  return text.empty() ? reports::Cell() : reports::Cell(std::move(text));
}

}  // namespace perfmgr::map_tool
