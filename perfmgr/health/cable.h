#pragma once

#include <optional>
#include <span>
#include <unordered_set>

#include "fabric/incident.h"
#include "fabric/topology.h"

namespace perfmgr::health {

// What an incident is filed under, and what selectors and silences are matched against.
struct Subject {
  PortKey key;  // a cable's switch end, or the lower of two; a switch as port 0
  std::optional<PortKey> other;

  // A rule about the whole fabric or the monitor is its own subject, under a GUID that none has.
  static Subject of(Rule rule) { return {{Guid{}, static_cast<uint8_t>(rule)}}; }
  static Subject of(const Incident& incident) {
    return incident.subject ? Subject{*incident.subject, incident.other} : of(incident.rule());
  }

  bool operator==(const Subject&) const = default;
};

struct CableEnd {
  const Node* node = nullptr;
  const Port* port = nullptr;

  PortKey key() const { return {node->guid, port->number}; }
};

// Points into a topology.
struct Cable {
  CableEnd near;                // the end that it is filed under
  std::optional<CableEnd> far;  // none if that end is unknown, or now leads elsewhere

  Subject subject() const;
  bool up() const { return near.port->up(); }
  bool between_switches() const { return far && far->node->is_switch(); }
};

// The same cable from either end. None if the topology lacks the port.
std::optional<Cable> cable_at(const Topology& topology, PortKey port);

// Ports, and whole nodes as port 0.
class Targets {
 public:
  Targets() = default;
  explicit Targets(std::span<const PortKey> targets) : set_(targets.begin(), targets.end()) {}

  void add(PortKey target) { set_.insert(target); }
  bool covers(PortKey port) const { return set_.contains(port) || set_.contains({port.node, 0}); }
  bool covers(const Subject& subject) const {
    return covers(subject.key) || (subject.other && covers(*subject.other));
  }

 private:
  std::unordered_set<PortKey> set_;
};

}  // namespace perfmgr::health
