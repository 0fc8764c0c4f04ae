#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

// Records a sweep in which the topology has changed, and returns its time.
Time change(History& history, const std::function<void(Topology&)>& edit) {
  auto changed = std::make_shared<Topology>(*history.topology);
  edit(*changed);
  history.topology = changed;
  history.record(1);
  return history.now;
}

Time slow_down(History& history, Speed speed) {
  return change(history, [&](Topology& next) { next.port(history.ports[0])->rate.speed = speed; });
}

}  // namespace

TEST_CASE("the fabric can be read back as it was at any time") {
  History history(3);
  const PortKey host = history.ports[1];
  const Time first = change(history, [&](Topology& next) {
    Node& node = *next.node(host.node);
    node.description = std::string("a\0\xff\"", 4);
    node.wait_tick = 0;
    node.ports[0].supported = {0x8012, 0x83ff};
    node.ports[0].enabled = {0x8010, 0x8080};
    next.port(history.ports[3])->far_end.reset();
  });
  const Topology original = *history.topology;
  const Time slower = slow_down(history, Speed::EDR);
  const Topology degraded = *history.topology;
  const Time moved = change(history, [&](Topology& next) { next.port(host)->lid = Lid{999}; });
  const Time gone = change(history, [&](Topology& next) { next.node(host.node)->present = false; });
  history.reopen();

  auto reader = history.reader();
  CHECK(reader.topology(first - 1h) == original);
  CHECK(reader.topology(slower - 1ms) == original);
  CHECK(reader.topology(slower) == degraded);
  CHECK(std::ranges::equal(history.store->topology()->nodes(), history.topology->nodes()));
  CHECK(std::ranges::equal(reader.topology(slower, std::array{host.node}).nodes(),
                           std::array{*degraded.node(host.node)}));
  CHECK(reader.rate_changes(Period::everything()) ==
        std::vector<storage::RateChange>{
            {slower, history.ports[0], {4, Speed::HDR}, {4, Speed::EDR}}});

  const auto listing = [&](Period period) {
    const auto nodes = reader.nodes(period);
    return *std::ranges::find(nodes, host.node, &NodeListing::guid);
  };
  CHECK(listing({first, moved}).addresses == std::vector<PortAddress>{{1, Lid{1}, host.node}});
  CHECK(listing({first, gone + 1h}).addresses.size() == 2);
  CHECK(listing({first, gone + 1h}).present);
  CHECK_FALSE(listing({gone, gone + 1h}).present);
}

TEST_CASE("a clock that strays and returns confuses neither past topologies nor the present one") {
  History history;
  history.record(5);
  const Topology original = *history.topology;
  const Milliseconds stray = std::chrono::years(GENERATE(-50, 50));
  history.now += stray;
  slow_down(history, Speed::EDR);
  history.now -= stray;
  history.record(5);
  CHECK(history.reader().topology(kMidnight + 3s) == original);
  CHECK(history.reader().topology(history.now - 2s) == *history.topology);
  slow_down(history, Speed::SDR);
  history.reopen();
  CHECK(*history.store->topology() == *history.topology);
}

TEST_CASE("old topologies and events expire, but not the one still in force") {
  History history(2, {.interval = 1min}, {1h, 1h, 1h, 1h, 0, 0});
  SweepRecord first = history.next_sweep();
  first.events = {{history.now, EventKind::Started}};
  history.commit(first);
  slow_down(history, Speed::EDR);
  history.record(70);
  CHECK(history.reader().topology(kMidnight) == *history.topology);
  CHECK(history.store->database().integer("SELECT count(*) FROM links") == 4);
  CHECK(history.reader().events(Period::everything()).empty());
}

