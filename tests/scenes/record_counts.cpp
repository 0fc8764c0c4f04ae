// Records counts that come from elsewhere as the daemon would, on a virtual clock. They are read
// as JSON from standard input; scoring.py has the fields.
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "fabric/load.h"
#include "perfmgr/cli/command_line.h"
#include "perfmgr/recorder/stepped_run.h"
#include "perfmgr/sim/fabric.h"
#include "perfmgr/sim/topologies.h"
#include "storage/reader.h"
#include "storage/tables/forwarding_table.h"

namespace perfmgr {
namespace {

using nlohmann::json;

constexpr uint64_t kPacketBytes = 4096;

void count_step(const json& step, const std::vector<PortKey>& ports, Topology& topology,
                sim::Fabric& fabric) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const Node& node = *topology.node(ports[i].node);
    Port port = *topology.port(ports[i]);
    port.rate = fabric.rate(ports[i]);
    const uint64_t bytes = step["bytes"][i];
    const double stalled = step["stalled_seconds"][i];
    fabric.add(ports[i], Counter::XmitBytes, bytes / kBytesPerWord);
    fabric.add(*port.far_end, Counter::RcvBytes, bytes / kBytesPerWord);
    fabric.add(ports[i], Counter::XmitPackets, bytes / kPacketBytes);
    fabric.add(*port.far_end, Counter::RcvPackets, bytes / kPacketBytes);
    fabric.add(ports[i], Counter::XmitWait, uint64_t(stalled / stall_scale(node, port).seconds));
  }
  for (const json& errors : step["errors"]) {
    fabric.add(ports[errors[0].get<size_t>()], Counter::RcvErrors, errors[1]);
  }
}

void store_tables(const std::string& path, const json& tables, Time time) {
  storage::Database database(path, storage::Access::Write);
  for (const json& table : tables) {
    storage::write_forwarding(database, Guid(table["guid"].get<uint64_t>()), time,
                              {table["ports"].get<std::vector<uint8_t>>()});
  }
}

int record(const Invocation& invocation) {
  log::set_level(log::Level::Error);
  const std::string path = *invocation.arguments.get("db");
  const json input = json::parse(std::cin);
  std::vector<PortKey> ports;
  for (const json& port : input["ports"]) {
    ports.push_back({Guid(port[0].get<uint64_t>()), port[1].get<uint8_t>()});
  }
  const Time start(std::chrono::seconds(input["start"].get<int64_t>()));
  VirtualClock clock(start);
  sim::Settings settings;
  settings.traffic.workload = sim::Workload::Idle;
  settings.wear.stuck_adapter_wait = input["stuck_adapter_wait"];
  if (!settings.wear.stuck_adapter_wait) settings.hardware = sim::Hardware::Modern;
  sim::Fabric fabric(sim::load_topology(input["topology"]), clock, settings);
  {
    // The simulated switches' own tables moved none of the packets.
    recorder::SteppedRun run(fabric, fabric, clock, {.database = path, .run = {.simulated = true}},
                             {.routes = false});
    run.record();
    Topology topology = storage::Reader(path).topology(clock.wall());
    for (const json& step : input["steps"]) {
      for (const json& change : step["lanes"]) {
        const PortKey port = ports[change[0].get<size_t>()];
        fabric.set_rate(port, {change[1].get<uint8_t>(), fabric.rate(port).speed});
        run.rescan();
      }
      count_step(step, ports, topology, fabric);
      run.record();
    }
    run.close();
  }
  store_tables(path, input["tables"], start);
  return 0;
}

}  // namespace
}  // namespace perfmgr

int main(int argc, char** argv) {
  const perfmgr::ProgramSpec program{
      .name = "record_counts",
      .summary = "Records the counts on standard input, a sweep for each step",
      .options = {{.name = "db", .value_name = "FILE", .help = "To create", .required = true}}};
  return perfmgr::run_program(program, argc, argv, perfmgr::record);
}
