#include <random>

#include "base/units.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace test;
using namespace std::chrono_literals;
using Json = nlohmann::json;

constexpr int kRecordedSeconds = 5 * 3600;

// Traffic, stalls and errors, on links that now and then go down or change their rate.
void record(Recording& recording, std::mt19937_64& random) {
  using enum Counter;
  while (recording.now < kStart + std::chrono::seconds(kRecordedSeconds)) {
    const uint64_t stall = random() % 3 == 0 ? kFullTicks / 4 : 1;
    recording.details = {{.port = {kNode1, 1},
                          .time = recording.now + 1ms,
                          .duration = 5min,
                          .counter = FecUncorrectableBlocks,
                          .delta = random() % 9}};
    recording.sweep(1 + random() % 40, [&](Sample& sample) {
      sample.deltas[XmitBytes] = random() % (kFullWords / 4);
      sample.deltas[RcvBytes] = random() % (kFullWords / 4);
      sample.deltas[XmitWait] = random() % stall;
      sample.deltas[SymbolErrors] = random() % 50 == 0;
    });
    recording.set_link(2, random() % 4 ? kHdr : LinkRate{4, Speed::EDR},
                       random() % 6 ? PortState::Active : PortState::Down);
  }
}

std::vector<std::pair<Command, Given>> questions(const std::string& since,
                                                 const std::string& middle,
                                                 const std::string& until) {
  const auto in_period = [&](Given given) {
    given.insert(given.end(), {{"since", since}, {"until", until}});
    return given;
  };
  return {{history_command(), in_period({})},
          {history_command(), in_period({{"selector", "node2"}, {"counters", "all"}})},
          {history_command(), in_period({{"selector", "leaf"}, {"step", "5m"}})},
          {top_command(), in_period({})},
          {top_command(), in_period({{"by", "stall"}})},
          {errors_command(), in_period({})},
          {errors_command(), in_period({{"selector", "node1"}})},
          {events_command(), in_period({})},
          {congestion_command(), in_period({})},
          {job_command(), in_period({{"hosts", "node[1-2]"}})},
          {heat_command(), in_period({})},
          {export_command(), in_period({})},
          {switches_command(), in_period({})},
          {topology_command(), in_period({})},
          {topology_command(), {{"at", middle}}},
          {ports_command(), {{"at", middle}}},
          {compare_command(),
           {{"good-since", since},
            {"good-until", middle},
            {"bad-since", middle},
            {"bad-until", until}}}};
}

// `congestion` then reads the rest of the episode too, which a copy of the period lacks.
bool has_cut_episode(const Json& report) {
  return report["notes"].dump().find("reaches outside the period") != std::string::npos;
}

// What a sender sent before its episode may be from before the period.
Json without_rates_before(Json report) {
  for (Json& sender : report["senders"]) sender.erase("bytes_per_second_before");
  return report;
}

TEST_CASE("every report on a backup of a period equals that on its source, at every age") {
  // Catch2's --rng-seed tries others.
  std::mt19937_64 random(Catch::rngSeed());
  Recording recording({}, {.samples = 1h, .minutes = 3h, .min_free_bytes = 0});
  record(recording, random);
  const std::string source = recording.environment.database;
  // One period starts in each quarter of an hour, so some cross from one age to the next.
  for (int start = 0; start + 900 < kRecordedSeconds; start += 900) {
    const int first = start + int(random() % 900);
    const int length =
        std::min(40 + int(random() % (random() % 2 ? 400 : 4000)), kRecordedSeconds - 10 - first);
    const std::string since = Recording::at(first), until = Recording::at(first + length);
    const std::string copy = recording.folder.path(fmt::format("copy{}.db", start));
    recording.environment.database = source;
    recording.json(backup_command(), {{"file", copy}, {"since", since}, {"until", until}});
    for (const auto& question : questions(since, Recording::at(first + length / 2), until)) {
      const auto answer = [&](const std::string& database) {
        recording.environment.database = database;
        return without_rates_before(recording.json(question.first, question.second));
      };
      const Json whole = answer(source);
      if (has_cut_episode(whole)) continue;
      const Json difference = Json::diff(whole, answer(copy));
      INFO(question.first.spec.name << " from " << first << " s for " << length
                                    << " s: " << difference.dump().substr(0, 400));
      CHECK(difference.empty());
    }
  }
}

}  // namespace
}  // namespace perfmgr::commands
