#include "discovery/dump.h"

#include <sstream>

#include "base/file.h"
#include "tests/discovery/site.h"
#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

using namespace site;

std::string site_text() { return read_text_file(kPath, 1 << 20); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string wrapped(const std::string& text, size_t width) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; getline(lines, line); result += line + '\n') {
    while (line.size() > width) {
      const size_t space = line.rfind(' ', width);
      result += line.substr(0, space) + '\n';
      line.erase(0, space + 1);
    }
  }
  return result;
}

TEST_CASE("a dump gives every node and both ends of every link") {
  const Topology fabric = topology();
  CHECK(fabric.nodes().size() == 6);
  CHECK(fabric.origin == PortKey{kDual, 2});
  const Node& dual = *fabric.node(kDual);
  CHECK(dual == Node{.guid = kDual,
                     .system_guid = Guid{0x2c90300000023},
                     .vendor_id = 0x2c9,
                     .device_id = 0x1003,
                     .port_count = 2,
                     .description = "node002 mlx4_0",
                     .ports = {{1,
                                PortState::Active,
                                Lid{2},
                                0,
                                Guid{0x2c90300000021},
                                {4, Speed::QDR},
                                {},
                                {},
                                PortKey{kOldSwitch, 1}},
                               {2,
                                PortState::Active,
                                Lid{3},
                                0,
                                Guid{0x2c90300000022},
                                {4, Speed::FDR10},
                                {},
                                {},
                                PortKey{kLeaf, 2}}}});
  CHECK(
      *fabric.port({kLeaf, 25}) ==
      Port{25, PortState::Active, Lid{10}, 0, kLeaf, {2, Speed::HDR}, {}, {}, PortKey{kLeaf, 26}});
  CHECK(fabric.node(kAggregator)->type == NodeType::AggregationNode);
  CHECK(fabric.node(kRouter)->type == NodeType::Router);
}

TEST_CASE("a pasted dump reads as the clean one does") {
  const std::string text = site_text();
  for (const std::string& pasted : {
           replaced(text, "\t", " "),
           replaced(text, "\t", ""),
           replaced(text, "\t", "\u00A0 "),
           replaced(text, "\"", "\u201D"),
           replaced(text, "\n", "\r\n"),
           replaced(text, "\n", "\n\n"),
           replaced(text, "\n", "  \n    "),
           "Switch 3 is the one.\n\nOn Monday you wrote:\n> > " + replaced(text, "\n", "\n> > "),
           "[root@head ~]# ibnetdiscover\n[1] 4242\n" + text + "[root@head ~]# exit\n[1]+ Done\n",
           replaced(text, "\n[25]", "\nibwarn: [77] _do_madrpc: recv failed\n[25]"),
           text.substr(0, text.size() - 1),
       }) {
    CAPTURE(pasted);
    CHECK(parse_dump(pasted, "mail") == topology());
  }
}

TEST_CASE("a dump that mail has wrapped reads as the clean one does") {
  const std::string text = replaced(replaced(site_text(), "\t", " "), "-  M", "M");
  for (size_t width = 56; width < 110; ++width) {
    CAPTURE(width, wrapped(text, width));
    REQUIRE(parse_dump(wrapped(text, width), "mail") == parse_dump(text, "clean"));
  }
}

TEST_CASE("the extras of ibnetdiscover -g and -f change nothing") {
  std::string text = "Chassis 1 (guid 0x8f104)\nHostname: x\n\n# Spine Nodes" + site_text();
  text = replaced(text, "(2c90200000010)\n", "(2c90200000010)\t# ISR9288 Spine 1 Chip 1\n");
  text = replaced(text, "sysimgguid=0x2c90200000010", "sysimgguid=0x2c90200000010\t\t# Chassis 1");
  text = replaced(text, "[3]", "[3][ext 12]");
  text = replaced(text, "[2](2c90300000022) \t\t", "[2][ext 4] (2c90300000022) \t\t");
  CHECK(parse_dump(replaced(text, "4xHDR", "4xHDR s=4 w=2 v=4"), "grouped") == topology());
}

