#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace test;
using namespace std::chrono_literals;
using enum Counter;
using Json = nlohmann::json;

auto on(PortKey port, Counter counter, uint64_t delta) {
  return [=](Sample& sample) {
    if (sample.port == port) sample.deltas[counter] = delta;
  };
}

auto stuck(PortKey port, Counter counter) {
  return [=](Sample& sample) {
    if (sample.port != port) return;
    sample.known = sample.known - CounterSet{counter};
    sample.saturated = {counter};
  };
}

TEST_CASE("an export has exact bytes, and says what is unknown and why") {
  Recording recording;
  recording.sweep(1, [](Sample& sample) {
    sample.deltas[XmitBytes] = UINT64_MAX - 1;
    sample.deltas[SymbolErrors] = 3;
    sample.known = kSweptCounters - CounterSet{XmitWait, Qp1Dropped};
    sample.cleared = {SymbolErrors};
    sample.saturated = {XmitWait};
    sample.gap = true;
  });
  CHECK(recording.text(export_command(),
                       {{"selector", "leaf:2"},
                        {"counters", "PortXmitData,symbol_errors,qp1_dropped,xmit_wait"}},
                       reports::Format::Csv) ==
        "time,node_guid,port,name,seconds,xmit_bytes,symbol_errors,qp1_dropped,xmit_wait,flags\n"
        "2027-01-15T08:00:00.001Z,0xf000000000000001,2,leaf,10.000,73786976294838206456,3,,,"
        "gap cleared:symbol_errors saturated:xmit_wait\n");
}

TEST_CASE("utilisation and stall use the rate that the link had at the time") {
  Recording recording;
  const auto load = [](uint64_t share) {
    return [=](Sample& sample) {
      sample.deltas[XmitBytes] = kFullWords / share;
      sample.deltas[XmitWait] = kFullTicks / share / 2;
    };
  };
  recording.sweep(6, load(10));
  recording.set_link(1, {1, Speed::HDR});
  recording.sweep(6, load(8));
  const Json steps =
      recording.json(history_command(), {{"selector", "leaf:1"}, {"step", "1m"}})["history"];
  REQUIRE(steps.size() == 2);
  CHECK(steps[0]["xmit_utilisation"] == Approx(0.1));
  CHECK(steps[0]["stall"] == Approx(0.05));
  CHECK(steps[0]["stalled_seconds"] == Approx(3));
  CHECK(steps[0]["lost_bytes_per_second"] == Approx(1.25e9));
  CHECK(steps[1]["xmit_utilisation"] == Approx(0.5));
  CHECK(steps[1]["stall"] == Approx(0.25));
  CHECK(steps[1]["events"] == Json{"rate_changed"});

  const Json whole = recording.json(top_command(), {{"selector", "leaf:1"}})["top"][0];
  CHECK(whole["xmit_utilisation"] == Approx((0.1 + 0.125) / 1.25));
  CHECK(whole["peak_utilisation"] == Approx(0.5).epsilon(0.01));
  CHECK(whole["stall"] == Approx(0.15));
  CHECK(whole["flags"].empty());
}

TEST_CASE("a link that comes back slower is not more than full") {
  Recording recording;
  recording.sweep(1);
  recording.set_link(1, {1, Speed::HDR});
  recording.sweep(1, [](Sample& sample) {
    sample.deltas[XmitBytes] = kFullWords * 3 / 4;
    sample.gap = true;
  });
  const Json top = recording.json(top_command(), {{"selector", "leaf:1"}})["top"][0];
  CHECK(top["peak_utilisation"] == 1);
  const Json last =
      recording.json(history_command(), {{"selector", "leaf:1"}, {"step", "10s"}})["history"]
          .back();
  CHECK(last["xmit_utilisation"] == 1);
  CHECK_THAT(last["flags"].dump(), mentions("estimate:xmit_utilisation"));
}

TEST_CASE("a stall is an estimate where the device gave no tick") {
  Recording recording;
  recording.sweep(2, on({kNode1, 1}, XmitWait, kFullTicks / 2));
  CHECK_THAT(recording.text(top_command(), {{"by", "stall"}}), mentions("~50.0%"));
}

