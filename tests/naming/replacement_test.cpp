#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "naming/selector.h"
#include "tests/naming/site.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
namespace {

using test::kFactoryAdapter;
using test::Tree;
using Guids = std::vector<Guid>;

void upset(Tree& site, std::mt19937& random) {
  const auto description = [&]() -> std::string {
    std::string bytes;
    for (unsigned i = random() % 6; i > 0; --i) bytes += "n1:[],*- \xff"[random() % 10];
    const std::vector<std::string> choices{fmt::format("node00{} mlx5_0", random() % 9),
                                           kFactoryAdapter, "spine-01", "node001", bytes};
    return choices[random() % choices.size()];
  };
  const Node node = site.topology.nodes()[random() % site.topology.nodes().size()];
  const PortKey place{site.leaves[random() % site.leaves.size()], uint8_t(1 + random() % 9)};
  switch (random() % 7) {
    case 0:
      site.switch_off(node.guid);
      break;
    case 1:
      site.describe(node.guid, description());
      break;
    case 2:
      site.replace(node.guid, node.description);
      break;
    case 3:
      site.add_host(description(), place);
      break;
    case 4:
      site.cable({site.hosts[random() % site.hosts.size()], 1}, place);
      break;
    case 5:
      site.map.names = {{node.guid, fmt::format("spine-0{}", random() % 4)}};
      break;
    default:
      site.map = {};
  }
}

}  // namespace

TEST_CASE("a new adapter with the description and port of one that is gone inherits its name") {
  Tree site(2, 1);
  const Guid old = site.hosts[0];
  const Guid heir = site.replace(old, kFactoryAdapter);
  site.rename();
  CHECK(site.events.empty());
  site.describe(heir, "node001 mlx5_0");
  site.rename();
  CHECK(site.names[heir] == NodeName{"node001 mlx5_0", NameSource::Inherited, "", "node001"});
  REQUIRE(site.events.size() == 1);
  CHECK(site.events[0].kind == EventKind::Replaced);
  CHECK(site.events[0].subject == PortKey{heir, 0});
  CHECK(site.events[0].other == PortKey{old, 0});

  SECTION("and the name finds whichever was there in the period") {
    CHECK(site.select_nodes("node001") == Guids{heir});
    site.topology.node(old)->present = true;
    CHECK(site.select_nodes("node001 mlx5_0") == Guids{old, heir});
    site.topology.node(heir)->present = false;
    site.topology.node(heir)->ports.clear();  // it was not yet known
    CHECK(site.select_nodes("node001") == Guids{old});
  }
  SECTION("and a name in the map covers both") {
    for (const Guid entry : {old, heir}) {
      apply_map({{{entry, "login"}}}, site.names);
      CHECK(site.name(old) == "login");
      CHECK(site.name(heir) == "login");
    }
  }
  SECTION("and gives it back if the swap is undone") {
    site.switch_off(heir);
    site.cable({old, 1}, {site.leaves[0], 1});
    site.rename();
    CHECK(site.names[heir].replaced_by == old);
    CHECK(site.name(old) == "node001 mlx5_0");
  }
}

TEST_CASE("another host on the same port inherits nothing") {
  Tree site(1, 0);
  const Guid other = site.replace(site.hosts[0], "gpu1 mlx5_0");
  site.rename();
  CHECK(site.events.empty());
  CHECK(site.name(other) == "gpu1 mlx5_0");
  CHECK(site.select_nodes("node001") == Guids{site.hosts[0]});
}

TEST_CASE("a switch inherits once most of the old one's cables are in it") {
  Tree site(4, 2);
  site.switch_off(site.spines[0]);
  const Guid heir = site.add_switch();
  for (const Guid leaf : site.leaves) {
    site.cable({heir, site.free_port(heir)}, {leaf, 5});
    site.rename();
    CHECK(site.name(heir) == (leaf == site.leaves[0] ? "spine-03" : "spine-01"));
  }
}

TEST_CASE("a leaf that takes in a dead leaf's hosts keeps its own name") {
  Tree site(2, 2);
  site.switch_off(site.leaves[0]);
  for (uint8_t i = 0; i < 4; ++i) site.cable({site.hosts[i], 1}, {site.leaves[1], uint8_t(20 + i)});
  site.rename();
  CHECK(site.events.empty());
  CHECK(site.name(site.leaves[1]) == "leaf-node[005-008]");
}

TEST_CASE("whatever happens, names are unique, settled and can be typed back") {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    std::mt19937 random(seed);
    Tree site(2, 2);
    for (int step = 0; step < 30; ++step) {
      CAPTURE(seed, step);
      upset(site, random);
      site.rename();
      const Naming again = assign_names(site.topology, site.names, site.map, Time());
      REQUIRE(again.names == site.names);
      REQUIRE(again.events.empty());
      std::set<std::string> seen;
      for (const Node& node : site.topology.nodes()) {
        if (site.names[node.guid].replaced_by) continue;
        const std::string name = site.name(node.guid);
        CAPTURE(name);
        REQUIRE(seen.insert(lower_case(name)).second);
        if (node.present) REQUIRE(std::ranges::count(site.select_nodes(name), node.guid) == 1);
      }
    }
  }
}

}  // namespace perfmgr::naming
