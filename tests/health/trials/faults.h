#pragma once

#include <random>
#include <span>

#include "fabric/incident.h"
#include "perfmgr/sim/fabric.h"

namespace perfmgr::health::trials {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t between(uint64_t least, uint64_t most) { return least + engine_() % (most - least + 1); }
  Milliseconds between(Milliseconds least, Milliseconds most) {
    return Milliseconds(between(uint64_t(least.count()), uint64_t(most.count())));
  }
  double log_between(double least, double most) {
    return least * std::pow(most / least, double(engine_() >> 11) * 0x1p-53);
  }
  template <typename Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[engine_() % items.size()];
  }

 private:
  std::mt19937_64 engine_;
};

enum class Site { AnyPort, HostLink, SwitchLink, Switch };

struct Fault {
  std::string_view name;
  Site site;
  std::vector<Rule> rules;  // any of these describes it
  // How long it may take to be found. None for a gross fault, which may take two sweeps.
  std::optional<Milliseconds> patience;
  void (*plant)(sim::Fabric&, PortKey, LinkRate, Dice&);
};

std::span<const Fault> faults();

}  // namespace perfmgr::health::trials