TEST_CASE("details are chosen by port, counter and period, and come in the order of time") {
  using enum Counter;
  History history(70, {.interval = 2min});
  history.record(1);
  std::vector<DetailSample> all;
  for (int sweep = 0; sweep < 12; ++sweep) {
    SweepRecord record = history.next_sweep();
    for (const Counter counter : {RcvFecn, FecCorrectedBlocks, RcvLoopingErrors}) {
      for (const PortKey port : history.ports) {
        if (history.random() % 3 == 0) continue;
        const Time time = history.now + Milliseconds(record.details.size());
        all.push_back(record.details.emplace_back(DetailSample{port, time, 2min, counter}));
      }
    }
    history.commit(record);
  }
  const std::vector counters{RcvLoopingErrors, RcvFecn};
  const storage::SampleQuery query{{history.ports[131], history.ports[3], history.ports[4]},
                                   {kMidnight + 7min, kMidnight + 21min}};
  std::erase_if(all, [&](const DetailSample& detail) {
    return !std::ranges::count(query.ports, detail.port) || !query.period.contains(detail.time) ||
           detail.counter == FecCorrectedBlocks;
  });
  std::vector<DetailSample> found;
  history.reader().slow_samples(
      {query.ports, query.period, {counters.begin(), counters.end()}},
      [&](size_t position, size_t column, const SlowSample& sample) {
        found.push_back({query.ports[position], sample.time, sample.duration, counters[column]});
      });
  CHECK(all.size() > 10);
  CHECK((found == all));
}

TEST_CASE("the last reading of each optional attribute outlasts the daemon") {
  History history;
  SweepRecord record = history.next_sweep();
  const std::vector<SlowReading> last{
      {.subject = history.ports[0], .time = history.now, .source = 1, .counters = {{.value = 7}}},
      {.subject = history.ports[0],
       .time = history.now + 1s,
       .source = 2,
       .layout = 1,
       .counters = {{.value = UINT64_MAX}, {}}}};
  record.slow_readings = {
      {.subject = history.ports[0], .time = history.now, .source = 2, .counters = {{.value = 1}}},
      last[1],
      last[0]};
  history.commit(record);
  history.reopen();
  for (const SlowReading& reading : last) {
    SlowReading found = history.store->last_reading(reading.subject, reading.source).value();
    found.subject = reading.subject;
    CHECK((found == reading));
  }
}

TEST_CASE("names, events, details, silent nodes and statistics come back as they were written") {
  History history;
  history.record(1);
  const PortKey near = history.ports[0], far = history.ports[1], other = history.ports[3];
  Names renamed = *history.names;
  renamed[near.node].mapped = "rack 7";
  renamed[far.node].replaced_by = near.node;
  renamed.erase(other.node);
  SweepRecord record = history.next_sweep();
  const Time now = history.now;
  record.names = std::make_shared<Names>(renamed);
  record.stats = {now, 12ms, 1, 2, 3, 4, 5, 6, 7, 8, true, false};
  record.silent = {near.node};
  record.events = {{now, EventKind::Started, {}, {}, "hello"},
                   {now, EventKind::LinkDown, near, far, ""},
                   {now + 1ms, EventKind::Cleared, other, {}, "xmit_bytes"}};
  record.details = {{near, now, 60s, Counter::FecCorrectedBlocks, true, false, UINT64_MAX},
                    {other, now, 60s, Counter::Vl0XmitWait, false, true, 5}};
  history.commit(record);

  auto reader = history.reader();
  const Period all = Period::everything();
  CHECK(reader.names() == renamed);
  CHECK(reader.names(std::array{near.node, other.node}) == Names{{near.node, renamed[near.node]}});
  CHECK(reader.status().last_sweep == record.stats);
  CHECK(reader.status().silent == record.silent);
  CHECK(reader.status().run == history.run);
  CHECK(reader.status().retention == history.retention);
  CHECK(reader.sweeps({now, now + 1s}) == std::vector{record.stats});
  CHECK(reader.events(all) == record.events);
  CHECK(reader.events(all, {.nodes = {far.node}}) == std::vector{record.events[1]});
  CHECK(reader.events(all, {.limit = 1}) == std::vector{record.events[2]});
  std::vector<DetailSample> details;
  reader.details({{far, near}, all},
                 [&](size_t, const DetailSample& detail) { details.push_back(detail); });
  CHECK(details == std::vector{record.details[0]});
  CHECK(reader.ledger(std::array{far, far}).tallies().size() == 1);
  CHECK(*reader.ledger(std::array{far, far}).find(far) == *history.ledger.find(far));
}

}  // namespace perfmgr::test
