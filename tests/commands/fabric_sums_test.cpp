#include <random>

#include "storage/reader.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace test;
using namespace std::chrono_literals;
using Json = nlohmann::json;
using enum Counter;

// Large enough to be answered from stored sums, with links of three rates.
struct LargeFabric : Recording {
  LargeFabric() {
    constexpr LinkRate kRates[] = {kHdr, {2, Speed::HDR}, {4, Speed::NDR}};
    for (uint64_t i = 0; i < 17; ++i) {
      Node& node = topology.set_node({.guid = Guid{0x100 + i}, .type = NodeType::Switch});
      for (uint8_t port = 1; port <= 250; ++port) {
        node.set_port({.number = port, .state = PortState::Active, .rate = kRates[port % 3]});
      }
    }
  }

  void count(Sample& sample) {
    const uint64_t sweeps = sample.duration / 10s;
    for (const Counter counter : {XmitBytes, RcvBytes, XmitPackets, XmitWait}) {
      sample.deltas[counter] = sweeps * (random() % (kFullTicks / 4));
    }
    sample.deltas[SymbolErrors] = random() % 1000 == 0;
  }
  void busy(size_t sweeps) {
    sweep(sweeps, [this](Sample& sample) { count(sample); });
  }
  // For so many sweeps, and then one in which it answers again.
  void silence(Guid node, size_t sweeps) {
    sweep(sweeps, [&](Sample& sample) {
      count(sample);
      if (sample.port.node == node) sample.duration = 0s;
    });
    sweep(1, [&](Sample& sample) {
      sample.gap = sample.port.node == node;
      if (sample.gap) sample.duration *= int(sweeps + 1);
      count(sample);
    });
  }

  // From the sums, and port by port.
  std::pair<Json, Json> answers(Given given) {
    given.emplace_back("per", "all");
    const Json sums = json(history_command(), given)["history"];
    given.emplace_back("selector", "*");
    const Json ports = json(history_command(), given)["history"];
    REQUIRE(sums.size() == ports.size());
    return {sums, ports};
  }

  std::mt19937_64 random;
};

void check_equal(Json sums, Json ports, const std::string& but = "none") {
  for (Json* row : {&sums, &ports}) {
    row->erase(but);
    std::vector<std::string> flags = (*row)["flags"];
    std::erase_if(flags, [&](const std::string& flag) { return flag.ends_with(':' + but); });
    (*row)["flags"] = flags;
  }
  for (const auto& field : ports.items()) {
    INFO(field.key() << " at " << ports["time"]);
    const Json& found = sums[field.key()];
    if (found.is_number() && (found.is_number_float() || field.value().is_number_float())) {
      const double expected = field.value();
      CHECK(std::abs(found.get<double>() - expected) <= 1e-5 * expected);
    } else {
      CHECK(found == field.value());
    }
  }
}

TEST_CASE_METHOD(LargeFabric, "stored sums equal the ports' with mixed and changing rates") {
  busy(8);
  set_link(1, {1, Speed::EDR});
  busy(5);
  silence(Guid{0x103}, 2);  // which begins and ends within the third minute
  busy(17);
  for (const char* type : {"", "switch"}) {
    for (const char* step : {"1m", "5m"}) {
      Given given{{"step", step}};
      if (*type) given.emplace_back("type", type);
      const auto [sums, ports] = answers(given);
      for (size_t i = 0; i < sums.size(); ++i) check_equal(sums[i], ports[i], "worst_stall");
      CHECK(sums[0]["worst_stall"].is_null());  // so the sums were used
    }
  }
}

TEST_CASE_METHOD(LargeFabric, "stored sums equal the ports' in every sweep around a silence") {
  busy(2);
  silence(kNode2, 3);
  busy(2);
  const auto [sums, ports] = answers({{"step", "10s"}});
  REQUIRE(sums.size() == 8);
  for (size_t i = 0; i < sums.size(); ++i) check_equal(sums[i], ports[i], "seconds");
}

TEST_CASE_METHOD(LargeFabric, "stored sums are marked for just the time that a device was silent") {
  busy(9);
  silence(kNode2, 9);
  busy(11);
  const auto [sums, ports] = answers({{"step", "1m"}, {"counters", "xmit_packets"}});
  REQUIRE(sums.size() == 5);
  for (size_t i = 0; i < sums.size(); ++i) {
    CHECK(sums[i]["xmit_packets"] == ports[i]["xmit_packets"]);
    CHECK((sums[i]["flags"].dump().find("partial") != std::string::npos) == (i == 1 || i == 2));
  }
  check_equal(sums[2], ports[2]);
}

TEST_CASE_METHOD(LargeFabric, "stored sums go beyond 64 bits") {
  sweep(2, [](Sample& sample) { sample.deltas[XmitPackets] = uint64_t{1} << 62; });
  size_t steps = 0;
  storage::Reader(environment.database)
      .fabric_sums({kStart, kStart + 1h}, 1h, [&](Period, const storage::FabricSums& sums) {
        ++steps;
        const auto total = sums[size_t(NodeType::Switch)].totals[index(XmitPackets)];
        CHECK((total == __uint128_t{17 * 250 + 2} << 63));
      });
  CHECK(steps == 1);
}

TEST_CASE_METHOD(LargeFabric, "what has no stored sums is added up port by port") {
  SECTION("a sweep across the edge of a step") {
    busy(5);
    sweep(1, [this](Sample& sample) {
      count(sample);
      if (sample.port.number > 100) sample.time += 10s;
    });
  }
  SECTION("the time before a migration") {
    busy(8);
    storage::Database(environment.database, storage::Access::Write)
        .execute("DELETE FROM fabric_sums; DELETE FROM state WHERE name = 'fabric_sums_since'");
  }
  SECTION("damage") {
    busy(8);
    storage::Database(environment.database, storage::Access::Write)
        .execute("UPDATE fabric_sums SET data = x'0102030405'");
  }
  busy(12);
  for (const char* step : {"1m", "5m"}) {
    const auto [sums, ports] = answers({{"step", step}});
    for (size_t i = 0; i < sums.size(); ++i) check_equal(sums[i], ports[i], "worst_stall");
  }
}

}  // namespace
}  // namespace perfmgr::commands
