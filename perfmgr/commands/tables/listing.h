#pragma once

#include "fabric/host.h"
#include "perfmgr/history/source.h"
#include "perfmgr/reports/cell_text.h"

// What the listings of several commands say alike.
namespace perfmgr::commands {

// Unknown if it is empty.
inline reports::Cell text_cell(std::string_view text) {
  return text.empty() ? reports::Cell() : reports::Cell(text);
}

// Unknown unless the node is in a host.
inline reports::Cell host_cell(NodeType type, const NodeName* name, Guid node) {
  return in_host(type) ? reports::Cell(host_of(name, node)) : reports::Cell();
}

// Adds a note if --limit leaves some out.
inline void note_if_cut(history::Source& source, size_t limit, size_t count,
                        std::string_view noun) {
  if (count <= limit) return;
  source.note(fmt::format("These are the first {} of {}. --limit 0 lists all.", limit,
                          reports::count_of(count, noun)));
}

}  // namespace perfmgr::commands
