#pragma once

#include "fabric/stall.h"
#include "perfmgr/commands/context.h"

namespace perfmgr::commands {

// What turns a port's counts into utilisation and stalled time.
struct Scale {
  double bytes_per_second = 0;  // in one direction; 0 if unknown
  StallScale stall;
};

Scale scale_of(const Node& node, const Port& port);

// The ports that a question is about, as they were at the end of its period.
class Scope {
 public:
  // No selectors mean the whole fabric. Only the selected nodes are loaded.
  Scope(Context& context, std::span<const std::string> selectors, Period period);
  // By the arguments `selector` and `type`.
  Scope(Context& context, Period period);

  // A node's ports are together, by number. A position is an index of this.
  const std::vector<PortKey>& keys() const { return keys_; }
  size_t size() const { return keys_.size(); }
  const Node& node(size_t position) const { return *places_[position].node; }
  const Port& port(size_t position) const { return *places_[position].port; }

  std::optional<size_t> find(PortKey key) const;
  const Topology& topology() const { return *topology_; }

  // By the link's rate at that time in the period.
  Scale scale(size_t position, Time time) const;
  // When, within the period, the link took another rate. Nearly always empty.
  std::vector<Time> rate_changes(size_t position) const;

 private:
  struct Place {
    const Node* node;
    const Port* port;
  };
  struct EarlierRate {
    Time until;
    LinkRate rate;
  };

  Scope(Context& context, std::span<const std::string> selectors, Period period,
        std::string_view type);
  void add(const Node& node, std::optional<uint8_t> only_port);
  void load_earlier_rates(Context& context, Period period);

  std::unique_ptr<const Topology> topology_;
  std::vector<PortKey> keys_;
  std::vector<Place> places_;
  std::vector<uint32_t> first_positions_;  // for each of the topology's nodes
  std::unordered_map<PortKey, std::vector<EarlierRate>> earlier_rates_;
};

// --type, which keeps the ports of one type of node.
Option type_option();

}  // namespace perfmgr::commands
