#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fabric/load.h"

namespace perfmgr::analysis {

using LinkId = uint32_t;
using NodeId = uint32_t;

// Up is away from the hosts.
enum class Heading : uint8_t { Up, Across, Down };

// One direction of a cable, named after the port that transmits on it.
struct Link {
  PortKey port;
  NodeId from = 0;
  NodeId to = 0;
  LinkId reverse = 0;
  Heading heading = Heading::Across;
  bool from_host = false;  // anything but a switch
  bool to_host = false;
  bool from_adapter = false;  // and so not from a router or an aggregation node
  bool up = true;
  Lid lid{};  // of its port, with 2^lmc in all
  uint8_t lmc = 0;
  LinkRate rate;
  LinkRate expected;    // what it should run at, or the best that it has been seen to run at
  float capacity = 0;   // bytes a second; 0 if unknown
  float shortfall = 0;  // the part of the expected capacity that is missing
  LinkScale scale;
};

// A node's outgoing links, whose numbers are consecutive.
struct LinkRange {
  struct Iterator {
    LinkId id;
    LinkId operator*() const { return id; }
    void operator++() { ++id; }
    bool operator==(const Iterator&) const = default;
  };
  LinkId first = 0;
  LinkId past = 0;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {past}; }
};

// A topology as flat arrays, for code that walks all of it many times.
class LinkGraph {
 public:
  explicit LinkGraph(const Topology& topology);

  size_t size() const { return links_.size(); }
  size_t node_count() const { return first_link_.size() - 1; }
  const Link& operator[](LinkId id) const { return links_[id]; }
  LinkRange all() const { return {0, LinkId(links_.size())}; }
  LinkRange leaving(NodeId node) const { return {first_link_[node], first_link_[node + 1]}; }
  LinkRange leaving(Guid node) const;
  // Those nearest the hosts first.
  std::span<const NodeId> switches() const { return switches_; }
  std::optional<LinkId> find(PortKey port) const;
  PortKey far_end(LinkId id) const { return links_[links_[id].reverse].port; }

  // For another moment.
  void set_up(LinkId id, bool up) { links_[id].up = up; }
  void set_rate(LinkId id, const Node& node, const Port& port);

 private:
  std::vector<Link> links_;
  std::vector<LinkId> first_link_;
  std::vector<NodeId> switches_;
  std::unordered_map<Guid, NodeId> nodes_;
};

// The part of a fabric that is looked at step by step.
struct Subgraph {
  std::vector<LinkId> cables;    // each by one of its two links
  std::vector<PortKey> ends;     // both of each cable, side by side
  std::vector<LinkId> links;     // both of each cable, in order
  std::vector<NodeId> switches;  // all of whose cables are here; those nearest the hosts first

  explicit Subgraph(const LinkGraph& graph);
  // `chosen` is by LinkId, and the same for both links of a cable.
  Subgraph(const LinkGraph& graph, const std::vector<bool>& chosen);
};

}  // namespace perfmgr::analysis
