#pragma once

#include "fabric/cable.h"
#include "fabric/load.h"
#include "perfmgr/history/question.h"
#include "perfmgr/history/selection.h"
#include "storage/query.h"

namespace perfmgr::history {

// A time in which a port's link kept one rate. It starts where the one before it ends.
struct RateSpan {
  Time until;
  LinkRate rate;
  std::optional<storage::LoadSum> load = {};  // if it is stored
};

// The ports that a question is about, as they were at the end of its period.
class Scope {
 public:
  // Only the selected nodes are loaded. Throws UsageError if the selectors name no port.
  Scope(Source& source, const Question& question);
  // The whole fabric, in the period of these names.
  Scope(Source& source, PeriodNames names);
  // Ports that are already chosen, in the period of their names.
  Scope(Source& source, Selected selected, const Question& question);

  Source& source() const { return source_; }
  const PeriodNames& names() const { return names_; }
  bool has_selectors() const { return has_selectors_; }

  // A node's ports are together, by number. A position is an index of this.
  const std::vector<PortKey>& keys() const { return keys_; }
  size_t size() const { return keys_.size(); }
  const Node& node(size_t position) const { return *places_[position].node; }
  const Port& port(size_t position) const { return *places_[position].port; }

  std::optional<size_t> find(PortKey key) const;
  CableEnd end(size_t position) const { return {&node(position), &port(position)}; }
  // The other end of the port's cable, if that is in the scope and not superseded.
  std::optional<size_t> far_end(size_t position) const;
  // Ports whose history leads up to this one's: those of the same name and number on a node that
  // was replaced, or that left the host. Nearly always empty.
  std::span<const uint32_t> predecessors(size_t position) const;
  bool superseded(size_t position) const { return places_[position].superseded; }
  // The last node that had the name of this port's.
  Guid heir(size_t position) const;
  // The time for which the port counts; see PeriodNames::tenure.
  const Periods& tenure(size_t position) const;

  const Topology& topology() const { return *topology_; }

  // Empty if the link kept its rate throughout the period. Otherwise they cover all of time.
  std::span<const RateSpan> rates(size_t position) const;
  LinkScale scale(size_t position, LinkRate rate) const;

 private:
  struct Place {
    const Node* node;
    const Port* port;
    bool superseded = false;
  };

  void load_topology(std::span<const naming::Selection> selections, Period period);
  void find_heirs(Period period);
  void add(const Node& node, const std::function<bool(PortKey)>& wanted);
  void load_rates() const;

  Source& source_;
  PeriodNames names_;
  bool has_selectors_;
  std::unique_ptr<const Topology> topology_;
  std::vector<PortKey> keys_;
  std::vector<Place> places_;
  std::vector<uint32_t> first_positions_;  // for each of the topology's nodes
  // By position, or empty if no rate changed. They are read on first use.
  mutable std::optional<std::vector<std::vector<RateSpan>>> rates_;
  std::unordered_map<Guid, Guid> heirs_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> predecessors_;
};

// One end of a cable.
struct End {
  PortKey port;
  std::optional<PortKey> far_end;
  LinkRate rate;
  bool up;
  Periods tenure;
};

// The scope's ports, each followed by its far end if the scope lacks that and they are wanted.
std::vector<End> ends_of(const Scope& scope, bool far_ends);

}  // namespace perfmgr::history