TEST_CASE("a net file gets the GUIDs that ibsim would give, and what it omits is unknown") {
  const Topology fabric = read_dump("tests/fuzz/seeds/dump/ibsim.net");
  CHECK(fabric.origin == PortKey{Guid{0x100000}, 1});
  CHECK(fabric.node(Guid{0x200000})->description == "left");
  CHECK(fabric.node(Guid{0x200001})->description == "spare");
  CHECK(fabric.port({Guid{0x200001}, 3})->lid == Lid{9});
  CHECK(*fabric.port({Guid{0x100003}, 2}) ==
        Port{2, PortState::Active, {}, 0, Guid{0x100005}, {}, {}, {}, PortKey{Guid{0x200000}, 2}});
}

TEST_CASE("a cable that only one end lists has two ends") {
  const std::string line = "[1](2c90300000011) \t\"S-0002c90200000010\"[1]";
  CHECK(parse_dump(replaced(site_text(), line, ""), "x") == topology());
}

TEST_CASE("a description cannot pass for anything else") {
  const std::string hostile = GENERATE("x\" lid 99 1xSDR", "\" base port 0 lid 7 lmc 0 \"",
                                       "# [9] \"S-1\"[1]", "", "\"", " lid 5 lmc 0", "devid=0x1");
  Topology fabric = topology();
  fabric.node(kHost)->description = fabric.node(kOldSwitch)->description = hostile;
  const std::string text = replaced(site_text(), "node001 mlx5_0", hostile);
  CHECK(parse_dump(replaced(text, "SwitchX -  Mellanox Technologies", hostile), "x") == fabric);
  CHECK(parse_dump(format_dump(fabric), "x") == fabric);
}

TEST_CASE("a damaged dump is refused by line") {
  const std::string text = site_text();
  const auto parse = [](const std::string& dump) { parse_dump(dump, "f"); };
  CHECK_THROWS_WITH(parse(text.substr(0, text.find("vendid=0x2c9\ndevid=0xc839"))),
                    mentions("f:24: this port leads to \"R-0002c90400000010\""));
  CHECK_THROWS_WITH(parse(text.substr(text.find("[1]"))), mentions("f:1: a port comes before"));
  CHECK_THROWS_WITH(parse(text + text), mentions("described twice"));
  CHECK_THROWS_WITH(parse(replaced(text, "\"[26]", "\"[3]")), mentions("has two cables"));
  CHECK_THROWS_WITH(parse(replaced(text, "Switch\t41", "Switch\t40")),
                    mentions("f:16: 0x0002c90200000010 has no port 41"));
  CHECK_THROWS_WITH(parse(replaced(text, "[25]\t", "[256]\t")), mentions("f:14: ports are"));
  CHECK_THROWS_WITH(parse(replaced(text, "mlx5_0\"\n", "ml\n")), mentions("f:31: the line is cut"));
  CHECK_THROWS_WITH(parse(replaced(text, "devid=", "devid=3D")),
                    mentions("f:7: expected a number"));
  CHECK_THROWS_WITH(parse("Switch\t : 0x0002c90200000010 ports 36\n"), mentions("no nodes"));
}

TEST_CASE("a written dump has ibnetdiscover's lines, with names, and only what is there now") {
  Topology fabric = topology();
  CHECK(parse_dump(format_dump(fabric), "written") == fabric);
  fabric.node(kHost)->present = false;
  fabric.port({kLeaf, 1})->state = PortState::Down;
  fabric.node(kRouter)->description = "a\nSwitch 1 \"b\"";
  const std::string text = format_dump(fabric, {{kDual, {.automatic = "rack3"}}});
  CHECK_THAT(text, mentions("\n[2]\t\"H-0002c90300000020\"[2](2c90300000022) \t\t"
                            "# \"rack3\" lid 3 4xFDR10\n"));
  CHECK_THAT(text, !mentions("2c90300000010"));
  CHECK(parse_dump(text, "written").nodes().size() == 5);
}

}  // namespace
}  // namespace perfmgr::discovery
