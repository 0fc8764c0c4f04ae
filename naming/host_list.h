#pragma once

#include <string>
#include <string_view>
#include <vector>

// Slurm's notation for many hosts: "node[001-064,100],rack[1-2]n[01-18]".
namespace perfmgr::naming {

// More than a subnet has addresses for.
constexpr size_t kMostHosts = 100'000;

// In the order written. Commas and white space separate the items. Throws UsageError if the list is
// malformed or has more than kMostHosts.
std::vector<std::string> expand_host_list(std::string_view list);

// As expand_host_list, for a single item, in which spaces are ordinary characters.
std::vector<std::string> expand_ranges(std::string_view item);

// The non-empty, trimmed items between any of the separators, which do not count inside brackets.
std::vector<std::string_view> split_list(std::string_view list, std::string_view separators);

// A list that expands to these hosts, sorted and without repeats.
std::string compress_host_list(std::vector<std::string> hosts);

// The order that people expect: "node9" before "node10".
bool natural_less(std::string_view a, std::string_view b);

}  // namespace perfmgr::naming
