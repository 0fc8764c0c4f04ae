#pragma once

#include <infiniband/mad.h>

#include <optional>
#include <vector>

#include "perfmgr/sim/fabric.h"
#include "perfmgr/sim/topologies.h"

namespace perfmgr::sim {

using namespace std::chrono_literals;

inline constexpr Time kStart{1'700'000'000s};
inline constexpr Milliseconds kTimeout{200};

inline Settings silent(Hardware hardware = Hardware::Modern) {
  return {.hardware = hardware, .traffic = {.workload = Workload::Silent}};
}

// Read through libibmad's field tables, which share nothing with the simulator.
struct Reply : mad::Incoming {
  uint64_t header(MAD_FIELDS field) { return mad_get_field(mad.data(), 0, field); }
  uint64_t status() { return header(IB_DRSMP_STATUS_F); }
  uint64_t field(MAD_FIELDS field) { return mad_get_field(mad.data(), IB_PC_DATA_OFFS, field); }
  uint64_t field64(MAD_FIELDS field) { return mad_get_field64(mad.data(), IB_PC_DATA_OFFS, field); }
};

// A fat tree of radix 8 unless another topology is given, and the means to ask it by hand.
struct Bench {
  explicit Bench(const Settings& settings = silent(), Topology layout = fat_tree(8, 4))
      : topology(std::move(layout)), fabric(topology, clock, settings) {}

  Topology topology;
  VirtualClock clock{kStart};
  Fabric fabric;
  std::vector<Host> hosts = find_hosts(topology);
  uint64_t transactions = 0;

  PortKey host(size_t number) const { return hosts.at(number).rails.front(); }
  PortKey far_end(PortKey port) const { return *topology.port(port)->far_end; }
  Lid lid(PortKey port) const { return topology.port(port)->lid; }
  void wait(Milliseconds time) {
    clock.sleep_until(clock.now() + time);
    fabric.catch_up();
  }

  mad::Mad request(unsigned mad_class, unsigned attribute, unsigned modifier = 0) {
    mad::Mad mad{};
    mad_set_field(mad.data(), 0, IB_MAD_BASEVER_F, 1);
    mad_set_field(mad.data(), 0, IB_MAD_CLASSVER_F, 1);
    mad_set_field(mad.data(), 0, IB_MAD_MGMTCLASS_F, mad_class);
    mad_set_field(mad.data(), 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
    mad_set_field(mad.data(), 0, IB_MAD_ATTRID_F, attribute);
    mad_set_field(mad.data(), 0, IB_MAD_ATTRMOD_F, modifier);
    mad_set_field64(mad.data(), 0, IB_MAD_TRID_F, ++transactions);
    return mad;
  }
  mad::Mad counter_request(PortKey port, unsigned attribute = IB_GSI_PORT_COUNTERS) {
    mad::Mad mad = request(IB_PERFORMANCE_CLASS, attribute);
    mad_set_field(mad.data(), IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, port.number);
    return mad;
  }
  std::optional<Reply> receive() {
    Reply reply;
    if (fabric.receive(reply, clock.now() + 2s) != Fabric::Outcome::Received) return {};
    return reply;
  }
  Reply ask(const mad::Mad& mad, const mad::Address& to) {
    fabric.send(mad, to, kTimeout);
    return receive().value();
  }
  Reply get(PortKey port, unsigned attribute = IB_GSI_PORT_COUNTERS) {
    return ask(counter_request(port, attribute), {lid(port)});
  }
  Reply smp(PortKey port, unsigned attribute, unsigned modifier = 0) {
    return ask(request(IB_SMI_CLASS, attribute, modifier), {.lid = lid(port), .qp = 0});
  }
  Reply directed(const std::vector<uint8_t>& exits, unsigned attribute = IB_ATTR_NODE_INFO) {
    mad::Mad mad = request(IB_SMI_DIRECT_CLASS, attribute);
    std::array<uint8_t, 64> path{};
    std::copy(exits.begin(), exits.end(), path.begin() + 1);
    mad_set_field(mad.data(), 0, IB_DRSMP_HOPCNT_F, exits.size());
    mad_set_array(mad.data(), 0, IB_DRSMP_PATH_F, path.data());
    return ask(mad, {.lid = Lid{0xFFFF}, .qp = 0});
  }
};

}  // namespace perfmgr::sim
