#include "perfmgr/commands/catalogue.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace test;
using Json = nlohmann::json;

// The leaf sends to node2 at half the rate, and then node1 is pulled.
struct HalfLoaded : Recording {
  HalfLoaded() {
    const auto load = [](Sample& sample) {
      if (sample.port == PortKey{kLeaf, 2}) sample.deltas[Counter::XmitBytes] = kFullWords / 2;
    };
    sweep(4, load);
    set_link(1, kHdr, PortState::Down);
    sweep(4, load);
  }
};

TEST_CASE_METHOD(HalfLoaded, "switches lists each cable with a figure for either end") {
  const Json leaf = json(switches_command())["switches"].at(0);
  CHECK(leaf["worst"] == 0.5);
  CHECK(leaf["worst_port"] == 2);
  CHECK(leaf["ports_down"] == 1);
  CHECK(leaf["hosts"] == Json::array({"1,down,1,down,node1 mlx5_0", "2,0.5,1,0,node2 mlx5_0"}));
}

TEST_CASE_METHOD(HalfLoaded, "a heat map shows a port that is down as down") {
  const Json rows = json(heat_command(), {{"selector", "leaf"}, {"step", "10s"}})["heat"];
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["readings"][2] == "0");
  CHECK(rows[0]["readings"].back() == "down");
  CHECK(rows[1]["readings"].back() == "0.5");
}

TEST_CASE_METHOD(HalfLoaded, "a heat map chooses by tier, far end and height") {
  CHECK(json(heat_command(), {{"tier", "0"}})["heat"][0]["name"] == "node1 mlx5_0");
  for (const Given& given :
       {Given{{"tier", "1"}, {"limit", "1"}}, Given{{"selector", "node2"}, {"far-ends", "true"}}}) {
    const Json rows = json(heat_command(), given)["heat"];
    REQUIRE(rows.size() == 1);
    CHECK(rows[0]["port"] == 2);
  }
  CHECK_THROWS_WITH(json(heat_command(), {{"selector", "leaf"}, {"tier", "1"}}),
                    mentions("--tier"));
}

TEST_CASE_METHOD(Recording, "a heat map of far ends has a host once after its cable moves") {
  sweep(4);
  set_link(1, kHdr, PortState::Down);
  add_host(kNode1, "node1 mlx5_0", 3);
  sweep(4);
  const Json rows = json(heat_command(), {{"selector", "leaf"}, {"far-ends", "true"}})["heat"];
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["name"] == "node2 mlx5_0");
  CHECK(rows[1]["name"] == "node1 mlx5_0");
}

TEST_CASE_METHOD(Recording, "an aggregation node is a host in no report") {
  constexpr Guid kAggregator{0x33};
  add_host(kAggregator, "Mellanox Technologies Aggregation Node", 40);
  topology.node(kAggregator)->type = NodeType::AggregationNode;
  sweep(8, [](Sample& sample) {
    if (sample.port.node == kAggregator) sample.deltas[Counter::XmitBytes] = kFullWords / 2;
  });
  CHECK(json(status_command())["adapters"] == 2);
  CHECK(json(heat_command(), {{"tier", "0"}})["heat"].size() == 2);
  CHECK(json(compare_command(), {{"since", at(40)}})["throughput"][0]["bad_median"] == 0);
  const Json leaf = json(switches_command())["switches"].at(0);
  CHECK(leaf["hosts"].size() == 2);
  const Json other = leaf.at("other_cables").at(0);
  CHECK(other["port"] == 40);
  CHECK(other["far_type"] == to_string(NodeType::AggregationNode));
  CHECK(other["far_reading"] == 0.5);
}

TEST_CASE_METHOD(Recording, "a heat map tells an outage from a step without samples") {
  sweep(3);
  set_link(1, kHdr, PortState::Down);
  events.push_back({now, EventKind::LinkDown, PortKey{kLeaf, 1}, PortKey{kNode1, 1}});
  sweep(3);
  set_link(1, kHdr);
  events.push_back({now, EventKind::LinkUp, PortKey{kLeaf, 1}, PortKey{kNode1, 1}});
  sweep(3, [](Sample& sample) { sample.duration = {}; });
  sweep(3);
  const Given given{{"selector", "node1"}, {"per", "host"}, {"step", "10s"}};
  Json readings = json(heat_command(), given)["heat"][0]["readings"];
  readings.erase(std::unique(readings.begin(), readings.end()), readings.end());
  CHECK_THAT(readings.dump(), mentions(R"("0","down","?","0")"));
}

TEST_CASE_METHOD(HalfLoaded, "a heat map keeps the ports that are singled out, by either end") {
  CHECK(json(heat_command(), {{"selector", "leaf"}, {"limit", "1"}})["heat"][0]["port"] == 2);
  for (const char* keep : {"leaf:1", "node1"}) {
    const Given given{{"selector", "leaf"}, {"limit", "1"}, {"keep", keep}};
    CHECK(json(heat_command(), given)["heat"][0]["port"] == 1);
  }
}

TEST_CASE_METHOD(HalfLoaded, "an unknown name is left out only on request, and never the last") {
  CHECK_THROWS_WITH(json(heat_command(), {{"selector", "node2,nosuch"}}), mentions("nosuch"));
  const Json answer =
      json(heat_command(), {{"selector", "node2,nosuch"}, {"skip-unknown", "true"}});
  CHECK(answer["heat"].size() == 1);
  CHECK_THAT(answer["notes"].dump(), mentions("nosuch"));
  CHECK_THROWS_WITH(json(heat_command(), {{"selector", "nosuch"}, {"skip-unknown", "true"}}),
                    mentions("nosuch"));
}

TEST_CASE_METHOD(HalfLoaded, "search finds parts of names and GUIDs in any case") {
  CHECK(json(search_command(), {{"text", "MLX5"}})["matched"] == 2);
  CHECK(json(search_command(), {{"text", "F0000"}})["nodes"][0]["name"] == "leaf");
  CHECK(json(search_command(), {{"text", "spine"}})["matched"] == 0);
}

}  // namespace
}  // namespace perfmgr::commands
