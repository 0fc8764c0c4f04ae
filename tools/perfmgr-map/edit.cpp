#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "naming/description.h"
#include "naming/host_list.h"
#include "naming/map_check.h"
#include "naming/map_editor.h"
#include "naming/selector.h"
#include "tools/perfmgr-map/commands.h"
#include "tools/perfmgr-map/sources.h"

namespace perfmgr::map_tool {
namespace {

using reports::Report;

// What every edit starts from, and the record of what it changed.
struct Edit {
  explicit Edit(const Arguments& arguments)
      : arguments(arguments),
        path(map_to_edit(arguments)),
        editor(path),
        before(editor.map()),
        dry_run(arguments.has("dry-run")) {}

  void record(Guid node, std::string name) {
    const auto former = before.names.find(node);
    changes.rows.push_back({node, text_cell(std::move(name)),
                            text_cell(former == before.names.end() ? "" : former->second)});
  }

  void save() {
    const std::string folder = std::filesystem::path(path).parent_path();
    // The daemon's user must be able to read it, whatever the umask.
    if (path == naming::kUsualMapPath && mkdir(folder.c_str(), 0755) == 0)
      chmod(folder.c_str(), 0755);
    editor.save();
    if (std::string lag = why_daemon_lags(arguments, path); !lag.empty())
      notes.push_back(std::move(lag));
  }

  Report finish() {
    const bool changed = !changes.rows.empty();
    if (changed && !dry_run) save();
    Report report{.notes = editor.map().problems};
    report.summary = fmt::format("{} {}.",
                                 !changed  ? "Nothing to change in"
                                 : dry_run ? "Would change"
                                           : "Changed",
                                 printable(path));
    report.notes.insert(report.notes.end(), notes.begin(), notes.end());
    if (!changed) changes.audience = reports::Audience::Programs;
    report.tables.push_back(std::move(changes));
    return report;
  }

  const Arguments& arguments;
  std::string path;
  naming::MapEditor editor;
  naming::SwitchMap before;
  bool dry_run;
  reports::Table changes{"changes", {{"node_guid"}, {"name"}, {"former_name"}}};
  std::vector<std::string> notes;
};

std::vector<Guid> entries_called(std::string_view name, const naming::SwitchMap& map) {
  std::vector<Guid> nodes;
  for (const auto& [node, text] : map.names) {
    if (lower_case(text) == lower_case(name)) nodes.push_back(node);
  }
  std::ranges::sort(nodes);
  return nodes;
}

Guid find_node(const std::string& word, const Edit& edit, const std::optional<Fabric>& fabric) {
  if (const auto guid = parse_guid(trim(word))) return *guid;
  std::vector<Guid> nodes;
  if (fabric) {
    for (const auto& found : naming::select(word, list_nodes(fabric->topology), fabric->names)) {
      nodes.push_back(found.node);
    }
  } else {
    nodes = entries_called(word, edit.before);
  }
  if (nodes.empty()) {
    throw UsageError("'{}' is not a GUID such as 0x0002c90300a1b2c0, nor a name in {}.", word,
                     edit.path);
  }
  if (nodes.size() > 1) {
    throw UsageError("'{}' stands for {} nodes. Give the GUID of one.", word, nodes.size());
  }
  return nodes[0];
}

void check_is_node_guid(Guid guid, const Fabric& fabric, Edit& edit) {
  if (fabric.topology.node(guid)) return;
  const auto owners = naming::port_guid_owners(fabric.topology);
  if (const auto owner = owners.find(guid); owner != owners.end()) {
    throw UsageError("{} is a port GUID or system GUID of {}. Give its node GUID, {}.",
                     to_string(guid), name_of(fabric.names, owner->second),
                     to_string(owner->second));
  }
  edit.notes.push_back(fmt::format("{} is not in the fabric.", to_string(guid)));
}

void note_displaced(Guid node, const std::string& name, const Fabric& fabric, Edit& edit) {
  for (const auto& [other, known] : fabric.names) {
    if (other == node || !known.mapped.empty() || lower_case(known.automatic) != lower_case(name))
      continue;
    edit.notes.push_back(fmt::format(
        "This displaces {}, whose automatic name is '{}'. 'perfmgr-map list' shows its new one.",
        to_string(other), known.automatic));
  }
}

bool is_proposed(Guid former, Guid node, const Edit& edit, const std::optional<Fabric>& fabric) {
  return fabric &&
         std::ranges::any_of(naming::find_moves(edit.before, fabric->topology, fabric->names),
                             [&](const auto& proposed) {
                               return proposed.former == former && proposed.node == node;
                             });
}

// The nodes that generate may add, by name.
std::vector<std::pair<std::string, Guid>> unmapped(const Fabric& fabric, const Edit& edit,
                                                   bool all) {
  std::vector<std::pair<std::string, Guid>> entries;
  for (const Node& node : fabric.topology.nodes()) {
    if (!node.present || edit.before.names.contains(node.guid) || !(all || node.is_switch()))
      continue;
    entries.emplace_back(fabric.names.at(node.guid).text(), node.guid);
  }
  std::ranges::sort(entries, naming::natural_less,
                    [](const auto& entry) { return std::string_view(entry.first); });
  return entries;
}

}  // namespace

Report set(const Arguments& arguments) {
  Edit edit(arguments);
  const auto fabric = load_fabric(arguments, &edit.before);
  const Guid node = find_node(*arguments.get("guid"), edit, fabric);
  const std::string name = *arguments.get("name");
  if (naming::reads_as_address(name)) {
    throw UsageError("'{}' would be taken for an address. The GUID comes first, then the name.",
                     name);
  }
  if (fabric) {
    check_is_node_guid(node, *fabric, edit);
    note_displaced(node, name, *fabric, edit);
  }

  for (const Guid holder : entries_called(name, edit.before)) {
    if (holder == node) continue;
    if (!arguments.has("move") && !is_proposed(holder, node, edit, fabric)) {
      throw UsageError("{} is called '{}' already. Choose another name, or take it with --move.",
                       to_string(holder), name);
    }
    edit.editor.replace(holder, node, name);
    edit.record(holder, "");
  }
  edit.editor.set(node, name);
  edit.record(node, name);
  return edit.finish();
}

Report remove(const Arguments& arguments) {
  Edit edit(arguments);
  const Guid node = find_node(*arguments.get("guid"), edit, std::nullopt);
  if (!edit.editor.remove(node))
    throw Error("{} is not in {}. 'perfmgr-map list' shows where its name comes from.",
                to_string(node), edit.path);
  edit.record(node, "");
  return edit.finish();
}

Report generate(const Arguments& arguments) {
  Edit edit(arguments);
  const auto fabric = load_fabric(arguments, &edit.before);
  if (!fabric) refuse_without_fabric();
  const auto moves = naming::find_moves(edit.before, fabric->topology, fabric->names);
  for (const naming::ProposedMove& proposed : moves) edit.notes.push_back(describe(proposed));

  std::unordered_set<std::string> taken;
  for (const auto& [node, name] : edit.before.names) taken.insert(lower_case(name));
  for (const auto& [name, node] : unmapped(*fabric, edit, arguments.has("all"))) {
    try {
      if (taken.contains(lower_case(name))) throw UsageError("another entry has that name.");
      edit.editor.add(node, name);
      edit.record(node, name);
    } catch (const UsageError& error) {
      edit.notes.push_back(
          fmt::format("Left out {} ({}): {}", to_string(node), name, error.what()));
    }
  }
  return edit.finish();
}

}  // namespace perfmgr::map_tool
