#include <fmt/core.h>

#include "discovery/dump.h"
#include "perfmgr/history/quick_select.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace test;
using namespace std::chrono_literals;
using Json = nlohmann::json;

// At 30 s node2 is pulled, and at 60 s it is back and node1 is slower.
struct Eventful : Recording {
  Eventful() {
    sweep(3);
    set_link(2, kHdr, PortState::Down);
    sweep(3);
    set_link(2, kHdr);
    set_link(1, {4, Speed::EDR});
    sweep(3);
  }
};

TEST_CASE_METHOD(Eventful, "a port that is down keeps its far end") {
  const Json ports =
      json(ports_command(), {{"selector", "leaf"}, {"at", at(45)}, {"state", "down"}})["ports"];
  REQUIRE(ports.size() == 1);
  CHECK(ports[0]["port"] == 2);
  CHECK(ports[0]["far_name"] == "node2 mlx5_0");
  CHECK(json(ports_command(), {{"selector", "leaf:1"}})["ports"][0]["speed"] == "EDR");
  CHECK_THROWS_WITH(json(ports_command(), {{"selector", "leaf:9"}}),
                    mentions("no cable in port 9"));
}

TEST_CASE_METHOD(Eventful,
                 "events are found from either end, by kind, and the latest first to be kept") {
  CHECK(json(events_command(), {{"selector", "node2"}})["events"].size() == 2);
  CHECK(json(events_command(), {{"selector", "leaf:1"}})["events"][0]["kind"] == "rate_changed");
  CHECK(json(events_command(), {{"kind", "link-down"}})["events"][0]["time"] == at(30));
  const Json latest = json(events_command(), {{"selector", "leaf:2"}, {"limit", "1"}});
  REQUIRE(latest["events"].size() == 1);
  CHECK(latest["events"][0]["kind"] == "link_up");
  CHECK_THAT(latest["notes"].dump(), mentions("there are more"));
}

