#pragma once

#include <random>
#include <span>

#include "fabric/incident.h"
#include "fabric/sweep_record.h"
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

struct Setup {
  std::string fabric = "fattree:8:4";
  Mode mode = Mode::Health;
  Milliseconds interval{10'000};
  uint64_t seed = 1;
  std::string database;          // empty for one that is thrown away
  double load = 4;               // of a quiet run; 4 congests a fabric heavily
  size_t rails = 1;              // above 1, the adapters of that many leaves in a row make up hosts
  Speed speed = Speed::Unknown;  // of every link; by default the fabric's own
  sim::Hardware hardware = sim::Hardware::Mixed;
};

enum class Site { AnyPort, HostLink, SwitchLink, Switch, LocalPort };

struct Fault {
  std::string_view name;
  Site site;
  std::vector<Rule> rules;  // any of these describes it
  // How long it may take to be found. None for a gross fault, which may take two sweeps.
  std::optional<Milliseconds> patience;
  void (*plant)(sim::Fabric&, PortKey, LinkRate, Dice&);
  void (*adapt)(Setup&) = nullptr;  // for a fault that needs a certain fabric, or takes days
};

std::span<const Fault> faults();

}  // namespace perfmgr::health::trials
