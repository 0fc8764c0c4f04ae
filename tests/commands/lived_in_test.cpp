#include <deque>
#include <map>
#include <random>
#include <set>

#include "base/log.h"
#include "perfmgr/history/meter.h"
#include "storage/granularity.h"
#include "storage/reader.h"
#include "storage/tables/rate_table.h"
#include "tests/lived_in/month.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

// Each shortcut for a fabric with a past is held against the plain way to the same answer.
namespace perfmgr::test {
namespace {

using namespace std::chrono_literals;
using namespace history;

// So few days that every sample is still there.
struct LivedIn {
  ScratchFolder folder;
  Month month{.database = folder.path("history.db"),
              .fabric = "fattree:4:3",
              .interval = 20s,
              .days = 6,
              .reboots = 3,
              .trouble = 5};
  Source source{month.database, {}, month.end};
  std::mt19937_64 random{1};

  LivedIn() {
    log::set_level(log::Level::Error);
    write(month);
  }

  // Half of the edges are at a change of a rate, or just beside one.
  Period some_period() {
    const auto changes = source.reader().rate_changes(Period::everything());
    const auto some_time = [&] {
      if (random() % 2) return month.end - Milliseconds(random() % (month.days * 86'400'000));
      return changes[random() % changes.size()].time + Milliseconds(random() % 3) - 1ms;
    };
    const Time one = some_time(), other = some_time();
    return {std::min(one, other), std::max(one, other) + 1ms};
  }
};

// Sets each sample against the rate that the topology of its own time gives.
class PlainMeter {
 public:
  explicit PlainMeter(storage::Reader& reader) : reader_(reader) {}

  Usage usage(const Scope& scope, size_t position, Period period, CounterSet counters) {
    std::deque<Summary> summaries;
    std::vector<Stretch> stretches;
    std::vector<uint32_t> positions{uint32_t(position)};
    std::ranges::copy(scope.predecessors(position), std::back_inserter(positions));
    for (const uint32_t each : positions) {
      const PortKey port = scope.keys()[each];
      reader_.samples({{port}, period, counters}, [&](size_t, const Sample& sample) {
        if (!scope.tenure(each).contains(sample.time)) return;
        summaries.emplace_back().add(sample);
        const CableEnd end = *end_at(topology_at(sample.time), port);
        stretches.push_back({summaries.back(), link_scale(*end.node, *end.port)});
      });
    }
    Usage usage;
    if (!stretches.empty()) usage.add(stretches, counters, {});
    return usage;
  }

 private:
  const Topology& topology_at(Time time) {
    const auto [entry, added] = topologies_.try_emplace(time);
    if (added) entry->second = reader_.topology(time);
    return entry->second;
  }

