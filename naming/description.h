#pragma once

#include <string>
#include <string_view>

#include "fabric/topology.h"

// What a node's own description says. Whoever is root on a host chooses every byte of it.
namespace perfmgr::naming {

// The name that the node asks for; empty if its description is a factory default. It starts with a
// letter or digit, and holds nothing that a selector, map file, spreadsheet or shell acts on.
std::string described_name(const Node& node);

// Whether a selector would take the name, alone or before a port, for a GUID or LID.
bool reads_as_address(std::string_view name);

// "node001" for the adapter "node001.example.org mlx5_0".
std::string_view host_in(std::string_view adapter_name);

std::string_view first_word(std::string_view text);

}  // namespace perfmgr::naming
