#include "naming/selector.h"

#include "base/error.h"
#include "tests/naming/site.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
namespace {

using Texts = std::vector<std::string>;

struct Mixed : test::Tree {
  Guid managed = add_switch("MF0;sw1:MQM8700/U1");

  Mixed() : Tree(2, 2) {
    cable(managed, spines[0]);
    cable(add_switch("MF0;core:CS7500/L01/U1"), spines[0]);
    cable(add_switch("MF0;core:CS7500/S01/U1"), spines[0]);
    add_host("node001 mlx5_1", {managed, 2});
    map.names = {{spines[1], "row 2, rack:7"}};
    rename();
  }
};

}  // namespace

TEST_CASE("a selector is a name, host, list, glob or address, with or without a port") {
  const Mixed site;
  const std::string guid = to_string(site.hosts[1]);
  const std::vector<std::pair<std::string, Texts>> cases{
      {"sw1", {"sw1"}},
      {" SW1:12 ", {"sw1:12"}},
      {"sw1:[1-2]", {"sw1:1", "sw1:2"}},
      {"MF0;sw1:MQM8700/U1", {"sw1"}},
      {"MF0;sw1:MQM8700/U1:3", {"sw1:3"}},
      {"core", {"core/L01", "core/S01"}},
      {"node001", {"node001 mlx5_0", "node001 mlx5_1"}},
      {"node001 mlx5_1:1", {"node001 mlx5_1:1"}},
      {"node[002-003,099]", {"node002 mlx5_0", "node003 mlx5_0"}},
      {"node[001-002] mlx5_1", {"node001 mlx5_1"}},
      {"leaf-node[001-004]:5", {"leaf-node[001-004]:5"}},
      {"leaf-node[001-004],sw1:1,sw1,sw1", {"leaf-node[001-004]", "sw1"}},
      {"row 2, rack:7", {"row 2, rack:7"}},
      {"row 2, rack:7:1", {"row 2, rack:7:1"}},
      {"spine-02", {"row 2, rack:7"}},
      {"leaf*:1", {"leaf-node[001-004]:1", "leaf-node[005-008]:1"}},
      {"leaf-node[005-008]*", {"leaf-node[005-008]"}},
      {"n*[007-008]", {"node007 mlx5_0", "node008 mlx5_0"}},
      {"core/[a-m]??", {"core/L01"}},
      {guid, {"node002 mlx5_0"}},
      {guid + ":1", {"node002 mlx5_0:1"}},
      {"0002:c903:0000:0050", {"node002 mlx5_0"}},
      {"0x2C90300000051", {"node002 mlx5_0:1"}},
      {"lid:5", {"node002 mlx5_0:1"}},
      {"lid:0x1:4", {"spine-01:4"}},
      {"lid:[4-5]", {"node001 mlx5_0:1", "node002 mlx5_0:1"}},
  };
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK(site.select(each.first) == each.second);
  }
}

TEST_CASE("a name and port that have sixteen hex digits between them are no GUID") {
  Mixed site;
  site.add_host("abcdefabcdefabc", {site.managed, 9});
  site.rename();
  CHECK(site.select("abcdefabcdefabc:1") == Texts{"abcdefabcdefabc:1"});
}

TEST_CASE("a miss suggests the nearest names") {
  const Mixed site;
  CHECK_THROWS_WITH(site.select("ndoe003"), mentions("Did you mean 'node003'?"));
  CHECK_THROWS_WITH(site.select("sw1,spine01:4"), mentions("Did you mean 'spine-01'?"));
  CHECK_THROWS_WITH(site.select("rack"), mentions("'row 2, rack:7'"));
  CHECK_THROWS_WITH(site.select("zzzzzz"), mentions("perfmgr-map list"));
}

TEST_CASE("an ambiguous selector lists the candidates") {
  Mixed site;
  CHECK_THROWS_WITH(site.select(test::kUnmanaged),
                    mentions(to_string(site.spines[0])) && mentions(to_string(site.spines[1])));
}

TEST_CASE("a malformed selector is refused even with no nodes") {
  for (const char* selector :
       {"", " , ", "n[1-", "n[1-9999999999]", "n[1-9999]*", "sw1:0", "sw1:300", "lid:0", "lid:x"}) {
    CAPTURE(selector);
    CHECK_THROWS_AS(match(selector, {}, {}), UsageError);
  }
}

TEST_CASE("match names the hosts that the fabric lacks") {
  const Mixed site;
  const Matches matches = match("node[008-009],gpu*,sw9:1", list_nodes(site.topology), site.names);
  CHECK(matches.found == std::vector<Selection>{{site.hosts[7]}});
  CHECK(matches.missed == Texts{"node009", "gpu*", "sw9:1"});
}

TEST_CASE("a host includes its adapters that are down") {
  Mixed site;
  site.switch_off(site.hosts[0]);
  site.switch_off(site.hosts[1]);
  CHECK(site.select("node[001-002]") ==
        Texts{"node001 mlx5_0", "node002 mlx5_0", "node001 mlx5_1"});
  CHECK(site.select("node001*") == Texts{"node001 mlx5_0", "node001 mlx5_1"});
}

TEST_CASE("no description captures a selector meant for other nodes") {
  for (const std::string selector :
       {"node[002-003]", "sw1:1", "sw1", "*-01", "sw1,core", "lid:1", "0x0002c90300000010"}) {
    Mixed site;
    const Texts before = site.select(selector);
    site.add_host(selector, {site.managed, 9});
    site.rename();
    CAPTURE(selector);
    CHECK(site.select(selector) == before);
  }
}

}  // namespace perfmgr::naming
