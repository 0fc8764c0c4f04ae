#include "fabric/clear_command.h"
#include "fabric/load.h"
#include "fabric/summary.h"
#include "tests/support/catch.h"

using namespace perfmgr;
using enum Counter;

TEST_CASE("GUIDs keep all 64 bits in every spelling") {
  const Guid guid{0xf4521403001165a0};
  CHECK(to_string(Guid{0x2c9}) == "0x00000000000002c9");
  for (const char* text : {"0xF4521403001165A0", "f4521403001165a0", "f452:1403:0011:65a0"}) {
    CHECK(parse_guid(text) == guid);
  }
  for (const char* text : {"", "0x", "cafe", "0x1f4521403001165a0", "0x12g"}) {
    CHECK_FALSE(parse_guid(text));
  }
}

TEST_CASE("a link's data rate leaves out the line coding") {
  CHECK(parse_link_rate("4xEDR")->data_bytes_per_second() == 1.25e10);
  CHECK(parse_link_rate("4xEDR")->signalling_bytes_per_second() == 1.2890625e10);
  CHECK(parse_link_rate("4xQDR")->data_bytes_per_second() == 4e9);
  CHECK(parse_link_rate("2xndr") == LinkRate{2, Speed::NDR});
  CHECK_FALSE(parse_link_rate("3xHDR"));
}

TEST_CASE("counters are found by either name, and a miss suggests one") {
  CHECK(parse_counter("portxmitwait") == XmitWait);
  CHECK(parse_counter("symbol_errors") == SymbolErrors);
  CHECK_THROWS_WITH(parse_counter("xmit_byte"), mentions("'xmit_bytes'"));
}

TEST_CASE("a 32-bit PortXmitWait fills in the stalled time that its ASIC is known for") {
  const auto [device, tick, speed, seconds] = GENERATE(table<uint16_t, uint8_t, Speed, double>({
      {0xD2F0, 7, Speed::HDR, 1.4},
      {0xD2F2, 7, Speed::NDR, 0.7},
      {0xCB20, 31, Speed::EDR, 44},
  }));
  Node node{.type = NodeType::Switch, .device_id = device, .wait_tick = tick};
  const Port port{.rate = {4, speed}};
  CHECK(stall_scale(node, port).seconds * 0x1p32 == Approx(seconds).epsilon(0.02));
  CHECK_FALSE(stall_scale(node, port).estimate);
  node.wait_tick.reset();
  CHECK(stall_scale(node, port).estimate);
}

TEST_CASE("a multi-plane adapter's counts are set against all of its planes") {
  Node adapter;
  for (const uint8_t plane : {1, 2, 3, 4}) {
    adapter.set_port({.number = plane, .lid = Lid{7}, .guid = Guid{1}, .rate = {1, Speed::XDR}});
  }
  const double one_plane = adapter.ports[0].rate.data_bytes_per_second();
  CHECK(link_scale(adapter, adapter.ports[0]).bytes_per_second == 4 * one_plane);
  adapter.type = NodeType::Switch;
  CHECK(link_scale(adapter, adapter.ports[0]).bytes_per_second == one_plane);
}

TEST_CASE("a clear command selects only the counters asked for") {
  CHECK(clear_command(Lid{12}, 3, {XmitWait}, {}) == "perfquery -R 12 3 0x10000");
  CHECK(clear_command(Lid{12}, 3, {XmitBytes, LinkDowned}, kTrafficCounters) ==
        "perfquery -R 12 3 0x4; perfquery -x -R 12 3 0x1");
}

TEST_CASE("a summary keeps the peak, and is a lower bound where a sample was unknown") {
  Sample burst{.duration = Milliseconds(500), .known = {XmitBytes, XmitWait}};
  burst.deltas[XmitBytes] = 100;
  Summary summary;
  summary.add(burst);
  summary.add(Sample{.duration = Milliseconds(1500), .known = {XmitBytes}});
  CHECK(summary.mean_rate(XmitBytes) == 50);
  CHECK(summary.peak_rate(XmitBytes) == 200);
  CHECK_FALSE(summary.lower_bound(XmitBytes));
  CHECK(summary.lower_bound(XmitWait));
  CHECK_FALSE(summary.mean_rate(RcvBytes));
}
