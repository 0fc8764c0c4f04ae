#include "naming/map_check.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "base/text.h"
#include "naming/description.h"
#include "naming/host_list.h"

namespace perfmgr::naming {
namespace {

// No map, and no description of its own, says where it is.
bool is_unnamed_switch(const Node& node, const Names& names) {
  return node.present && node.is_switch() && names.at(node.guid).mapped.empty() &&
         !is_name_from_description(node, names.at(node.guid).automatic);
}

// With no history to show the old cables, an entry for a node that is not there goes to the switch
// that has come by the same name, or else to the only unnamed switch if it is the only such entry.
std::vector<ProposedMove> infer_moves(const SwitchMap& map, const Topology& topology,
                                      const Names& names) {
  const auto owners = port_guid_owners(topology);
  std::unordered_map<std::string, Guid> missing;
  for (const auto& [node, name] : map.names) {
    if (!topology.node(node) && !owners.contains(node)) missing.emplace(lower_case(name), node);
  }
  std::vector<ProposedMove> moves;
  std::vector<Guid> unnamed;
  for (const Node& node : topology.nodes()) {
    if (!node.present || !node.is_switch() || map.names.contains(node.guid)) continue;
    if (const auto entry = missing.extract(lower_case(names.at(node.guid).text()))) {
      moves.push_back({entry.mapped(), node.guid, map.names.at(entry.mapped()), false});
    } else if (is_unnamed_switch(node, names)) {
      unnamed.push_back(node.guid);
    }
  }
  if (missing.size() == 1 && unnamed.size() == 1) {
    const Guid former = missing.begin()->second;
    moves.push_back({former, unnamed[0], map.names.at(former), false});
  }
  return moves;
}

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

void check_entries(std::span<const MapLine> lines, const Topology& topology, const Names& names,
                   std::span<const ProposedMove> moves, std::vector<MapProblem>& findings) {
  const auto owners = port_guid_owners(topology);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].name.empty()) continue;
    const Guid guid = *lines[i].guid;
    const Node* node = topology.node(guid);
    if (node && node->present) continue;
    const auto report = [&](MapProblemKind kind, std::string message) {
      findings.push_back({kind, i + 1, guid, lines[i].name, std::move(message)});
    };
    if (const auto proposed = std::ranges::find(moves, guid, &ProposedMove::former);
        proposed != moves.end()) {
      report(MapProblemKind::Replaced, describe(*proposed));
    } else if (const auto owner = owners.find(guid); owner != owners.end()) {
      report(MapProblemKind::PortGuid,
             fmt::format("this is a port GUID or system GUID of {}; write its node GUID, {}",
                         name_of(names, owner->second), to_string(owner->second)));
    } else if (node && !node->is_switch() && !names.at(guid).replaced_by) {
      report(MapProblemKind::Down, "it is not in the fabric now; its host may be down");
    } else {
      report(MapProblemKind::NotInFabric,
             "it is not in the fabric; if that is for good: perfmgr-map remove " + to_string(guid));
    }
  }
}

}  // namespace

std::string_view to_string(MapProblemKind kind) {
  constexpr std::array kNames{"syntax",    "duplicate_guid", "duplicate_name",
                              "port_guid", "not_in_fabric",  "replaced",
                              "unnamed",   "down",           "encoding"};
  return kNames.at(static_cast<size_t>(kind));
}

std::vector<ProposedMove> find_moves(const SwitchMap& map, const Topology& topology,
                                     const Names& names) {
  std::vector<ProposedMove> moves = infer_moves(map, topology, names);
  for (const auto& [former, name] : map.names) {
    const auto known = names.find(former);
    const auto successor = known == names.end() ? std::nullopt : known->second.replaced_by;
    if (successor && !map.names.contains(*successor)) moves.push_back({former, *successor, name});
  }
  std::ranges::sort(moves, {}, &ProposedMove::former);
  return moves;
}

std::string describe(const ProposedMove& proposed) {
  return fmt::format("{0} {1} {2}; to give it the name: perfmgr-map set --move {0} {3}",
                     to_string(proposed.node),
                     proposed.certain ? "has the cables of" : "may have replaced",
                     to_string(proposed.former), shell_quoted(proposed.name));
}

std::unordered_map<Guid, Guid> port_guid_owners(const Topology& topology) {
  std::unordered_map<Guid, Guid> owners;
  for (const Node& node : topology.nodes()) {
    owners.emplace(node.system_guid, node.guid);
    for (const Port& port : node.ports) owners[port.guid] = node.guid;
  }
  std::erase_if(owners, [&](const auto& entry) {
    return entry.first == Guid{} || topology.node(entry.first);
  });
  return owners;
}

std::vector<MapProblem> check_lines(std::span<const MapLine> lines) {
  std::vector<MapProblem> findings;
  std::unordered_map<Guid, size_t> guid_lines;
  std::unordered_map<std::string, size_t> name_lines;
  for (size_t number = 1; number <= lines.size(); ++number) {
    const MapLine& line = lines[number - 1];
    const auto report = [&](MapProblemKind kind, std::string message) {
      findings.push_back({kind, number, line.guid, line.name, std::move(message)});
    };
    if (!line.fault.empty()) report(MapProblemKind::Syntax, line.fault);
    if (line.name.empty()) continue;
    if (const size_t first = guid_lines.emplace(*line.guid, number).first->second;
        first != number) {
      report(MapProblemKind::DuplicateGuid,
             fmt::format("line {} has this GUID too, and only that one counts", first));
    } else if (const size_t same = name_lines.emplace(lower_case(line.name), number).first->second;
               same != number) {
      report(MapProblemKind::DuplicateName, fmt::format("line {} has this name too", same));
    }
  }
  return findings;
}

std::vector<MapProblem> check_encoding(const std::string& path, std::span<const MapLine> lines) {
  std::array<char, 1024> block{};
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const ssize_t got = pread(file.get(), block.data(), block.size(), 0);
  const std::string_view start(block.data(), std::max<ssize_t>(got, 0));
  const auto is_unquoted = [](const MapLine& line) {
    return !line.name.empty() && line.text.find_first_of("\"#") == line.text.npos;
  };
  std::string_view effect;
  if (start.starts_with("\xEF\xBB\xBF") || start.starts_with("\xFF\xFE") ||
      start.starts_with("\xFE\xFF")) {
    effect = "reject a file that starts with a byte-order mark";
  } else if (start.find('\r') != start.npos && std::ranges::any_of(lines, is_unquoted)) {
    effect = "take a carriage return for part of an unquoted name";
  } else {
    return {};
  }
  return {{.kind = MapProblemKind::Encoding,
           .message = fmt::format("ibnetdiscover and OpenSM {}; any edit by perfmgr-map mends it",
                                  effect)}};
}

std::vector<MapProblem> check_against(std::span<const MapLine> lines, const Topology& topology,
                                      const Names& names) {
  const std::vector<ProposedMove> moves = find_moves(collect_names(lines, ""), topology, names);
  std::vector<MapProblem> findings;
  check_entries(lines, topology, names, moves, findings);
  const auto entries = std::ssize(findings);
  for (const Node& node : topology.nodes()) {
    if (!is_unnamed_switch(node, names) ||
        std::ranges::count(moves, node.guid, &ProposedMove::node))
      continue;
    findings.push_back({MapProblemKind::Unnamed, std::nullopt, node.guid,
                        names.at(node.guid).text(),
                        "the switch has only an automatic name; use perfmgr-map set or generate"});
  }
  std::ranges::sort(findings.begin() + entries, findings.end(), natural_less, &MapProblem::name);
  return findings;
}

}  // namespace perfmgr::naming
