#pragma once

#include <bitset>
#include <functional>
#include <string_view>

#include "fabric/routes.h"
#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

enum class RoutingMode : uint8_t {
  NoTables,  // most switches' forwarding tables are not known
  Static,    // traffic follows the tables
  Adaptive,  // links carried traffic that the tables do not put there
  Unclear,   // the counters fit either
};

std::string_view to_string(RoutingMode mode);  // "no_tables"
// A sentence for a report, on which paths were assumed.
std::string_view routing_note(RoutingMode mode);

// A host's port, named by the link that leaves it.
struct Endpoint {
  LinkId link = 0;
  float weight = 1;
};

struct LinkUsers {
  std::vector<LinkId> senders;
  std::vector<LinkId> receivers;
};

// The ways that traffic takes between hosts. In Static mode they are those of the forwarding
// tables. In the other modes, and at a switch whose table is not known, traffic is shared evenly
// among the links that lead nearer to the receiver. Work is by receiver, never by pair. One thread
// at a time may use it.
class Paths {
 public:
  struct Hop {
    LinkId link;  // between switches
    NodeId from;  // as the graph has them, which is too large to stay in the cache
    NodeId to;
    float share;  // of what its switch has for the receivers
  };
  // The ways from the senders' switches to some receivers, which are all at one switch.
  struct Ways {
    std::span<const Endpoint> receivers;
    float share;                // of their traffic: each LID of a port has its own routes
    std::span<const Hop> hops;  // each comes after all that lead to its switch
  };

  // Without tables. The graph must outlive it.
  explicit Paths(const LinkGraph& graph);
  // Static, or NoTables.
  Paths(const LinkGraph& graph, const Routing& routing);

  const LinkGraph& graph() const { return *graph_; }
  RoutingMode mode() const { return mode_; }
  // Has no effect without tables.
  void assume(RoutingMode mode);

  // The link by which a switch's table sends to the host's base LID, whatever the mode.
  std::optional<LinkId> next(NodeId node, LinkId host) const {
    return next_to(node, (*graph_)[host].lid);
  }

  // The ports by which a switch's table sends to these.
  std::bitset<256> ports_to(NodeId node, std::span<const Lid> lids) const;
  // The ports by which the tables pass on what comes over a link between switches. All of them,
  // unless the mode is Static and both tables are known.
  std::bitset<256> onward_ports(LinkId link) const;

  void walk(std::span<const Endpoint> senders, std::span<const Endpoint> receivers,
            const std::function<void(const Ways&)>& visit) const;
  // By LinkId, the sum of the products of the weights of the pairs that are routed over the link.
  // A port makes no pair with itself.
  std::vector<float> spread(std::span<const Endpoint> senders,
                            std::span<const Endpoint> receivers) const;
  // By LinkId, how many ordered pairs of these ports are routed over the link.
  std::vector<float> pairs(std::span<const LinkId> ports) const;
  // Those with a route over the link to or from one of the other list, in order of LinkId.
  LinkUsers users(LinkId link, std::span<const LinkId> senders,
                  std::span<const LinkId> receivers) const;

 private:
  struct Trunk {
    LinkId link;
    NodeId to;
  };
  class Walker;

  std::optional<LinkId> next_to(NodeId node, Lid lid) const;
  const std::vector<uint8_t>& distances_to(NodeId node) const;

  const LinkGraph* graph_;
  RoutingMode mode_ = RoutingMode::NoTables;
  std::vector<Lid> host_lids_;
  // These are by NodeId, and empty for hosts.
  std::vector<std::vector<Trunk>> trunks_;  // the links to other switches that are up
  std::vector<ForwardingTable> tables_;
  std::vector<std::vector<LinkId>> links_by_port_;
  mutable std::vector<std::vector<uint8_t>> distances_;  // in hops, once they are wanted
};

// Tells from the traffic in a frame whether it followed the tables. `paths` must be as constructed.
// The frame need not know the whole fabric.
RoutingMode detect_routing(const Paths& paths, const Frame& frame);

}  // namespace perfmgr::analysis
