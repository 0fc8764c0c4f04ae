#include "storage/sql/port_catalogue.h"

#include "storage/tables/names_table.h"
#include "storage/tables/state_table.h"

namespace perfmgr::storage {

PortCatalogue::PortCatalogue(Database& database) : ports_(read_state(database, state::kPortCount)) {
  const Names names = read_names(database);
  nodes_.reserve(names.size());
  for (Statement rows = database.query("SELECT node_guid, port, id FROM ports"); rows.step();) {
    const PortKey key = rows.port(0);
    const auto id = PortId(rows.integer(2));
    Node& node = nodes_[key.node];
    if (node.ports.empty()) {
      const auto name = names.find(key.node);
      node.labels = {to_string(key.node), name_of(names, key.node),
                     name == names.end() ? "" : name->second.host};
    }
    node.ports.push_back(id);
    ports_.at(id) = {&node, key.number};
  }
}

std::vector<PortId> PortCatalogue::find(Label label, std::string_view text) {
  auto& index = indexes_[label];
  if (index.empty()) {
    for (const auto& [guid, node] : nodes_) index.emplace(node.labels[label], &node);
  }
  std::vector<PortId> found;
  for (auto [next, end] = index.equal_range(text); next != end; ++next) {
    found.insert(found.end(), next->second->ports.begin(), next->second->ports.end());
  }
  return found;
}

}  // namespace perfmgr::storage
