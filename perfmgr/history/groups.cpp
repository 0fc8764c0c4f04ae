#include "perfmgr/history/groups.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "naming/host_list.h"

namespace perfmgr::history {
namespace {

using reports::for_programs;
using reports::Unit;

}  // namespace

template <typename Key>
void Groups::deal_nodes(NodeType type, Key key) {
  std::map<decltype(key(0)), std::vector<uint32_t>> groups;
  for (size_t i = 0; i < scope_.size(); ++i) {
    if (scope_.node(i).type == type && !scope_.superseded(i)) groups[key(i)].push_back(i);
  }
  for (const auto& group : groups) {
    members_.insert(members_.end(), group.second.begin(), group.second.end());
    end_group();
  }
}

Groups::Groups(const Scope& scope, Per per) : scope_(scope), per_(per) {
  if (per == Per::Link) {
    deal_links();
  } else if (per == Per::Host) {
    deal_nodes(NodeType::Adapter, [&](size_t i) { return host_of(i); });
  } else if (per == Per::Switch) {
    deal_nodes(NodeType::Switch, [&](size_t i) { return scope.heir(i); });
  } else {
    for (size_t i = 0; i < scope.size(); ++i) {
      if (scope.superseded(i)) continue;
      members_.push_back(i);
      if (per == Per::Port) end_group();
    }
    if (per == Per::All && !members_.empty()) end_group();
  }
}

void Groups::deal_links() {
  const std::vector<unsigned> tier = tiers(scope_.topology());
  const auto order = [&](size_t i) {
    const Node& node = scope_.node(i);
    return std::tuple(!node.is_switch(), ~tier[&node - scope_.topology().nodes().data()], i);
  };
  for (size_t i = 0; i < scope_.size(); ++i) {
    if (scope_.superseded(i)) continue;
    const std::optional<PortKey>& far_end = scope_.port(i).far_end;
    std::optional<size_t> far = far_end ? scope_.find(*far_end) : std::nullopt;
    // A port that is down remembers a far end which may have another cable by now.
    if (far && (scope_.port(*far).far_end != scope_.keys()[i] || scope_.superseded(*far)))
      far.reset();
    if (far && order(*far) < order(i)) continue;
    members_.push_back(i);
    if (far) members_.push_back(*far);
    end_group();
  }
}

std::string Groups::host_of(size_t position) const {
  const PortKey key = scope_.keys()[position];
  const NodeName* name = scope_.names().find(key.node);
  return name && !name->host.empty() ? name->host : scope_.names().named(key).name;
}

std::vector<size_t> Groups::by_name() const {
  if (size() == 1) return {0};
  std::vector<size_t> group_led_by(scope_.size(), SIZE_MAX), groups;
  for (size_t group = 0; group < size(); ++group) group_led_by[members(group)[0]] = group;
  for (const size_t position : positions_by_name(scope_)) {
    if (group_led_by[position] != SIZE_MAX) groups.push_back(group_led_by[position]);
  }
  return groups;
}

std::vector<reports::Column> Groups::columns() const {
  const reports::Column ports = for_programs("ports");
  if (per_ == Per::All) return {ports};
  if (per_ == Per::Host) return {{"name", Unit::None, "host"}, ports};
  if (per_ == Per::Switch) {
    return {for_programs("node_guid"), {"name", Unit::None, "switch"}, ports};
  }
  return {{"", Unit::Port}, {"far", Unit::Port, "far end"}};
}

reports::Row Groups::cells(size_t group) const {
  const size_t first = members(group)[0], count = members(group).size();
  const PortKey key = scope_.keys()[first];
  if (per_ == Per::All) return {count};
  if (per_ == Per::Host) return {host_of(first), count};
  if (per_ == Per::Switch) return {scope_.heir(first), scope_.names().named(key).name, count};
  return {scope_.names().named(key), scope_.names().named(scope_.port(first).far_end)};
}

std::vector<size_t> positions_by_name(const Scope& scope) {
  struct Run {
    std::string name;
    bool present;
    size_t first, end;
  };
  std::vector<Run> runs;
  for (size_t i = 0; i < scope.size(); ++i) {
    const Node& node = scope.node(i);
    if (i == 0 || &node != &scope.node(i - 1)) {
      runs.push_back({scope.names().named(scope.keys()[i]).name, node.present, i});
    }
    runs.back().end = i + 1;
  }
  std::ranges::stable_sort(runs, [](const Run& a, const Run& b) {
    return a.name == b.name ? a.present < b.present : naming::natural_less(a.name, b.name);
  });
  std::vector<size_t> positions;
  for (const Run& run : runs) {
    for (size_t i = run.first; i < run.end; ++i) {
      if (!scope.superseded(i)) positions.push_back(i);
    }
  }
  return positions;
}

}  // namespace perfmgr::history
