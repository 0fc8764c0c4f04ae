#include <fmt/core.h>

#include "base/error.h"
#include "naming/description.h"
#include "naming/places.h"
#include "tests/naming/site.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
using test::Site;
using test::Tree;
using Texts = std::vector<std::string>;

TEST_CASE("a site's label is read out of a vendor's wording") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0x0002c90000a00040 R3-LC-5d", "R3-LC-5d"},
      {"R3-LC-5d 0002c90000a00040", "R3-LC-5d"},
      {"Voltaire 4036 # ibsw7", "ibsw7"},
      {"Mellanox 4036E #rack 2", "rack 2"},
      {"Voltaire 4036 # 4036-8C9E", ""},
      {"Voltaire sLB-4018 Line 3 Chip 1 4700 #core1", "core1/L3/U1"},
      {"ib-sw3 SwitchX -  Mellanox Technologies", "ib-sw3"},
      {"Quantum-2 Mellanox Technologies (row4-top)", "row4-top"},
      {"SUN DCS 36P QDR ibsw-a 10.1.2.3", "ibsw-a"},
      {"QLogic 12300 GUID=0x00066a00e3001234 edge9", "edge9"},
      {"MT47396 Infiniscale-III Mellanox Technologies", ""},
      {"Switch-IB 2 Mellanox Technologies", ""},
      {"Unheard9 Mellanox Technologies", ""},
      {"ISR9024D-M Voltaire", ""},
      {"quantum rack #3", "quantum rack 3"},
      {"mellanox-sw1", "mellanox-sw1"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK(described_name({.type = NodeType::Switch, .description = each.first}) == each.second);
  }
  CHECK(described_name({.type = NodeType::Router, .description = "MF0;leaf1:Q3400_RA/U1/RT"}) ==
        "leaf1-router");
}

TEST_CASE("the name of a box or board picks all of its chips") {
  Site site;
  for (const char* chip : {"leaf1:Q3400_RA/U1", "leaf1:Q3400_RA/U2", "dir:MCS8500/L01/U1",
                           "dir:MCS8500/L01/U2", "dir:MCS8500/S01/U1"}) {
    site.add_switch(fmt::format("MF0;{}", chip));
  }
  site.rename();
  CHECK(site.select("leaf1") == Texts{"leaf1/U1", "leaf1/U2"});
  CHECK(site.select("dir/L01") == Texts{"dir/L01/U1", "dir/L01/U2"});
  CHECK(site.select("dir").size() == 3);
  CHECK(site.select("leaf1/U1:3") == Texts{"leaf1/U1:3"});
}

TEST_CASE("a first chip keeps the name that it had alone, which then picks the box") {
  Site site;
  site.add_switch("MF0;leaf1:Q3400_RA/U1");
  site.rename();
  site.add_switch("MF0;leaf1:Q3400_RA/U2");
  site.rename();
  CHECK(site.select("leaf1") == Texts{"leaf1", "leaf1/U2"});
  CHECK(site.select("leaf1:3") == Texts{"leaf1:3"});
  CHECK(site.select("leaf1/U1") == Texts{"leaf1"});
}

TEST_CASE("stored names stay until the description changes") {
  Site site;
  const Guid labelled = site.add_switch("0x0002c90000a00040 R3-LC-5d");
  const Guid voltaire = site.add_switch("Voltaire 4036 # ibsw7");
  site.names = {{labelled, {"leaf-n[01-02]"}},
                {voltaire, {"Voltaire 4036 ibsw7", NameSource::Description}}};
  site.named = site.topology;
  site.rename();
  CHECK(site.switch_names() == std::set<std::string>{"leaf-n[01-02]", "Voltaire 4036 ibsw7"});
  site.describe(labelled, "0x0002c90000a00040 R4");
  site.describe(voltaire, "Voltaire 4036 # ibsw8");
  site.rename();
  CHECK(site.switch_names() == std::set<std::string>{"R4", "ibsw8"});
}

TEST_CASE("nodes that the map calls the same are told apart, and the name picks them all") {
  Tree site(1, 0);
  const Guid first = site.add_switch("MF0;dir1:MCS8500/L01/U1");
  const Guid second = site.add_switch("MF0;dir1:MCS8500/L02/U1");
  site.map.names = {
      {first, "slot 1"}, {second, "slot 1"}, {site.hosts[0], "io"}, {site.hosts[1], "io"}};
  site.rename();
  CHECK(site.select("slot 1") == Texts{"slot 1/L01", "slot 1/L02"});
  CHECK(site.select("slot 1/L02") == Texts{"slot 1/L02"});
  CHECK(site.select("io") == Texts{"io/node001 mlx5_0", "io/node002 mlx5_0"});
  const Names before = site.names;
  site.rename();
  CHECK(site.names == before);
  apply_map(site.map, site.names);
  CHECK(site.names == before);
}

