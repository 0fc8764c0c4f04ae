#include <thread>

#include "tests/sim/bench.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::sim {
namespace {

using enum Counter;

TEST_CASE("a scan of a healthy fat tree is that fat tree") {
  Bench bench(silent(), load_topology("fattree:8:8"));
  CHECK(bench.hosts.size() == 128);
  CHECK(bench.topology.nodes().size() == 128 + 80);
  CHECK(bench.fabric.scan() == bench.topology);
}

TEST_CASE("a fat tree that cannot be is refused with the reason") {
  CHECK_THROWS_WITH(load_topology("fattree:8"), mentions("fattree:RADIX:PODS"));
  CHECK_THROWS_WITH(load_topology("fattree:8:8:8"), mentions("fattree:RADIX:PODS"));
  CHECK_THROWS_WITH(load_topology("fattree:8:99999999999"), mentions("fattree:RADIX:PODS"));
  CHECK_THROWS_WITH(load_topology("fattree:7:2"), mentions("even"));
  CHECK_THROWS_WITH(load_topology("fattree:8:9"), mentions("1 to 8 pods"));
  CHECK_THROWS_WITH(load_topology("fattree:254:254"), mentions("LIDs"));
}

TEST_CASE("a dump without LIDs or rates can be polled") {
  const test::ScratchFolder folder;
  const std::string path =
      folder.write("bare.topo",
                   "switchguid=0x20\nSwitch 8 \"S1\"\n[1] \"H1\"[1]\n[2] \"H2\"[1]\n\n"
                   "caguid=0x10\nCa 1 \"H1\"\n[1] \"S1\"[1]\n\n"
                   "caguid=0x30\nCa 1 \"H2\"\n[1] \"S1\"[2]\n");
  Bench bench(silent(), load_topology(path));
  for (const Node& node : bench.topology.nodes()) {
    CHECK(bench.smp({node.guid, 1}, IB_ATTR_NODE_INFO).field64(IB_NODE_GUID_F) == raw(node.guid));
    CHECK(node.ports.front().rate.known());
  }
}

TEST_CASE("a device serves one request at a time, and devices work at once") {
  Settings settings = silent();
  settings.service_time = 1ms;
  Bench bench(settings);
  const PortKey leaf = bench.far_end(bench.host(0));
  for (const PortKey port : {leaf, leaf, leaf, bench.host(1), bench.host(2)}) {
    bench.fabric.send(bench.counter_request(port), {bench.lid(port)}, kTimeout);
  }
  for (int i = 0; i < 5; ++i) REQUIRE(bench.receive());
  CHECK(bench.clock.wall() == kStart + 3ms);
  CHECK(bench.fabric.requests().most_in_flight == 5);
  CHECK(bench.fabric.requests(leaf.node).most_in_flight == 3);
  CHECK(bench.fabric.requests(PmaAttribute::PortCounters) == 5);
}

TEST_CASE("each fault of the wire looks as it does from libibumad") {
  Bench bench(silent(Hardware::Extended));
  const PortKey port = bench.host(5);
  const auto under = [&](const ReplyFaults& faults) {
    bench.fabric.set_faults(port.node, faults);
    bench.fabric.send(bench.counter_request(port), {bench.lid(port)}, kTimeout);
    return bench.receive();
  };
  SECTION("a kernel timeout") {
    const Reply reply = under({.loss = 1}).value();
    CHECK((reply.timed_out && reply.length == 24 && bench.clock.wall() == kStart + kTimeout));
  }
  SECTION("an ibsim timeout") {
    const Reply reply = under({.loss = 1, .instant_timeouts = true}).value();
    CHECK((reply.timed_out && reply.length == 256 && bench.clock.wall() == kStart));
  }
  SECTION("a late reply") {
    CHECK(under({.late = 1})->timed_out);
    CHECK_FALSE(bench.receive().value().timed_out);
  }
  SECTION("a short reply") { CHECK(under({.truncated = 1})->length < 108); }
  SECTION("garbage") { CHECK(under({.garbage = 1})->header(IB_MAD_ATTRID_F) != 0x12); }
  SECTION("nonsense") { CHECK(under({.nonsense = 1})->field(IB_PC_XMT_BYTES_F) != 0); }
  SECTION("busy") { CHECK(under({.busy = 1})->status() == IB_MAD_STS_BUSY); }
  SECTION("no completion") { CHECK_FALSE(under({.never_completes = 1})); }
  SECTION("a silent PMA") {
    CHECK(under({.silent_pma = true})->timed_out);
    CHECK_FALSE(bench.smp(port, IB_ATTR_NODE_INFO).timed_out);
  }
  SECTION("silence for what is not supported") {
    bench.fabric.set_faults({.lacks_optional = true, .unsupported_is_silence = true});
    CHECK(bench.get(port, IB_GSI_PORT_SAMPLES_CONTROL).timed_out);
  }
  while (bench.receive()) continue;
  CHECK(bench.fabric.last_read(port).present.empty());
  CHECK(bench.fabric.requests().in_flight == 0);
}

TEST_CASE("a duplicate holds the counters of the original") {
  Bench bench;
  bench.fabric.set_faults({.duplicate = 1});
  const Reply original = bench.get(bench.host(1));
  bench.fabric.add(bench.host(1), SymbolErrors, 1);
  CHECK(bench.receive().value().mad == original.mad);
}

TEST_CASE("a redirection names the address that answers") {
  Bench bench;
  const PortKey port = bench.host(5);
  const auto follow = [&](Redirect kind) {
    bench.fabric.set_faults({.redirect = kind});
    Reply reply = bench.get(port);
    REQUIRE(reply.status() == IB_MAD_STS_REDIRECT);
    return bench.ask(bench.counter_request(port),
                     {.lid = Lid(reply.field(IB_CPI_REDIRECT_LID_F)),
                      .qp = uint32_t(reply.field(IB_CPI_REDIRECT_QP_F)),
                      .q_key = uint32_t(reply.field(IB_CPI_REDIRECT_QKEY_F)),
                      .p_key = uint16_t(reply.field(IB_CPI_REDIRECT_PKEY_F))});
  };
  CHECK(follow(Redirect::ToQueuePair).field(IB_PC_PORT_SELECT_F) == 1);
  CHECK(follow(Redirect::Loop).status() == IB_MAD_STS_REDIRECT);
  CHECK(follow(Redirect::GidOnly).timed_out);
}

TEST_CASE("a clear or a ceiling changes what is shown, never the truth") {
  Bench bench(silent(Hardware::Typical));
  const PortKey host = bench.host(1);
  bench.fabric.add(host, SymbolErrors, 5);
  bench.fabric.add(host, RcvErrors, 6);
  bench.get(host);
  bench.fabric.clear(host, SymbolErrors);
  bench.fabric.fill(host, LinkDowned, 1);
  CHECK(bench.get(host).field(IB_PC_LINK_DOWNED_F) == 254);
  bench.fabric.add(host, LinkDowned, 10);
  Reply reply = bench.get(host);
  CHECK(reply.field(IB_PC_ERR_SYM_F) == 0);
  CHECK(reply.field(IB_PC_ERR_RCV_F) == 6);
  CHECK(reply.field(IB_PC_LINK_DOWNED_F) == 255);
  bench.fabric.add(host, SymbolErrors, 1);
  CHECK(bench.fabric.first_read(host).totals[LinkDowned] == 0);
  CHECK(bench.fabric.last_read(host).totals[LinkDowned] == 264);
  CHECK(bench.fabric.last_read(host).totals[SymbolErrors] == 5);
  CHECK(bench.fabric.totals(host)[SymbolErrors] == 6);
  CHECK_FALSE(bench.fabric.last_read(host).present.has(XmitBytes));  // it has a wider field

  bench.fabric.fill(host, XmitBytes, 3);
  bench.fabric.add(host, XmitBytes, 10);
  CHECK(bench.get(host, IB_GSI_PORT_COUNTERS_EXT).field64(IB_PC_EXT_XMT_BYTES_F) == UINT64_MAX);
}

TEST_CASE("a reboot bounces the link and zeroes only the node's own counters") {
  Bench bench;
  const PortKey host = bench.host(1);
  bench.fabric.add(host, SymbolErrors, 5);
  bench.fabric.reboot(host.node,
                      {.down_for = 10s, .bounces = 3, .comes_back_as = Hardware::Legacy});
  CHECK(bench.get(host).timed_out);
  bench.wait(60s);
  CHECK(bench.get(host).field(IB_PC_ERR_SYM_F) == 0);
  CHECK(bench.get(host, CLASS_PORT_INFO).field(IB_CPI_CAPMASK_F) == 0);
  CHECK(bench.get(bench.far_end(host)).field(IB_PC_LINK_DOWNED_F) == 3);
}

TEST_CASE("a link in Init carries directed routes alone") {
  Settings settings = silent();
  settings.activation_delay = 5s;
  Bench bench(settings);
  bench.fabric.flap(bench.host(2), 2, 1s, 10s);
  bench.wait(12s);
  CHECK(bench.get(bench.host(2)).timed_out);
  CHECK_FALSE(bench.directed({1, 3}).timed_out);
  bench.wait(5s);
  CHECK(bench.get(bench.host(2)).field(IB_PC_LINK_DOWNED_F) == 2);
}

TEST_CASE("what lies behind a dead switch is out of reach, and nothing else") {
  Bench bench;
  const Guid leaf = bench.far_end(bench.host(4)).node;
  const PortKey facing = bench.far_end({leaf, 5});
  const bool hung = GENERATE(false, true);
  hung ? bench.fabric.set_hung(leaf, true) : bench.fabric.power_off(leaf);
  CHECK(bench.get(bench.host(4)).timed_out);
  CHECK_FALSE(bench.get(bench.host(8)).timed_out);
  const Topology seen = bench.fabric.scan();
  CHECK(seen.nodes().size() == bench.topology.nodes().size() - 5);
  CHECK(seen.port(facing)->up() == hung);
  CHECK_FALSE(seen.port(facing)->far_end);
}

TEST_CASE("after LIDs are swapped or moved, another device answers or none") {
  Bench bench;
  bench.fabric.swap_lids(bench.host(1), bench.host(2));
  CHECK(bench.smp(bench.host(1), IB_ATTR_NODE_INFO).field64(IB_NODE_GUID_F) ==
        raw(bench.host(2).node));
  CHECK(bench.smp(bench.host(2), IB_ATTR_NODE_INFO).field64(IB_NODE_GUID_F) ==
        raw(bench.host(1).node));
  const PortKey leaf = bench.far_end(bench.host(9));
  const Lid moved = bench.fabric.move_lid(leaf);
  CHECK(bench.get(leaf).timed_out);
  CHECK_FALSE(bench.ask(bench.counter_request(leaf), {moved}).timed_out);
  CHECK(bench.fabric.scan().port({leaf.node, 8})->lid == moved);
}

TEST_CASE("a scan shows new cables, nodes and descriptions") {
  Bench bench(Settings{});
  bench.fabric.recable(bench.host(1), bench.far_end(bench.host(9)));
  const Guid successor = bench.fabric.replace(bench.host(2).node);
  const Guid new_leaf = bench.fabric.replace(bench.far_end(bench.host(20)).node);
  const Guid added = bench.fabric.add_adapter(bench.far_end(bench.host(1)), "newcomer");
  bench.fabric.set_description(bench.host(3).node, "renamed");
  bench.wait(3s);
  const Topology seen = bench.fabric.scan();
  CHECK(seen.port(bench.host(1))->far_end == bench.far_end(bench.host(9)));
  CHECK_FALSE(seen.node(bench.host(9).node));
  CHECK_FALSE(seen.node(bench.host(2).node));
  CHECK(seen.node(successor)->description == "node00003 mlx5_0");
  CHECK(seen.port(bench.host(20))->far_end->node == new_leaf);
  CHECK(seen.node(bench.host(3).node)->description == "renamed");
  for (const Guid node : {successor, new_leaf, added}) {
    const Port& port = *seen.port({node, 1});
    CHECK(port.rate == LinkRate{4, Speed::HDR});
    CHECK_FALSE(bench.ask(bench.counter_request({node, 1}), {port.lid}).timed_out);
    CHECK(bench.fabric.totals({node, 1})[XmitPackets] > 0);
  }
}

TEST_CASE("a partial scan holds only what is true") {
  Bench bench;
  bench.fabric.set_scan_loss(0.1);
  const Topology seen = bench.fabric.scan();
  CHECK(seen.nodes().size() < bench.topology.nodes().size());
  for (const Node& node : seen.nodes()) {
    for (const Port& port : node.ports) {
      if (port.far_end) CHECK(port == *bench.topology.port({node.guid, port.number}));
    }
  }
}

TEST_CASE("a scan on another thread never sees half a change") {
  Bench bench;
  const PortKey uplink{bench.far_end(bench.host(4)).node, 5};
  bool torn = false;
  std::jthread scanner([&] {
    for (int i = 0; i < 100; ++i) {
      const Topology seen = bench.fabric.scan();
      torn |= seen.port(uplink)->up() != seen.port(bench.far_end(uplink))->up();
    }
  });
  bench.fabric.flap(uplink, 2000, 1ms, 2ms);
  bench.wait(5s);
  scanner.join();
  CHECK_FALSE(torn);
}

TEST_CASE("the local device stays broken until it is back and has been reopened") {
  Bench bench;
  const PortKey host = bench.host(1);
  bench.fabric.link_down(bench.topology.origin);
  CHECK_THAT(bench.fabric.check_local_port(), mentions("down"));
  CHECK(bench.get(host).timed_out);
  bench.fabric.link_up(bench.topology.origin);

  bench.fabric.send(bench.counter_request(host), {bench.lid(host)}, kTimeout);
  bench.fabric.set_local_device_present(false);
  mad::Incoming incoming;
  CHECK(bench.fabric.receive(incoming, bench.clock.now() + 1s) == Fabric::Outcome::Broken);
  CHECK_THROWS(bench.fabric.scan());
  bench.fabric.set_local_device_present(true);
  CHECK_FALSE(bench.fabric.send(bench.counter_request(host), {bench.lid(host)}, kTimeout));
  CHECK(bench.fabric.check_local_port().empty());
  CHECK_FALSE(bench.get(host).timed_out);
}

TEST_CASE("a restored fabric shows the stored counters") {
  Bench bench({.hardware = Hardware::Modern, .wear = Wear::usual()});
  Tally tally{.port = bench.host(1), .present = kSweptCounters, .wide = kSweptCounters};
  for (const Counter counter : kSweptCounters) tally.values[counter] = 1000 - index(counter);
  Ledger ledger;
  ledger.restore(tally);
  bench.fabric.restore(ledger);
  CHECK(bench.fabric.totals(tally.port) == tally.values);
  CHECK(bench.get(tally.port).field(IB_PC_ERR_SYM_F) == tally.values[SymbolErrors]);
}

TEST_CASE("the same seed gives the same bytes, and another gives others") {
  const auto record = [](uint64_t seed) {
    Bench bench({.seed = seed, .hardware = Hardware::Mixed, .wear = Wear::usual()});
    bench.fabric.set_faults({.loss = 0.1, .delay = 50ms, .truncated = 0.1});
    std::vector<mad::Mad> replies;
    for (size_t host = 0; host < 64; ++host) replies.push_back(bench.get(bench.host(host)).mad);
    return replies;
  };
  CHECK((record(1) == record(1)));
  CHECK((record(1) != record(2)));
}

}  // namespace
}  // namespace perfmgr::sim