TEST_CASE("missed sweeps are a hole, and their counts land in the step that ends it") {
  Recording recording;
  recording.sweep(6);
  recording.sweep(18,
                  [](Sample& sample) { sample.duration = sample.port.node == kLeaf ? 10s : 0s; });
  recording.sweep(1, [](Sample& sample) {
    if (sample.port.node == kLeaf) return;
    sample.duration = 190s;
    sample.gap = true;
    sample.deltas[XmitBytes] = 190;
  });
  const Json rows =
      recording.json(history_command(), {{"selector", "node1"}, {"step", "1m"}})["history"];
  REQUIRE(rows.size() == 3);
  CHECK(rows[0]["xmit_bytes"] == 0);
  CHECK(rows[1]["xmit_bytes"].is_null());
  CHECK(rows[1]["until"] == Recording::at(240));
  CHECK(rows[2]["xmit_bytes"] == 760);
  CHECK(rows[2]["xmit_bytes_per_second"] == 4);
  CHECK(rows[2]["flags"] == Json{"gap"});

  const Json summed = recording.json(
      history_command(),
      {{"selector", "node1,leaf"}, {"per", "all"}, {"step", "1m"}, {"counters", "xmit_packets"}});
  CHECK(summed["history"][0]["flags"].empty());
  CHECK(summed["history"][1]["flags"][0] == "partial:xmit_packets");
}

TEST_CASE("the past is judged by the interval and mode that it was recorded in") {
  Recording recording;
  recording.sweep(6, on({kLeaf, 1}, SymbolErrors, 1));
  recording.sweep(6,
                  [](Sample& sample) { sample.duration = sample.port.node == kLeaf ? 10s : 0s; });
  const auto flags = [&](const char* selector, int since, int until) {
    const Given given{{"selector", selector},          {"per", "all"},
                      {"counters", "symbol_errors"},   {"step", "1h"},
                      {"since", Recording::at(since)}, {"until", Recording::at(until)}};
    return recording.json(history_command(), given)["history"][0]["flags"];
  };
  recording.reconfigure({.interval = 1s});
  recording.sweep();
  CHECK(flags("leaf:1", 1, 39).empty());
  recording.reconfigure({.mode = Mode::Health});
  recording.sweep();
  CHECK(flags("leaf,node1", 60, 110) == Json{"partial:symbol_errors"});
}

TEST_CASE("every step of a history adds up to the same total") {
  Recording recording;
  uint64_t next = 0;
  recording.sweep(100, [&](Sample& sample) { sample.deltas[RcvBytes] = ++next; });
  for (const char* per : {"port", "all"}) {
    for (const char* step : {"10ms", "10s", "25s", "5m", "1d"}) {
      INFO(per << " " << step);
      const Json report = recording.json(history_command(), {{"per", per}, {"step", step}});
      uint64_t sum = 0;
      for (const Json& row : report["history"]) sum += row["rcv_bytes"].get<uint64_t>();
      CHECK(sum == 4 * next * (next + 1) / 2);
    }
  }
}

TEST_CASE("a host's history spans a change of its adapter") {
  Recording recording;
  recording.sweep(6, on({kNode2, 1}, XmitBytes, 1));
  recording.add_host(Guid{0x22}, "node2 mlx5_0", 2);
  recording.sweep(6, on({Guid{0x22}, 1}, XmitBytes, 2));
  const Json rows = recording.json(
      history_command(), {{"selector", "node2"}, {"per", "host"}, {"step", "1m"}})["history"];
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["xmit_bytes"] == 24);
  CHECK(rows[1]["xmit_bytes"] == 48);
  const Json then =
      recording.json(ports_command(), {{"selector", "node2"}, {"at", Recording::at(30)}})["ports"];
  REQUIRE(then.size() == 1);
  CHECK(then[0]["node_guid"] == to_string(kNode2));
}

TEST_CASE("top ranks ports, and counts a link's traffic once") {
  Recording recording;
  recording.sweep(3, [](Sample& sample) {
    on({kLeaf, 1}, XmitBytes, 100)(sample);
    on({kNode1, 1}, RcvBytes, 100)(sample);
    on({kNode2, 1}, XmitBytes, 300)(sample);
    on({kLeaf, 2}, RcvBytes, 300)(sample);
    on({kNode2, 1}, SymbolErrors, 1)(sample);
  });
  const auto top = [&](const char* by, const char* per) {
    return recording.json(top_command(), {{"by", by}, {"per", per}})["top"];
  };
  CHECK(top("PortXmitData", "port")[0]["name"] == "node2 mlx5_0");
  CHECK(top("xmit_bytes", "port").size() == 2);
  const Json link = top("bytes", "link")[0];
  CHECK(link["far_name"] == "node2 mlx5_0");
  CHECK(link["bytes"] == 3600);
  CHECK(link["errors"] == 3);
  CHECK(top("utilisation", "host")[1]["name"] == "node1");
  CHECK(top("bytes", "switch")[0]["bytes"] == 4800);
  CHECK(top("stall", "port").empty());
  CHECK_THROWS_WITH(top("stal", "port"), mentions("Did you mean 'stall'"));
}