TEST_CASE("a leaf's name fits a table and shows its rail, though a host is missing from a rail") {
  const auto names_for = [](std::vector<std::string> prefixes) {
    Site site;
    for (const std::string& prefix : prefixes) {
      for (const int rail : {0, 10}) {
        const Guid leaf = site.add_switch();
        const uint8_t hosts = rail == 0 || prefixes.size() > 1 ? 4 : 3;
        for (uint8_t i = 1; i <= hosts; ++i) {
          site.add_host(fmt::format("{}{} mlx5_{}", prefix, i, rail), {leaf, i});
        }
      }
    }
    site.rename();
    return site.switch_names();
  };
  using Set = std::set<std::string>;
  CHECK(names_for({"north-7-gpu"}) == Set{"leaf-gpu[1-4]-mlx5_0", "leaf-gpu[1-3]-mlx5_10"});
  CHECK(names_for({"north-7-gpu", "north-8-gpu"}) ==
        Set{"leaf-01-mlx5_0", "leaf-01-mlx5_10", "leaf-02-mlx5_0", "leaf-02-mlx5_10"});
}

TEST_CASE("a port's label comes from the device, or else from the model") {
  Site site;
  const auto label = [&](std::string description, uint16_t device, uint8_t ports, uint8_t port,
                         PortLabels given = {}) {
    const Guid node = site.add_switch(std::move(description));
    site.topology.node(node)->device_id = device;
    site.topology.node(node)->port_count = ports;
    site.add_host("n1", {node, port});
    if (!given.empty()) given = {{{node, port}, given.begin()->second}};
    assign_places(site.topology, given, {}, site.names);
    return std::string(label_of(site.names, {node, port}));
  };
  CHECK(label("", 0xD2F2, 65, 16) == "1/8/2");
  CHECK(label("MF0;a:MQM9700/U1", 0, 65, 63) == "1/32/1");
  CHECK(label("", 0xD2F2, 65, 65).empty());
  CHECK(label("", 0xD2F2, 129, 31) == "1/8/2/1");
  CHECK(label("", 0xD2F0, 41, 16).empty());
  CHECK(label("", 0xD2F0, 81, 16) == "1/8/2");
  CHECK(label("MF0;a:MCS8500/L01/U1", 0xD2F0, 81, 16).empty());
  CHECK(label("", 0xD2F2, 65, 16, {{{}, "sw8p2"}}) == "sw8p2");
  CHECK(label("", 0xD2F2, 65, 16, {{{}, "16"}}).empty());
  CHECK(label("", 0xD2F0, 41, 16, {{{}, "=1+1"}}).empty());
}

TEST_CASE("labels and racks are selectors, and are given with a port's name") {
  Tree site(2, 1);
  const Guid leaf = site.leaves[0];
  site.map.names = {{leaf, "leaf1"}};
  site.switch_off(site.hosts[1]);
  site.rename();
  const std::vector<RackEntry> racks{
      {"LEAF1", "R12", "41"}, {"node[001-002]", "R12"}, {"node003", "Rack 7"}, {"nobody", "R1"}};
  CHECK(assign_places(site.topology, {{{leaf, 1}, "1/8/1"}, {{leaf, 2}, "1/8/2"}}, racks,
                      site.names) == Texts{"nobody"});
  CHECK(name_with_place(site.names, {leaf, 2}) == "leaf1:2 (label 1/8/2, rack R12, U41)");
  CHECK(name_with_place(site.names, {site.hosts[2], 0}) == "node003 mlx5_0 (Rack 7)");
  CHECK(name_with_place(site.names, {site.hosts[3], 1}) == "node004 mlx5_0:1");
  CHECK(site.select("leaf1:1/8/2") == Texts{"leaf1:2"});
  CHECK(site.select("leaf1:1/8") == Texts{"leaf1:1", "leaf1:2"});
  CHECK_THROWS_WITH(site.select("leaf1:1/9/1"), mentions("has the label 1/9/1"));
  const Texts rack{"leaf1", "node001 mlx5_0", "node002 mlx5_0"};
  for (const char* selector : {"rack:R12", "r12", "rack:R1*", "rack:R[11-12]"}) {
    CHECK(site.select(selector) == rack);
  }
  CHECK_THROWS_AS(site.select("r*"), UsageError);
}

}  // namespace perfmgr::naming
