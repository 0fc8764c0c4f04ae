#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "fabric/cable.h"
#include "fabric/incident.h"

namespace perfmgr::health {

// What an incident is filed under, and what selectors and silences are matched against.
struct Subject {
  PortKey key;  // the end that owns a cable, or a switch as port 0
  std::optional<PortKey> other;

  // A rule about the whole fabric or the monitor is its own subject, under a GUID that no node has.
  static Subject of(Rule rule) { return {{Guid{}, stored_number(rule)}}; }
  static Subject of(const Cable& cable) {
    return {cable.near.key(), cable.far ? std::optional(cable.far->key()) : std::nullopt};
  }
  static Subject of(const Incident& incident) {
    return incident.subject ? Subject{*incident.subject, incident.other} : of(incident.rule());
  }

  bool operator==(const Subject&) const = default;
};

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

// Subjects that have changed since they were stored, longest waiting first. When errors grow on
// every port at once, each commit takes a bounded share of them.
class ChangedKeys {
 public:
  void add(PortKey key) {
    if (members_.insert(key).second) order_.push_back(key);
  }

  std::vector<PortKey> take(size_t most) {
    std::vector<PortKey> taken;
    for (; !order_.empty() && taken.size() < most; order_.pop_front()) {
      taken.push_back(order_.front());
      members_.erase(order_.front());
    }
    return taken;
  }

 private:
  std::deque<PortKey> order_;
  std::unordered_set<PortKey> members_;
};

}  // namespace perfmgr::health
