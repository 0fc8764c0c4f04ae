#include "naming/namer.h"

#include <fmt/core.h>

#include <algorithm>

#include "naming/description.h"
#include "tests/naming/site.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
using test::kFactoryAdapter;
using test::Site;
using test::Tree;
using Texts = std::set<std::string>;
using Guids = std::vector<Guid>;

TEST_CASE("a switch's description reads as its name") {
  const auto read = [](std::string text) {
    return described_name({.type = NodeType::Switch, .description = std::move(text)});
  };
  CHECK(read("MF0;leaf07:MQM8700/U1") == "leaf07");
  CHECK(read("MF0;core1:MCS8500/L03/U1") == "core1/L03");
  CHECK(read("MF0;core1:CS7500/S12/U2") == "core1/S12/U2");
  CHECK(read("MF0;switch-1a2b3c:SX6536/L01/U1") == "switch-1a2b3c/L01");
  CHECK(read("leaf-node[001-018]") == "leaf-node[001-018]");
  for (const char* factory :
       {"MF0;switch-1a2b3c:SX6036/U1", "SwitchX -  Mellanox Technologies", "",
        "Infiniscale-IV Mellanox Technologies", "QLogic 12200 GUID=0x00066a00e3001234"}) {
    CHECK(read(factory).empty());
  }
}

TEST_CASE("a host's description becomes plain words") {
  const auto read = [](std::string text) {
    return described_name({.description = std::move(text)});
  };
  CHECK(read("node001   mlx5_0 ") == "node001 mlx5_0");
  CHECK(read("quantum01 HCA-1") == "quantum01 HCA-1");
  CHECK(read("bücher1 mlx5_0") == "bücher1 mlx5_0");
  CHECK(read("=cmd|'/c calc'!A1") == "cmd /c calc A1");
  CHECK(read("\x1b[2J\"a\",b#\xff\n$(c)") == "2J a b c");
  CHECK(read("\u201Ea\u00A0b\uFF1D") == "a b");
  CHECK(read("--rf node[1-9]:1*") == "rf node 1-9 1");
  CHECK(read(std::string(64, 'x')) == std::string(64, 'x'));
  for (const char* none :
       {"localhost HCA-1", "localhost.localdomain mlx5_0", "(none) mlx4_0", " HCA-1",
        "0x0002c90300000010", "LID", "\xff\xfe", "MT4129 ConnectX7   Mellanox Technologies"}) {
    CHECK(read(none).empty());
  }
}

TEST_CASE("unmanaged switches are named by their cabling") {
  Tree site(2, 2);
  const Guid aggregation =
      site.add(NodeType::AggregationNode, "Mellanox Technologies Aggregation Node");
  site.cable({aggregation, 1}, {site.spines[1], 41});
  const Guid nameless = site.add_host(kFactoryAdapter, {site.leaves[0], 12});
  site.rename();
  CHECK(site.switch_names() ==
        Texts{"leaf-node[001-004]", "leaf-node[005-008]", "spine-01", "spine-02"});
  CHECK(site.name(aggregation) == "spine-02-agg");
  CHECK(site.name(nameless) == "leaf-node[001-004]-p12");
  CHECK(site.names[site.hosts[0]] ==
        NodeName{"node001 mlx5_0", NameSource::Description, "", "node001"});

  SECTION("and what is named after a switch follows its name") {
    site.map.names = {{site.spines[1], "top"}};
    site.rename();
    CHECK(site.name(aggregation) == "top-agg");
    site.map = {};
    site.rename();
    CHECK(site.name(aggregation) == "spine-02-agg");
  }
}

TEST_CASE("a management host does not make a spine a leaf, nor a lack of hosts a leaf a core") {
  Tree site(3, 2);
  site.add_host("ufm HCA-1", {site.spines[0], 30});
  const Guid empty = site.add_switch();
  for (const Guid spine : site.spines) site.cable(empty, spine);
  site.names = {};
  site.rename();
  CHECK(site.name(site.spines[0]) == "spine-01");
  CHECK(site.name(empty) == "leaf-01");
}

TEST_CASE("leaves that serve the same hosts are told apart by rail") {
  Site site;
  for (int rail = 0; rail < 2; ++rail) {
    const Guid leaf = site.add_switch();
    for (uint8_t i = 1; i <= 4; ++i)
      site.add_host(fmt::format("gpu{} mlx5_{}", i, rail), {leaf, i});
  }
  site.rename();
  CHECK(site.switch_names() == Texts{"leaf-gpu[1-4]-mlx5_0", "leaf-gpu[1-4]-mlx5_1"});
}

TEST_CASE("a hypercube has no leaves or spines") {
  Site site;
  Guids switches;
  for (unsigned i = 0; i < 8; ++i) {
    switches.push_back(site.add_switch());
    for (const unsigned bit : {1U, 2U, 4U}) {
      if (i & bit) site.cable(switches[i], switches[i ^ bit]);
    }
    for (uint8_t port = 20; i < 7 && port < 22; ++port) {
      site.add_host(fmt::format("n{:02} HCA-1", 2 * i + port - 19), {switches[i], port});
    }
  }
  site.rename();
  CHECK(site.name(switches[1]) == "switch-n[03-04]");
  CHECK(site.name(switches[7]) == "switch-01");
}

