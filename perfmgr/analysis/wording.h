#pragma once

#include <string>

#include "fabric/names.h"
#include "perfmgr/analysis/episode.h"
#include "perfmgr/reports/cell.h"

namespace perfmgr::analysis {

std::string percent(double fraction);
std::string byte_rate(double bytes_per_second);

// Episodes in words that can go into a ticket.
class Wording {
 public:
  Wording(const LinkGraph& graph, const Names& names) : graph_(graph), names_(names) {}

  const LinkGraph& graph() const { return graph_; }
  const Names& names() const { return names_; }

  // The port that the link leaves, and the one that it enters.
  reports::NamedPort near(LinkId id) const { return named(graph_[id].port); }
  reports::NamedPort far(LinkId id) const { return named(graph_.far_end(id)); }
  reports::NamedPort named(PortKey port) const { return {port, name_of(names_, port.node)}; }
  // "leaf07:12 -> spine02:3"
  std::string link(LinkId id) const;
  // For sending a person there: "the cable at leaf07:16 (label 1/8/2, rack R12) and spine02:3".
  std::string cable(LinkId id) const;
  // The machine that the link leaves, or else the name of its node.
  std::string host(LinkId id) const;
  // "node[001-008] and 12 more"
  std::string hosts(const Victims& adapters) const;

  // A clause: "more was sent to node012 than its link can carry".
  std::string cause(const Episode& episode) const;
  // Whole sentences.
  std::string evidence(const Episode& episode) const;
  std::string advice(const Episode& episode) const;

  std::string senders(const Episode& episode) const;
  std::string held_up(const Episode& episode) const;

 private:
  std::string plain_cause(const Episode& episode) const;
  std::string root_evidence(const Episode& episode) const;
  std::string tree_evidence(const Episode& episode) const;

  const LinkGraph& graph_;
  const Names& names_;
};

}  // namespace perfmgr::analysis
