#include "perfmgr/commands/catalogue.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace test;
using enum Counter;
using Json = nlohmann::json;

auto each_counts(uint64_t delta) {
  return [=](Sample& sample) {
    sample.deltas[XmitPackets] = sample.deltas[XmitBytes] = sample.deltas[SymbolErrors] = delta;
  };
}

constexpr Guid kNewLeaf{0x99}, kSpare{0x22};

// At 90 s the switch is swapped for another.
struct Swapped : Recording {
  explicit Swapped(uint8_t left_out = 0) {
    sweep(9, each_counts(1));
    replace_leaf(kNewLeaf, left_out);
    sweep(9, each_counts(10));
  }
};

TEST_CASE_METHOD(Swapped, "a port has one history across the swap of its switch") {
  const Json rows = json(history_command(), {{"selector", "leaf:2"}, {"step", "1m"}})["history"];
  REQUIRE(rows.size() == 3);
  CHECK(rows[0]["xmit_packets"] == 6);
  CHECK(rows[1]["xmit_packets"] == 33);
  CHECK(rows[1]["xmit_packets_per_second"] == Approx(33.0 / 60));
  CHECK(rows[1]["flags"].empty());
  CHECK_THAT(rows[1]["events"].dump(), mentions("replaced"));
  const Given old{{"selector", to_string(kLeaf) + ":2"}, {"by", "xmit_packets"}};
  CHECK(json(top_command(), old)["top"][0]["xmit_packets"] == 9);
}

TEST_CASE_METHOD(Swapped, "a swapped switch is ranked, listed and counted once") {
  for (const auto& [per, rows, errors] :
       {std::tuple("switch", 1U, 198), std::tuple("link", 2U, 198), std::tuple("port", 4U, 99)}) {
    INFO(per);
    const Json top = json(top_command(), {{"per", per}, {"by", "errors"}})["top"];
    REQUIRE(top.size() == rows);
    for (const Json& row : top) CHECK(row["errors"] == errors);
  }
  CHECK(json(ports_command(), {{"state", "down"}})["ports"].empty());
  CHECK(json(status_command())["ports"] == 4);
  CHECK(json(switches_command())["switches"].size() == 1);
  CHECK(
      json(heat_command(), {{"selector", "node2"}, {"far-ends", "true"}})["heat"][0]["node_guid"] ==
      to_string(kNewLeaf));
}

TEST_CASE("after a swap, the difference of topologies shows the cable that was left out") {
  const auto kinds = [](uint8_t left_out) {
    Swapped recording(left_out);
    const Json report = recording.json(topology_command(), {{"since", Recording::at(10)}});
    std::multiset<std::string> found;
    for (const Json& change : report["changes"]) found.insert(change["kind"].get<std::string>());
    return found;
  };
  CHECK(kinds(0) == std::multiset<std::string>{"replaced"});
  CHECK(kinds(2) == std::multiset<std::string>{"replaced", "link_down", "node_gone"});
}

// At 90 s the adapter of node2 goes into node3, and node2 gets a spare.
struct Reused : Recording {
  Reused() {
    sweep(9, each_counts(1));
    add_host(kSpare, "node2 mlx5_0", 2);
    add_host(kNode2, "node3 mlx5_0", 3);
    sweep(9, each_counts(10));
  }

  Json packets(const Given& given) {
    Given all = given;
    all.emplace_back("by", "xmit_packets");
    const Json report = json(top_command(), all);
    Json by_name;
    for (const Json& row : report["top"]) {
      REQUIRE_FALSE(by_name.contains(row["name"]));
      by_name[row["name"].get<std::string>()] = row["xmit_packets"];
    }
    return by_name;
  }
};

TEST_CASE_METHOD(Reused, "an adapter that is reused leaves its history with the host that had it") {
  CHECK(packets({{"selector", "node2"}}) == Json{{"node2 mlx5_0", 99}});
  CHECK(packets({{"selector", "node2 mlx5_0:1"}}) == Json{{"node2 mlx5_0", 99}});
  CHECK(packets({{"selector", "node3"}}) == Json{{"node3 mlx5_0", 90}});
  CHECK(packets({{"selector", to_string(kNode2)}}) == Json{{"node3 mlx5_0", 99}});
  CHECK(packets({{"selector", "node2"}, {"until", at(60)}}) == Json{{"node2 mlx5_0", 6}});
  CHECK(packets({{"selector", "node2"}, {"since", at(120)}}) == Json{{"node2 mlx5_0", 60}});
  CHECK(packets({{"type", "adapter"}, {"until", at(60)}}) ==
        Json{{"node1 mlx5_0", 6}, {"node2 mlx5_0", 6}});
  CHECK_THAT(text(top_command()), mentions("The host of 1 adapter changed"));
  CHECK_THAT(text(top_command(), {{"selector", "node3"}}), mentions("was 'node2 mlx5_0' until"));
}