TEST_CASE("a stuck counter is not taken for a quiet one") {
  Recording recording;
  recording.sweep(3, [](Sample& sample) {
    stuck({kNode1, 1}, XmitWait)(sample);
    stuck({kNode2, 1}, SymbolErrors)(sample);
  });
  CHECK_THAT(recording.text(history_command(), {{"selector", "node1"}}), mentions("stuck"));
  CHECK_THAT(recording.text(top_command(), {{"by", "stall"}}), mentions("1 with a stuck counter"));
  CHECK_THAT(recording.text(errors_command()), mentions("On 1 port, an error counter is stuck"));
  const Json listed = recording.json(errors_command(), {{"stuck", "true"}})["errors"];
  REQUIRE(listed.size() == 1);
  CHECK(listed[0]["count"].is_null());
  CHECK(listed[0]["flags"] == Json{"saturated:count"});
}

TEST_CASE("errors lists the worst cable first, with both ends and the details") {
  Recording recording;
  recording.details = {
      {{kLeaf, 2}, recording.now + 1ms, 10s, HeadOfQueueDiscards, false, false, 7}};
  recording.sweep(1, [](Sample& sample) {
    on({kLeaf, 1}, SymbolErrors, 8)(sample);
    on({kLeaf, 2}, XmitDiscards, 7)(sample);
    on({kNode2, 1}, RcvErrors, 2)(sample);
  });
  recording.sweep(2);
  const Json report = recording.json(errors_command());
  REQUIRE(report["errors"].size() == 3);
  CHECK(report["errors"][2]["counter"] == "symbol_errors");
  CHECK(report["errors"][2]["far_name"] == "node1 mlx5_0");
  CHECK(report["details"][0]["counter"] == "head_of_queue_discards");
  CHECK(recording.json(errors_command(), {{"selector", "node2"}})["errors"].size() == 2);
  CHECK(recording.json(errors_command(), {{"since", Recording::at(5)}})["errors"].empty());
  const Given detail{{"selector", "leaf:2"}, {"counters", "head_of_queue_discards"}};
  CHECK(recording.json(history_command(), detail)["history"][0]["head_of_queue_discards"] == 7);
  CHECK(recording.json(export_command(), detail)["details"][0]["delta"] == 7);
}

TEST_CASE("watch plays back a line for each sweep") {
  Recording recording;
  uint64_t words = 0;
  recording.sweep(5, [&](Sample& sample) {
    if (sample.port.node == kNode1) sample.deltas[RcvBytes] = ++words;
  });
  std::istringstream lines(recording.text(
      watch_command(), {{"selector", "node1"}, {"since", Recording::at(10)}, {"count", "4"}},
      reports::Format::Json));
  std::vector<int> bytes;
  for (std::string line; std::getline(lines, line);)
    bytes.push_back(Json::parse(line)["rcv_bytes"]);
  CHECK(bytes == std::vector{8, 12, 16, 20});
}

TEST_CASE("where samples have expired, the answer says that it is coarser") {
  Recording recording({}, {.samples = 10min});
  recording.sweep(350, on({kLeaf, 1}, XmitBytes, 1));
  const Json report = recording.json(history_command(), {{"selector", "leaf:1"}, {"step", "10s"}});
  CHECK(report["step_seconds"] == 300);
  CHECK(report["history"][0]["xmit_bytes"] == 120);
  CHECK_THAT(report["notes"].dump(), mentions("Only 5m rollups"));
  CHECK_THAT(recording.text(top_command(), {{"since", Recording::at(70)}}),
             mentions("Only 5m rollups"));
  const Json ragged = recording.json(
      history_command(), {{"selector", "leaf:1"}, {"since", Recording::at(70)}, {"step", "5m"}});
  CHECK(ragged["history"][0]["time"] == Recording::at(0));
  CHECK_THAT(ragged["notes"].dump(), mentions("so this is about"));
  CHECK_THAT(recording.text(export_command()), mentions("Older samples have expired"));
}

}  // namespace
}  // namespace perfmgr::commands
