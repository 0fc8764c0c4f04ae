#pragma once

#include <string>
#include <string_view>

#include "fabric/topology.h"

// What a node's own description says. Whoever is root on a host chooses every byte of it.
namespace perfmgr::naming {

// The name that the node asks for; empty if its description is a factory default. It starts with a
// letter or digit, and holds nothing that a selector, map file, spreadsheet or shell acts on.
std::string described_name(const Node& node);

// As described_name, but it keeps the "/U1" that tells the first chip of a box from the others.
std::string described_chip_name(const Node& node);

// For "MF0;leaf1:Q3400_RA/U2", the part before "/U2", which the chips of a box or board share.
// Empty for a description of any other form.
std::string_view box_in(std::string_view description);

// Whether the name is one of those two, or the whole description in plain words.
bool is_name_from_description(const Node& node, std::string_view name);

// Whether the described name is a site's label that stands among a vendor's words or beside a GUID.
bool has_embedded_label(const Node& node);

// Whether a selector would take the name, alone or before a port, for a GUID or LID.
bool reads_as_address(std::string_view name);

// "node001" for the adapter "node001.example.org mlx5_0".
std::string_view host_in(std::string_view adapter_name);

std::string_view first_word(std::string_view text);

}  // namespace perfmgr::naming
