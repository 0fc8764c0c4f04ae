#include "discovery/merge.h"

#include <array>
#include <random>

#include "tests/discovery/site.h"
#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

using namespace site;
using Lines = std::vector<std::string>;

std::string label(PortKey port) {
  static const std::unordered_map<Guid, std::string> kNames{
      {kLeaf, "leaf"}, {kOldSwitch, "old"}, {kHost, "host"}, {kDual, "dual"}, {kRouter, "router"}};
  const auto name = kNames.find(port.node);
  return (name != kNames.end() ? name->second : "new") + ":" + std::to_string(port.number);
}

Port down(uint8_t number) { return {.number = number}; }

Port up(uint8_t number, std::optional<PortKey> far_end = {}, LinkRate rate = {}) {
  return {.number = number, .state = PortState::Active, .rate = rate, .far_end = far_end};
}

// What a look at single ports gives.
Topology look(Guid node, std::vector<Port> ports) {
  Topology seen;
  seen.set_node({.guid = node, .ports = std::move(ports)});
  return seen;
}

struct Watched {
  Topology known = merge({}, topology()).value();

  Lines see(const Topology& seen) {
    const std::optional<Topology> merged = merge(known, seen);
    Lines lines;
    if (!merged) return lines;
    for (const Event& event : changes(known, *merged, {})) {
      lines.push_back(std::string(to_string(event.kind)) + " " + label(*event.subject) +
                      (event.other ? " " + label(*event.other) : "") +
                      (event.detail.empty() ? "" : " " + event.detail));
    }
    known = *merged;
    return lines;
  }
};

TEST_CASE_METHOD(Watched, "a partial scan removes nothing") {
  CHECK(known == topology());
  CHECK(changes({}, known, {}).empty());
  CHECK_FALSE(merge(known, {}));
  CHECK_FALSE(merge(known, topology()));
  CHECK_FALSE(merge(known, look(kLeaf, {up(1), up(3), down(9)})));
}

TEST_CASE_METHOD(Watched, "a pulled cable keeps its far end and rate, and its host is gone") {
  CHECK(see(look(kLeaf, {down(1)})) == Lines{"link_down leaf:1 host:1", "node_gone host:0"});
  Port expected = *topology().port({kLeaf, 1});
  expected.state = PortState::Down;
  CHECK(*known.port({kLeaf, 1}) == expected);
  CHECK_FALSE(known.port({kHost, 1})->up());
  CHECK_FALSE(merge(known, look(kLeaf, {down(1)})));
  CHECK(see(topology()) == Lines{"node_appeared host:0 is back", "link_up leaf:1 host:1 4xHDR"});
  CHECK(known == topology());
}

TEST_CASE_METHOD(Watched, "what lies behind a cut is gone, but not an adapter with another port") {
  CHECK(see(look(kLeaf, {down(3)})) == Lines{"link_down leaf:3 old:7", "link_down old:1 dual:1",
                                             "link_down old:2 router:1 can no longer be reached",
                                             "node_gone old:0", "node_gone router:0"});
  CHECK(known.node(kDual)->present);
}

TEST_CASE_METHOD(Watched, "losing the origin's own link takes no node away") {
  CHECK(see(look(kDual, {down(2)})) == Lines{"link_down leaf:2 dual:2"});
  CHECK(see(topology()) == Lines{"link_up leaf:2 dual:2 4xFDR10"});
}

TEST_CASE_METHOD(Watched, "a moved origin changes only what can be reached") {
  see(look(kLeaf, {down(3)}));
  Topology seen = look(kDual, {up(1, PortKey{kOldSwitch, 1})});
  seen.origin = {kDual, 1};
  see(seen);
  CHECK(known.node(kOldSwitch)->present);
  CHECK_FALSE(known.node(kLeaf)->present);
}

TEST_CASE_METHOD(Watched, "a cable looped back to its own switch is one link") {
  CHECK(see(look(kLeaf, {down(26)})) == Lines{"link_down leaf:25 leaf:26"});
  CHECK(see(look(kLeaf, {up(26, PortKey{kLeaf, 25}, {1, Speed::HDR})})) ==
        Lines{"link_up leaf:25 leaf:26 1xHDR", "rate_changed leaf:25 leaf:26 from 2xHDR to 1xHDR"});
}

TEST_CASE_METHOD(Watched, "a moved cable takes its old port down") {
  CHECK(see(look(kLeaf, {up(9, PortKey{kHost, 1})})) ==
        Lines{"link_down leaf:1 host:1",
              "recabled leaf:9 host:1 the far end was cabled to 0x0002c90200000010:1"});
  CHECK(known.port({kLeaf, 9})->lid == Lid{10});
}