TEST_CASE_METHOD(Reused, "a period's names do not depend on what else was asked") {
  history::Source source(environment.database);
  const Period whole{kStart, now};
  const history::PeriodNames early(source, {kStart, kStart + std::chrono::minutes(1)});
  const history::PeriodNames late(source, whole);
  const history::Selected by_old_host = history::match(source, "node2", whole);
  const history::Selected by_guid = history::match(source, to_string(kNode2), whole);
  for (const auto& [names, name] :
       {std::pair(&early, "node2 mlx5_0"), std::pair(&late, "node3 mlx5_0"),
        std::pair(&by_old_host.names, "node2 mlx5_0"), std::pair(&by_guid.names, "node3 mlx5_0")}) {
    CHECK(names->text(kNode2) == name);
    CHECK(name_of(names->all(), kNode2) == name);
  }
  CHECK_FALSE(by_old_host.names.tenure(kNode2).covers(whole));
  CHECK(by_guid.names.tenure(kNode2).covers(whole));
}

TEST_CASE_METHOD(Reused, "the hosts of a good run do not shorten a bad run in the same period") {
  const auto bad_run = [&](const char* good_hosts) {
    const Given given{
        {"good-hosts", good_hosts}, {"bad-hosts", to_string(kNode2)}, {"since", at(0)}};
    return json(compare_command(), given)["throughput"][0]["bad_median"];
  };
  CHECK(bad_run("node1") > 0);
  CHECK(bad_run("node2") == bad_run("node1"));
}

TEST_CASE_METHOD(Reused, "an adapter that comes back brings nothing from the other host") {
  add_host(kNode2, "node2 mlx5_0", 2);
  sweep(9, each_counts(100));
  CHECK(packets({{"selector", "node2"}}) == Json{{"node2 mlx5_0", 9 + 90 + 900}});
  const Json samples = json(export_command(), {{"selector", "node2"}})["samples"];
  CHECK(samples.size() == 27);
}

TEST_CASE_METHOD(Reused,
                 "samples, errors and far ends are those of the host that was asked about") {
  const Json samples =
      json(export_command(), {{"selector", "node3"}, {"both-ends", "true"}})["samples"];
  CHECK(samples.size() == 18);
  for (const Json& sample : samples) CHECK(sample["symbol_errors"] == 10);

  const Json by_guid = json(export_command(), {{"selector", to_string(kNode2)}})["samples"];
  CHECK(by_guid[8]["name"] == "node2 mlx5_0");
  CHECK(by_guid[9]["name"] == "node3 mlx5_0");

  const Json errors = json(errors_command(), {{"selector", "node2"}})["errors"];
  std::map<std::string, int> sums;
  for (const Json& row : errors)
    sums[row["name"].get<std::string>() + row["port"].dump()] += row["count"].get<int>();
  CHECK(sums == std::map<std::string, int>{{"leaf2", 99}, {"node2 mlx5_01", 99}});

  const Json steps = json(history_command(), {{"selector", "node2"}, {"step", "1m"}})["history"];
  REQUIRE(steps.size() == 3);
  CHECK(steps[1]["xmit_packets"] == 33);
  CHECK(steps[1]["far_port"] == 2);
}

TEST_CASE("a host that poses as an adapter of another adds nothing to that one's past") {
  Recording recording;
  recording.sweep(6, each_counts(1));
  recording.topology.node(kNode2)->description = "node1 mlx5_9";
  recording.sweep(6, each_counts(1));
  const Given then{{"selector", "node1"}, {"until", Recording::at(60)}};
  CHECK(recording.json(export_command(), then)["samples"].size() == 6);
  CHECK_THAT(recording.text(top_command(), {{"selector", "node1"}}),
             mentions("was 'node2 mlx5_0' until"));
}

}  // namespace
}  // namespace perfmgr::commands