  storage::Reader& reader_;
  std::map<Time, Topology> topologies_;
};

bool same_load(const Usage& found, const Usage& expected) {
  const auto same = [](const reports::Cell& a, const reports::Cell& b) {
    const double x = a.number().value_or(-1), y = b.number().value_or(-1);
    return std::abs(x - y) <= 1e-9 * std::abs(y) && a.marks.estimate == b.marks.estimate;
  };
  return same(found.utilisation(Counter::XmitBytes), expected.utilisation(Counter::XmitBytes)) &&
         same(found.peak_utilisation(), expected.peak_utilisation()) &&
         same(found.stall(), expected.stall()) &&
         same(found.lost_bytes_per_second(), expected.lost_bytes_per_second());
}

}  // namespace

TEST_CASE("load is set against the rate of each sample's time, however often that changed") {
  LivedIn history;
  const auto changes = history.source.reader().rate_changes(Period::everything());
  REQUIRE(std::ranges::count_if(changes, [](const auto& each) { return bool(each.load); }) > 50);
  PlainMeter plain(history.source.reader());
  const std::array choices{kLoadCounters, CounterSet{Counter::XmitBytes},
                           CounterSet{Counter::XmitWait}};
  for (int round = 0; round < 24; ++round) {
    Question question{.period = history.some_period()};
    if (round % 4 == 3) question.selectors = {"node0000[2-9]"};
    question.skip_unknown = true;
    const CounterSet counters = choices[round % 3];
    const Scope scope(history.source, question);
    const Groups groups(scope, Per::Port);
    const std::vector<size_t> order = groups.by_name();
    size_t wrong = 0;
    const auto check = [&](size_t line, Period period, const Usage& usage) {
      const size_t position = groups.members(order[line])[0];
      wrong += !same_load(usage, plain.usage(scope, position, period, counters));
    };
    const Meter meter(groups, order, counters);
    meter.totals(question.period,
                 [&](size_t line, const Usage& usage) { check(line, question.period, usage); });
    meter.steps(question.period, question.period.length() / 3 + 1ms, check);
    CAPTURE(round);
    CHECK(wrong == 0);
  }
}

TEST_CASE("a migration finds the changes of rates that the recorder would have written") {
  LivedIn history;
  const auto sorted_changes = [&] {
    std::set<std::tuple<Time, PortKey, std::string, std::string>> all;
    for (const auto& change : history.source.reader().rate_changes(Period::everything())) {
      all.emplace(change.time, change.port, to_string(change.before), to_string(change.after));
    }
    return all;
  };
  const auto written = sorted_changes();
  storage::Database database(history.month.database, storage::Access::Write);
  database.execute("DELETE FROM rate_changes");
  REQUIRE(sorted_changes().empty());
  storage::rate_table().fill(database);
  CHECK(sorted_changes() == written);
}

TEST_CASE("events that are looked up by node or kind are those that a pass over all would find") {
  using enum EventKind;
  LivedIn history;
  storage::Reader& reader = history.source.reader();
  const Topology topology = reader.topology(history.month.end);
  for (int round = 0; round < 60; ++round) {
    const Period period = history.some_period();
    const std::vector<Event> all = reader.events(period);
    storage::EventFilter filter{.limit = round % 2 ? SIZE_MAX : history.random() % 20};
    for (int i = 0; i < round % 5 * 3; ++i) {
      filter.nodes.push_back(topology.nodes()[history.random() % topology.nodes().size()].guid);
    }
    if (round % 3 > 0) filter.kinds = {LinkUp, NodeGone, RateChanged};
    const auto counts = [&](const Event& event) {
      const auto chosen = [&](const std::optional<PortKey>& end) {
        return end && std::ranges::count(filter.nodes, end->node) > 0;
      };
      return (filter.nodes.empty() || chosen(event.subject) || chosen(event.other)) &&
             (filter.kinds.empty() || std::ranges::count(filter.kinds, event.kind) > 0);
    };
    std::vector<Event> expected, firsts;
    std::ranges::copy_if(all, std::back_inserter(expected), counts);
    std::set<std::pair<Time, EventKind>> seen;
    for (Event event : expected) {
      event.detail.clear();
      if (seen.emplace(storage::round_down(event.time, 7min), event.kind).second) {
        firsts.push_back(event);
      }
    }
    expected.erase(expected.begin(), expected.end() - std::min(filter.limit, expected.size()));
    CAPTURE(round);
    CHECK(reader.events(period, filter) == expected);
    CHECK(reader.first_events(period, 7min, counts) == firsts);
  }
}

TEST_CASE("a past topology has the rows that were in force, and a name means the same either way") {
  LivedIn history;
  storage::Reader& reader = history.source.reader();
  for (int round = 0; round < 20; ++round) {
    const Period period = history.some_period();
    const Topology topology = reader.topology(period.since);
    size_t ports = 0, wrong = 0;
    for (const Node& node : topology.nodes()) ports += node.ports.size();
    storage::Statement rows = reader.database().query(
        "SELECT node_guid, port, state, speed, present FROM links JOIN nodes ON guid = node_guid, "
        "(SELECT max(id) AS v FROM topologies WHERE time <= ? OR id = 1) "
        "WHERE v BETWEEN links.added AND coalesce(links.removed - 1, v) "
        "AND v BETWEEN nodes.added AND coalesce(nodes.removed - 1, v)",
        period.since);
    for (; rows.step(); --ports) {
      const auto end = end_at(topology, rows.port(0));
      wrong += !end || end->port->state != PortState(rows.integer(2)) ||
               end->port->rate.speed != Speed(rows.integer(3)) ||
               end->node->present != bool(rows.integer(4));
    }
    CAPTURE(round);
    CHECK(wrong == 0);
    CHECK(ports == 0);

    const PeriodNames names(history.source, period);
    for (const char* selector : {"node00002", "NODE00005:1", "node00007 mlx5_0", "node0000[2-9]",
                                 "spare001", "spare*", "lid:3", "lid:[3-6]"}) {
      CAPTURE(selector);
      const naming::DatedMatches expected = naming::match_as_of(
          period, naming::match, selector, reader.nodes(period), names.all(), names.moves());
      const Selected found = match(history.source, selector, period);
      CHECK(found.ports == expected.matches.found);
      for (const auto& [node, picked] : expected.in_part) {
        CHECK(found.names.tenure(node) == picked.time);
      }
    }
  }
}

}  // namespace perfmgr::test