TEST_CASE_METHOD(Eventful, "a difference of topologies leaves out what was undone") {
  const Json changes = json(topology_command(), {{"since", at(10)}})["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["kind"] == "rate_changed");
  CHECK(json(topology_command(), {{"since", at(10)}, {"until", at(45)}})["changes"][0]["kind"] ==
        "link_down");
}

TEST_CASE_METHOD(Eventful, "a past topology can be read back as a dump") {
  const Topology read = discovery::parse_dump(
      text(topology_command(), {{"at", at(10)}, {"format", "ibnetdiscover"}}), "dump");
  CHECK(read.nodes().size() == 3);
  CHECK(read.port({kLeaf, 1})->rate == kHdr);
  const Json part = json(topology_command(), {{"selector", "node1"}});
  CHECK(part["links"].size() == 1);
  CHECK(part["nodes"].size() == 2);
}

TEST_CASE("a map given to the query renames all of history, and names stay text in a drawing") {
  Recording recording;
  recording.sweep(2);
  recording.environment.node_name_map =
      recording.folder.write("map", "0xf000000000000001 \"rack\\N&lt;\"\nnonsense\n");
  const Json report = recording.json(export_command(), {{"selector", "rack*"}});
  CHECK(report["samples"][0]["name"] == "rack\\N&lt;");
  CHECK_THAT(report["notes"].dump(), mentions("map:2"));
  CHECK_THAT(recording.text(topology_command(), {{"format", "dot"}}),
             mentions(R"(label="rack\\N&amp;lt;")"));
}

TEST_CASE("SQL sees a map that is given to the query, and leaves the stored names alone") {
  Recording recording;
  recording.sweep(2);
  const auto names = [&](const std::string& table, const std::string& column) {
    const std::string sql = fmt::format("SELECT DISTINCT {} AS n FROM {} WHERE node_guid = '{}'",
                                        column, table, to_string(kLeaf));
    return recording.json(sql_command(), {{"statement", sql}})["rows"][0]["n"];
  };
  recording.environment.node_name_map = recording.folder.write("map", "0xf000000000000001 rack\n");
  CHECK(names("samples", "node") == "rack");
  CHECK(names("named_ports", "node") == "rack");
  recording.environment.node_name_map = "";
  CHECK(names("samples", "node") == "leaf");
}

TEST_CASE("events of several days come once each, in order, and mark their rows") {
  Recording recording;
  for (int day = 0; day < 4; ++day) {
    recording.set_link(2, kHdr, day % 2 ? PortState::Down : PortState::Active);
    recording.sweep(2);
    recording.now += 24h - 20s;
  }
  const Given week{{"since", "7d"}};
  const Json events = recording.json(events_command(), week)["events"];
  REQUIRE(events.size() == 3);
  for (int day = 1; day < 4; ++day) CHECK(events[day - 1]["time"] == Recording::at(day * 86400));
  const Json rows = recording.json(history_command(), {{"since", "7d"}, {"step", "1d"}})["history"];
  REQUIRE(rows.size() == 4);
  CHECK(rows[2]["events"] == Json{"link_up"});
  CHECK(rows[3]["events"] == Json{"link_down"});
}

TEST_CASE("a slip in a selector or a time is met with what was meant") {
  Recording recording;
  recording.sweep(2);
  const std::pair<Given, const char*> cases[] = {
      {{{"selector", "leaf/2"}}, "Did you mean 'leaf:2'"},
      {{{"selector", "leaf P2"}}, "Did you mean 'leaf:2'"},
      {{{"selector", "17"}}, "Did you mean 'lid:17'"},
      {{{"selector", "node1 node2"}}, "Did you mean 'node1,node2'"},
      {{{"selector", "leaf:99"}}, "leaf has no port 99, only 40 ports"},
      {{{"since", "yesterday"}, {"selector", "14:00"}}, "--since 'yesterday 14:00'"},
      {{{"since", "2099-01-01"}}, "still to come"},
      {{{"kind", "linkdown"}}, "Did you mean 'link_down'"}};
  for (const auto& slip : cases) {
    CHECK_THROWS_WITH(recording.text(events_command(), slip.first), mentions(slip.second));
  }
}

TEST_CASE("the quick way to resolve a selector agrees with the full one") {
  Recording recording;
  uint8_t port = 2;
  for (const char* description :
       {"node1 mlx5_1", "node10 mlx5_0", "NODE2 hca", "leaf", "node_ x", "solo"}) {
    ++port;
    recording.add_host(Guid{0x20U + port}, description, port);
  }
  recording.sweep(2);
  recording.add_host(Guid{0x40}, "node10 mlx5_0", 4);
  recording.sweep(2);
  storage::Reader reader(recording.environment.database);
  size_t answered = 0;
  for (const Period period : {Period{kStart, kStart + 5s}, Period{kStart, recording.now}}) {
    for (const char* selector : {"node1", "NODE1", "node1:1", "node1 mlx5_1", "node2", "node10",
                                 "node_", "node%", "solo", "leaf", "leaf:2", "leaf:[1-3]", "0x11",
                                 "0xf000000000000001:2", "lid:17", "node*", "node[1-2]"}) {
      INFO(selector);
      const auto quick = quick_select(reader, selector, period);
      answered += !quick.empty();
      if (!quick.empty())
        CHECK(quick == naming::select(selector, reader.nodes(period), reader.names()));
    }
  }
  CHECK(answered >= 20);
}

TEST_CASE("every report says when it is of a shard or of simulated data") {
  Recording recording({.simulated = true, .shard = {2, 3}});
  recording.sweep(2);
  for (const Command& command :
       {status_command(), ports_command(), history_command(), top_command(), errors_command(),
        events_command(), topology_command(), export_command()}) {
    INFO(command.spec.name);
    const std::string notes = recording.json(command)["notes"].dump();
    CHECK_THAT(notes, mentions("shard 2/3"));
    CHECK_THAT(notes, mentions("simulated"));
  }
}

TEST_CASE("an empty history gives empty reports") {
  Recording recording;
  for (const Command& command :
       {history_command(), top_command(), errors_command(), export_command()}) {
    CHECK_THAT(recording.text(command), mentions("Nothing has been recorded yet"));
  }
  CHECK(recording.json(ports_command())["ports"].empty());
  CHECK(recording.json(status_command())["last_sweep"].is_null());
}

TEST_CASE("in health mode a quiet period was recorded all the same") {
  Recording recording({.mode = Mode::Health});
  recording.sweep(6, [](Sample& sample) { sample.known = kErrorCounters; });
  const Json report =
      recording.json(errors_command(), {{"since", Recording::at(0)}, {"until", Recording::at(30)}});
  CHECK(report["errors"].empty());
  CHECK(report["notes"].empty());
}

TEST_CASE("status tells a running daemon from one that has stalled") {
  Recording recording;
  recording.sweep(3);
  const Json status = recording.json(status_command());
  CHECK(status["summary"] == "Recording 4 ports every 10s.");
  CHECK(status["sweeps"] == 3);
  CHECK(status["samples_retention_seconds"] == 7 * 86400);
  CHECK(status["hours_until"] == status["samples_until"]);
  recording.now += 5min;
  CHECK_THAT(recording.text(status_command()), mentions("Stalled"));
}

TEST_CASE("by default an old recording is asked about its own last hour") {
  Recording recording;
  recording.sweep(3);
  recording.now += 48h;
  CHECK(recording.json(history_command(), {{"selector", "node1"}})["history"].size() == 3);
  CHECK_THAT(recording.text(history_command(), {{"since", "1h"}}),
             mentions("Nothing was recorded in this period"));
  CHECK_THROWS_WITH(recording.text(top_command(), {{"since", "1h"}, {"until", "2h"}}),
                    mentions("before --until"));
}

TEST_CASE("a question past the limits is refused") {
  Recording recording;
  recording.sweep(3);
  recording.environment.limits.rows = 11;
  CHECK_THROWS_AS(recording.text(export_command()), LimitError);
  recording.environment.limits.rows = 12;
  CHECK_NOTHROW(recording.text(export_command()));
  recording.environment.limits.cancelled = [] { return true; };
  CHECK_THROWS_AS(recording.text(history_command()), LimitError);
}

}  // namespace
}  // namespace perfmgr::commands
