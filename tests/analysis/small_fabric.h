#pragma once

#include <functional>
#include <map>
#include <set>

#include "fabric/routes.h"
#include "perfmgr/analysis/episode_finder.h"
#include "perfmgr/analysis/verdict.h"

namespace perfmgr::analysis::test {

// Four leaves with four hosts each, under two spines, all 4xHDR. Hosts are numbered from 0, and
// host n is on leaf n / 4.
PortKey from_host(int host);
PortKey to_host(int host);
PortKey uplink(int leaf, int spine);
PortKey downlink(int spine, int leaf);
Topology small_topology();
// Host n has LID 0x100 + n, and is reached by spine n % 2.
Routing small_routing();

// Ten seconds of counters, written down by hand. Rates are parts of a 4xHDR link.
struct Picture {
  std::map<PortKey, double> sent;
  std::map<PortKey, double> stalls;
  std::map<PortKey, uint64_t> errors;
  Counter error_counter = Counter::RcvErrors;
  std::set<PortKey> errors_stuck;
  bool gap = false;

  void flow(int from, int to, double rate, int spine = 0);
  void stall(std::initializer_list<PortKey> ports, double part);
};

using Film = std::function<void(int frame, Picture&)>;

struct SmallFabric {
  Topology topology = small_topology();
  bool adapters_stuck = true;
  bool traffic_stuck = false;
  bool with_tables = false;  // for episodes()
  std::function<bool(PortKey)> recorded = [](PortKey) { return true; };

  void narrow(PortKey port, uint8_t lanes = 1);
  Frame frame(const LinkGraph& graph, int number, const Film& film) const;
  std::vector<Episode> episodes(int frames, const Film& film) const;
  Judgement judge_job(const std::vector<int>& hosts, int frames, const Film& film) const;
  PortKey port(LinkId link) const { return LinkGraph(topology)[link].port; }
  std::vector<PortKey> ports(const Victims& victims) const;
};

Time frame_start(int number);

}  // namespace perfmgr::analysis::test
