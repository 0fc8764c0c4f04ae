#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "storage/codec/block.h"
#include "storage/database.h"

namespace perfmgr::storage {

// Every recorded port with its names, for looking ports up many times over, as a join does.
class PortCatalogue {
 public:
  enum Label { kGuid, kNodeName, kHost, kLabels };

  struct Node {
    std::array<std::string, kLabels> labels;  // the host's is empty if there is none
    std::vector<PortId> ports;
  };
  struct Port {
    const Node* node = nullptr;  // null for a number that is not in use
    uint8_t number = 0;

    std::string name() const { return node->labels[kNodeName] + ':' + std::to_string(number); }
  };

  explicit PortCatalogue(Database& database);
  PortCatalogue(const PortCatalogue&) = delete;

  // By number.
  std::span<const Port> ports() const { return ports_; }
  std::vector<PortId> find(Label label, std::string_view text);

 private:
  std::unordered_map<Guid, Node> nodes_;
  std::vector<Port> ports_;
  // Each is filled when first needed.
  std::array<std::unordered_multimap<std::string_view, const Node*>, kLabels> indexes_;
};

}  // namespace perfmgr::storage
