#include "discovery/dump.h"
#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

constexpr Guid kLeaf{0xa0};
const std::string kSwitchLines =
    "SW     1  4 0x00000000000000a0 4x ???                 'leaf # 1'\n"
    "SW     1  2 0x00000000000000a0 1x DDR - CA  3  2 0x00000000000000b2 ( 'leaf # 1' - 'n1' )\n"
    "SW     1  1 0x00000000000000a0 4x QDR - CA  2  1 0x00000000000000b1 ( 'leaf # 1' - 'n1' )\n";

}  // namespace

TEST_CASE("the list of ports gives the fabric, with an adapter's ports together") {
  const std::string adapter_line =
      "CA  2  1 0x00000000000000b1 4x QDR - SW  1  1 0x00000000000000a0 ( 'n1' - 'leaf # 1' )\n";
  const Topology topology = parse_dump(adapter_line + kSwitchLines, "list");
  CHECK(topology == parse_dump(kSwitchLines, "list"));
  CHECK(topology == parse_dump("\x1b[1;31m" + kSwitchLines + "\x1b[0m", "list"));
  REQUIRE(topology.nodes().size() == 2);
  CHECK(topology.node(kLeaf)->description == "leaf # 1");
  CHECK(topology.node(kLeaf)->port_count == 4);
  CHECK(topology.port({kLeaf, 2})->far_end == PortKey{Guid{0xb1}, 2});
  CHECK(to_string(topology.port({Guid{0xb1}, 2})->rate) == "1xDDR");
  CHECK(topology.port({Guid{0xb1}, 2})->lid == Lid{3});

  const std::string progress =
      "DR path slid 0; dlid 0; 0 -> new Channel Adapter {00000000000000b0} portnum 1 lid 0-0\n";
  CHECK(parse_dump(progress + kSwitchLines, "list").port({kLeaf, 1})->far_end->node == Guid{0xb0});
}

TEST_CASE("a list of ports that is cut is refused by line") {
  CHECK_THROWS_WITH(parse_dump(kSwitchLines.substr(0, kSwitchLines.size() - 9), "list"),
                    mentions("list:3: the line is cut short"));
  CHECK_THROWS_WITH(
      parse_dump(kSwitchLines + "SW 1 3 0xa0 4x QDR - SW 9 1 0xc0 ( 'leaf # 1' - 'top' )", "list"),
      mentions("list:4:") && mentions("Part of the dump is missing"));
}

TEST_CASE("ibdiagnet's labels are kept, and do not hide a port's GUID") {
  const LabelledDump dump = parse_labelled_dump(
      "Switch 65 \"S-00000000000000a0\" # \"leaf\" enhanced port 0 lid 1 lmc 0\n"
      "[3](1/2/1) \"H-00000000000000b0\"[1](b7) # \"n1\" lid 3 4xNDR\n"
      "Ca 1 \"H-00000000000000b0\" # \"n1\"\n"
      "[1](B9D0F0/0/0/1)(b7) \"S-00000000000000a0\"[3] # lid 3 lmc 0 \"leaf\" lid 1 4xNDR\n",
      "dump");
  CHECK(dump.labels ==
        decltype(dump.labels){{{kLeaf, 3}, "1/2/1"}, {{Guid{0xb0}, 1}, "B9D0F0/0/0/1"}});
  CHECK(dump.topology.port({Guid{0xb0}, 1})->guid == Guid{0xb7});
}

}  // namespace perfmgr::discovery
