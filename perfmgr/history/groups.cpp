#include "perfmgr/history/groups.h"

#include <algorithm>
#include <map>

#include "fabric/host.h"
#include "fabric/tier.h"
#include "naming/host_list.h"

namespace perfmgr::history {
namespace {

using reports::for_programs;
using reports::Unit;

}  // namespace

template <typename Key>
void Groups::group_nodes(bool (*wanted)(NodeType), Key key) {
  std::map<decltype(key(0)), std::vector<uint32_t>> groups;
  for (size_t i = 0; i < scope_.size(); ++i) {
    if (wanted(scope_.node(i).type) && !scope_.superseded(i)) groups[key(i)].push_back(i);
  }
  for (const auto& group : groups) {
    members_.insert(members_.end(), group.second.begin(), group.second.end());
    end_group();
  }
}

Groups::Groups(const Scope& scope, Per per) : scope_(scope), per_(per) {
  if (per == Per::Link) {
    group_links();
  } else if (per == Per::Host) {
    group_nodes(in_host, [&](size_t i) { return host_of(i); });
  } else if (per == Per::Switch) {
    group_nodes([](NodeType type) { return type == NodeType::Switch; },
                [&](size_t i) { return scope.heir(i); });
  } else {
    for (size_t i = 0; i < scope.size(); ++i) {
      if (scope.superseded(i)) continue;
      members_.push_back(i);
      if (per == Per::Port) end_group();
    }
    if (per == Per::All && !members_.empty()) end_group();
  }
}

void Groups::group_links() {
  const Topology& topology = scope_.topology();
  const std::vector<unsigned> tier = tiers(topology);
  for (size_t i = 0; i < scope_.size(); ++i) {
    if (scope_.superseded(i)) continue;
    const std::optional<size_t> far = scope_.far_end(i);
    if (far && is_upper_end(topology, tier, scope_.end(*far), scope_.end(i))) continue;
    members_.push_back(i);
    if (far) members_.push_back(*far);
    end_group();
  }
}

std::string Groups::host_of(size_t position) const {
  const Guid adapter = scope_.keys()[position].node;
  return perfmgr::host_of(scope_.names().find(adapter), adapter);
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
