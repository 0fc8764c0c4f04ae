#include "fabric/host.h"
#include "fabric/tier.h"
#include "tests/support/catch.h"

namespace perfmgr {
namespace {

// Switches have GUIDs from 1 up, and other nodes from 1,000 up.
struct Site {
  Topology topology;
  uint64_t next_endpoint = 1000;

  void cable(uint64_t a, uint64_t b) {
    const PortKey one = free_port(a), other = free_port(b);
    for (const auto& [near, far] : {std::pair(one, other), std::pair(other, one)}) {
      topology.node(near.node)->set_port(
          {.number = near.number, .state = PortState::Active, .far_end = far});
    }
  }
  void join(const std::vector<uint64_t>& lower, const std::vector<uint64_t>& upper) {
    for (const uint64_t a : lower) {
      for (const uint64_t b : upper) cable(a, b);
    }
  }
  void plug(const std::vector<uint64_t>& switches, int count, NodeType type = NodeType::Adapter) {
    for (const uint64_t guid : switches) {
      for (int i = 0; i < count; ++i) {
        topology.set_node({.guid = Guid{next_endpoint}, .type = type});
        cable(next_endpoint++, guid);
      }
    }
  }
  PortKey free_port(uint64_t number) {
    const Guid guid{number};
    if (!topology.node(guid)) topology.set_node({.guid = guid, .type = NodeType::Switch});
    return {guid, uint8_t(topology.node(guid)->ports.size() + 1)};
  }
  // A digit for each switch, in the order of their GUIDs.
  std::string switch_tiers() const {
    const std::vector<unsigned> tier = tiers(topology);
    std::string digits;
    for (uint64_t guid = 1; topology.node(Guid{guid}); ++guid) {
      digits += std::to_string(tier[*topology.position(Guid{guid})]);
    }
    return digits;
  }
};

TEST_CASE("a cable is owned by its switch, or else by the lower key, and is listed once") {
  Site site;
  site.plug({2000}, 1);
  site.cable(2000, 1);
  const std::vector<Cable> all = cables(site.topology);
  REQUIRE(all.size() == 2);
  CHECK(all[0].near.key() == PortKey{Guid{2000}, 1});
  CHECK(all[1].near.key() == PortKey{Guid{1}, 1});
  for (const Cable& cable : all) {
    CHECK(cable_at(site.topology, cable.far->key())->near.key() == cable.near.key());
  }
}

TEST_CASE("a port whose old far end now leads elsewhere has no far end") {
  Site site;
  site.plug({1}, 1);
  const PortKey old_port{Guid{1}, 1}, adapter{Guid{1000}, 1};
  site.topology.node(adapter.node)->ports.clear();
  site.cable(1000, 2);
  CHECK(site.topology.port(old_port)->far_end == adapter);
  CHECK_FALSE(far_end_of(site.topology, old_port));
  CHECK(far_end_of(site.topology, adapter)->key() == PortKey{Guid{2}, 1});
  CHECK(cables(site.topology).size() == 1);
}

TEST_CASE("a host has its adapters' rails, up or down, and only adapters make hosts") {
  Site site;
  site.plug({1}, 4);
  site.plug({1}, 1, NodeType::AggregationNode);
  site.plug({1}, 1, NodeType::Router);
  site.topology.node(Guid{1001})->present = site.topology.node(Guid{1002})->present = false;
  site.topology.port({Guid{1001}, 1})->state = PortState::Down;
  const Names names{{Guid{1000}, {.host = "gpu01"}},
                    {Guid{1001}, {.host = "gpu01"}},
                    {Guid{1002}, {.host = "gpu01", .replaced_by = Guid{1000}}},
                    {Guid{1003}, {.automatic = "leaf-p4"}}};
  const std::vector<Host> found = hosts(site.topology, names);
  REQUIRE(found.size() == 2);
  CHECK(found[0].name == "gpu01");
  REQUIRE(found[0].rails.size() == 2);
  CHECK_FALSE(found[0].rails[1].port->up());
  CHECK(found[1].name == "leaf-p4");
}

TEST_CASE("a spine with hosts or an aggregation node is still a spine") {
  Site site;
  site.join({1, 2, 3, 4}, {5, 6});
  site.plug({1, 2, 3, 4}, GENERATE(1, 8));
  site.plug({5}, 1);
  site.plug({6}, 1, NodeType::AggregationNode);
  CHECK(site.switch_tiers() == "111122");
}

TEST_CASE("a leaf with no hosts is a leaf, and a core is a core") {
  Site site;
  site.join({1, 2}, {5, 6});
  site.join({3, 4}, {7, 8});
  site.join({5, 7}, {9, 10});
  site.join({6, 8}, {11, 12});
  site.plug({1, 3}, 4);
  SECTION("alone") {}
  SECTION("though a core has a management host") { site.plug({9}, 1); }
  CHECK(site.switch_tiers() == "111122223333");
}

TEST_CASE("an empty edge switch below a director's boards is a leaf") {
  Site site;
  site.join({4, 5, 6, 7}, {8});
  site.join({1}, {4, 5});
  site.join({2}, {6, 7});
  SECTION("by its few cables") { site.join({3}, {4, 7}); }
  SECTION("by being outside the chassis") {
    site.join({3}, {4, 5, 7});
    for (uint64_t board = 4; board <= 8; ++board) {
      site.topology.node(Guid{board})->system_guid = Guid{99};
    }
  }
  site.plug({1, 2}, 2);
  CHECK(site.switch_tiers() == "11122223");
}

TEST_CASE("a ring of switches with hosts is no tree") {
  Site site;
  for (uint64_t guid = 1; guid <= 5; ++guid) site.cable(guid, guid % 5 + 1);
  site.plug({1, 2, 3, 4, 5}, 2);
  CHECK(site.switch_tiers() == "11111");
  CHECK_FALSE(is_tree(site.topology, tiers(site.topology)));
}

}  // namespace
}  // namespace perfmgr