TEST_CASE("two hosts cabled back to back get names") {
  Site site;
  const Guid first = site.add(NodeType::Adapter, kFactoryAdapter);
  site.add_host(kFactoryAdapter, {first, 1});
  site.rename();
  CHECK(site.name(first) == "adapter-000010");
}

TEST_CASE("names do not depend on the order of discovery") {
  const Tree site(4, 3);
  Topology reversed;
  for (size_t i = site.topology.nodes().size(); i-- > 0;)
    reversed.set_node(site.topology.nodes()[i]);
  CHECK(assign_names(reversed, {}, {}, Time()).names == site.names);
}

TEST_CASE("names outlast a host that is down, a moved cable and a new switch") {
  Tree site(2, 2);
  const Names before = site.names;
  site.switch_off(site.hosts[0]);
  site.describe(site.hosts[1], kFactoryAdapter);
  site.cable({site.hosts[3], 1}, {site.leaves[1], 20});
  const Guid spine = site.add_switch();
  site.cable({spine, 1}, {site.leaves[0], 4});
  site.rename();
  CHECK(site.name(spine) == "spine-03");
  site.names.erase(spine);
  CHECK(site.names == before);
}

TEST_CASE("a host that sets its description later gets its own name") {
  Tree site(1, 0);
  const Guid host = site.add_host(kFactoryAdapter, {site.leaves[0], 9});
  site.rename();
  site.describe(host, "gpu1.example.org mlx5_0");
  site.rename();
  CHECK(site.names[host] ==
        NodeName{"gpu1.example.org mlx5_0", NameSource::Description, "", "gpu1"});
}

TEST_CASE("a host that takes another's description takes neither its name nor its history") {
  Tree site(2, 1);
  const Guid newcomer = site.add_host("NODE001 mlx5_0", {site.leaves[1], 9});
  site.describe(site.hosts[1], "node001 mlx5_0");
  site.describe(site.hosts[2], "spine-01");
  site.describe(site.hosts[3], "node003 mlx5_0");
  site.rename();
  CHECK(site.name(newcomer) == "leaf-node[005-008]-p9");
  CHECK(site.name(site.hosts[1]) == "node002 mlx5_0");
  CHECK(site.name(site.hosts[3]) == "node004 mlx5_0");
  CHECK(site.select_nodes("node001") == Guids{site.hosts[0]});
  CHECK(site.select_nodes("spine-01") == Guids{site.spines[0]});
}

TEST_CASE("a description that two hosts share from the start names neither") {
  Site site;
  const Guid leaf = site.add_switch("MF0;leaf1:MQM8700/U1");
  const Guid first = site.add_host("image mlx5_0", {leaf, 1});
  site.add_host("image mlx5_0", {leaf, 2});
  site.add_host("leaf1", {leaf, 3});
  site.rename();
  CHECK(site.name(leaf) == "leaf1");
  CHECK(site.name(first) == "leaf1-p1");
  CHECK_THROWS_WITH(site.select("image"), mentions("could be leaf1-p1 (") && mentions("leaf1-p2"));
}

TEST_CASE("adapters of one machine may share a description") {
  Tree site(1, 0);
  const Guid twin = site.add_host("node001 mlx5_0", {site.leaves[0], 9});
  site.topology.node(twin)->system_guid = site.hosts[0];
  site.rename();
  CHECK(site.select("node001") == std::vector<std::string>{"node001 mlx5_0", "node001 mlx5_0 (2)"});
}

TEST_CASE("hosts that trade descriptions trade names") {
  Tree site(1, 0);
  site.describe(site.hosts[0], "node002 mlx5_0");
  site.describe(site.hosts[1], "node001 mlx5_0");
  site.rename();
  CHECK(site.select_nodes("node001") == Guids{site.hosts[1]});
}

TEST_CASE("a new adapter elsewhere stands for a host only while the old one is gone") {
  Tree site(2, 1);
  site.switch_off(site.hosts[0]);
  const Guid moved = site.add_host("node001 mlx5_0", {site.leaves[1], 9});
  site.rename();
  CHECK(site.name(moved) == "node001 mlx5_0 (2)");
  CHECK(site.select_nodes("node001") == Guids{site.hosts[0], moved});  // it may be a dead rail
  site.cable({site.hosts[0], 1}, {site.leaves[0], 1});
  site.rename();
  CHECK(site.select_nodes("node001") == Guids{site.hosts[0]});
}

TEST_CASE("the map comes first, and an automatic name gives way to it") {
  Tree site(2, 2);
  const SwitchMap map{{{site.leaves[0], "spine-02"}}};
  Names overlaid = site.names;
  apply_map(map, overlaid);
  CHECK(name_of(overlaid, site.leaves[0]) == "spine-02");
  CHECK(name_of(overlaid, site.spines[1]) == "spine-02-2");
  site.map = map;
  site.rename();
  CHECK(site.name(site.spines[1]) == "spine-03");
}

}  // namespace perfmgr::naming