TEST_CASE_METHOD(Watched, "a port that comes up alone does not bring its old host back") {
  see(look(kLeaf, {down(1)}));
  CHECK(see(look(kLeaf, {up(1)})) == Lines{"link_up leaf:1 host:1 4xHDR"});
  CHECK_FALSE(known.node(kHost)->present);
  CHECK(see(look(Guid{7}, {up(1, PortKey{kLeaf, 1})})) ==
        Lines{"node_appeared new:0 is new",
              "recabled leaf:1 new:1 was cabled to 0x0002c90300000010:1"});
}

TEST_CASE_METHOD(Watched, "a host that reboots through Init has one change of LID") {
  Port port{.number = 1, .state = PortState::Init, .lid = Lid{GENERATE(as<uint16_t>(), 0, 0xFFFF)}};
  CHECK(see(look(kHost, {port})) ==
        Lines{"link_down leaf:1 host:1 it is back only as far as Init"});
  CHECK(known.port({kLeaf, 1})->state == PortState::Init);
  port = {.number = 1, .state = PortState::Active, .lid = Lid{70}};
  CHECK(see(look(kHost, {port})) ==
        Lines{"lid_changed host:1 from 1 to 70", "link_up leaf:1 host:1 4xHDR"});
}

TEST_CASE_METHOD(Watched, "a switch's new LID, seen at one port, holds for all") {
  CHECK(see(look(kLeaf, {{.number = 9, .lid = Lid{70}}})) ==
        Lines{"lid_changed leaf:0 from 10 to 70"});
  CHECK(known.port({kLeaf, 41})->lid == Lid{70});
  CHECK_FALSE(known.port({kLeaf, 9}));
}

TEST_CASE_METHOD(Watched, "a new description is shown as text, and a tick outlasts a scan") {
  Topology seen = topology();
  seen.node(kHost)->description = "\x1b[2J";
  seen.node(kHost)->wait_tick = 7;
  CHECK(see(seen) == Lines{"description_changed host:0 from \"node001 mlx5_0\" to \" [2J\""});
  see(topology());
  CHECK(known.node(kHost)->wait_tick == 7);
}

TEST_CASE_METHOD(Watched, "FDR10 becomes QDR only on the word of the vendor's attribute") {
  Port port = up(2, {}, {4, Speed::QDR});
  port.supported = RateChoices::only(port.rate);
  CHECK_FALSE(merge(known, look(kLeaf, {port})));
  port.supported = port.supported | RateChoices::only({4, Speed::FDR10});
  CHECK(see(look(kLeaf, {port})) == Lines{"rate_changed leaf:2 dual:2 from 4xFDR10 to 4xQDR"});
}

// Any port down, up alone, or cabled to any other, however much that contradicts itself.
Topology random_sight(const Topology& fabric, std::mt19937& random) {
  const auto any_port = [&] {
    const Node& node = fabric.nodes()[random() % fabric.nodes().size()];
    return PortKey{node.guid, node.ports[random() % node.ports.size()].number};
  };
  Topology seen;
  for (unsigned count = 1 + random() % 5; count > 0; --count) {
    const PortKey key = any_port();
    if (!seen.node(key.node)) seen.set_node({.guid = key.node});
    const std::array choices{down(key.number), up(key.number), up(key.number, any_port())};
    seen.node(key.node)->set_port(choices[random() % choices.size()]);
  }
  return seen;
}

bool is_consistent(const Topology& fabric) {
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      if (!port.up()) continue;
      const Port* far = port.far_end ? fabric.port(*port.far_end) : nullptr;
      if (!node.present || (far && far->far_end != PortKey{node.guid, port.number})) return false;
    }
  }
  return true;
}

TEST_CASE("whatever is seen, links lead both ways and one full scan puts everything right") {
  const Topology fabric = topology();
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Topology known = fabric;
    for (int step = 0; step < 8; ++step) {
      const Topology merged = merge(known, random_sight(fabric, random)).value_or(known);
      REQUIRE(is_consistent(merged));
      for (const Event& event : changes(known, merged, {})) {
        if (event.kind == EventKind::LinkDown) REQUIRE_FALSE(merged.port(*event.subject)->up());
      }
      known = merged;
    }
    REQUIRE(merge(known, fabric).value_or(known) == fabric);
  }
}

}  // namespace
}  // namespace perfmgr::discovery
