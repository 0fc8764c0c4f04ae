#include <fmt/ranges.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "naming/host_list.h"
#include "naming/map_check.h"
#include "naming/selector.h"
#include "perfmgr/reports/cell_text.h"
#include "tools/perfmgr-map/commands.h"
#include "tools/perfmgr-map/sources.h"

namespace perfmgr::map_tool {
namespace {

using reports::Audience;
using reports::Cell;
using reports::Report;
using reports::Table;

// With no fabric to go by, the map's entries are all that is known.
Fabric fabric_of(const naming::SwitchMap& map) {
  Fabric fabric;
  for (const auto& [guid, name] : map.names) {
    fabric.topology.set_node({.guid = guid});
    fabric.names[guid].mapped = name;
  }
  return fabric;
}

// Switches first, by name. A node that was replaced is there in its successor.
std::vector<const Node*> nodes_to_list(const Fabric& fabric, const Arguments& arguments) {
  std::vector<const Node*> nodes;
  if (arguments.has("selector")) {
    const std::string selector = fmt::to_string(fmt::join(arguments.all("selector"), "\n"));
    for (const auto& found : naming::select(selector, list_nodes(fabric.topology), fabric.names)) {
      const Node* node = fabric.topology.node(found.node);
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    }
  } else {
    for (const Node& node : fabric.topology.nodes()) {
      if (!fabric.names.at(node.guid).replaced_by) nodes.push_back(&node);
    }
  }
  std::ranges::stable_sort(nodes, [&](const Node* a, const Node* b) {
    if (a->is_switch() != b->is_switch()) return a->is_switch();
    return naming::natural_less(fabric.names.at(a->guid).text(), fabric.names.at(b->guid).text());
  });
  return nodes;
}

reports::Row list_row(const Node& node, const NodeName& name, const naming::SwitchMap* map) {
  const bool from_predecessor = map && !name.mapped.empty() && !map->names.contains(node.guid);
  return {node.guid,
          name.text(),
          to_string(from_predecessor ? NameSource::Inherited : name.source()),
          to_string(node.type),
          node.present,
          text_cell(name.host),
          text_cell(name.automatic),
          printable(node.description)};
}

std::vector<naming::MapProblem> all_findings(const std::string& path,
                                             std::span<const naming::MapLine> lines,
                                             const std::optional<Fabric>& fabric) {
  auto findings = naming::check_lines(lines);
  const auto append = [&](const auto& more) {
    findings.insert(findings.end(), more.begin(), more.end());
  };
  if (fabric) append(naming::check_against(lines, fabric->topology, fabric->names));
  append(naming::check_encoding(path, lines));
  std::ranges::stable_sort(findings, {},
                           [](const auto& each) { return each.line.value_or(SIZE_MAX); });
  return findings;
}

}  // namespace

Report list(const Arguments& arguments) {
  const std::string path = map_to_read(arguments);
  const auto read = path.empty() ? std::nullopt : std::optional(naming::read_switch_map(path));
  const naming::SwitchMap* map = read ? &*read : nullptr;
  auto loaded = load_fabric(arguments, map);
  if (!loaded && !map) refuse_without_fabric();
  const Fabric fabric = loaded ? std::move(*loaded) : fabric_of(*map);

  Table table{"nodes",
              {{"node_guid"},
               {"name"},
               {"source"},
               {"type"},
               {"present"},
               {.key = "host", .audience = Audience::Programs},
               {.key = "automatic_name", .audience = Audience::Programs},
               {"description"}}};
  table.when_empty = "The map has no names.";
  constexpr size_t kKnownFromMap = 3;
  for (const Node* node : nodes_to_list(fabric, arguments)) {
    auto& row = table.rows.emplace_back(list_row(*node, fabric.names.at(node->guid), map));
    if (!loaded) std::fill(row.begin() + kKnownFromMap, row.end(), Cell());
  }
  Report report;
  report.tables.push_back(std::move(table));
  if (map) report.notes = map->problems;
  if (!loaded) report.notes.push_back("Without --db or --topology, this is the map alone.");
  return report;
}

Report check(const Arguments& arguments) {
  const std::string path = map_to_read(arguments);
  const auto lines =
      naming::parse_map_lines(path.empty() ? "" : read_text_file(path, naming::kLargestMapFile));
  const naming::SwitchMap map = naming::collect_names(lines, path);
  const auto fabric = load_fabric(arguments, &map);
  if (!fabric && path.empty()) refuse_without_fabric();

  Table table{"findings", {{"severity"}, {"kind"}, {"line"}, {"node_guid"}, {"name"}, {"message"}}};
  size_t faults = 0;
  for (const naming::MapProblem& finding : all_findings(path, lines, fabric)) {
    faults += finding.is_fault();
    const Cell severity = finding.is_fault() ? Cell("fault").with(reports::Tone::Bad)
                                             : Cell("warning").with(reports::Tone::Warning);
    table.rows.push_back({severity, to_string(finding.kind), finding.line, finding.node,
                          text_cell(finding.name), finding.message});
  }
  Report report;
  report.summary =
      fmt::format("{}: {}, {}, {}", path.empty() ? "No map" : printable(path),
                  reports::count_of(map.names.size(), "name"), reports::count_of(faults, "fault"),
                  reports::count_of(table.rows.size() - faults, "warning"));
  if (table.rows.empty()) table.audience = Audience::Programs;
  report.tables.push_back(std::move(table));
  if (!fabric)
    report.notes.push_back("Give --db or --topology to check it against the fabric too.");
  report.exit_code = faults > 0;
  return report;
}

}  // namespace perfmgr::map_tool
