#include <cmath>
#include <ctime>

#include "fabric/gauges.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"
#include "tests/support/slow_totals.h"

namespace perfmgr::test {
namespace {

using std::chrono::days;

double cpu_milliseconds() { return 1e3 * double(std::clock()) / CLOCKS_PER_SEC; }

// What links give as they are read in turn: 6 counters from two sources every five minutes, and a
// histogram of 16 bins and 26 gauges every hour. Bits and codewords grow at the link's rate, and
// errors at rates that differ by six orders of magnitude between links.
class Optics {
 public:
  explicit Optics(History& history) : history_(history) {}

  SweepRecord next_sweep() {
    history_.now += history_.run.interval;
    SweepRecord record{{.started = history_.now}, history_.topology, history_.names};
    const size_t ports = history_.ports.size();
    const auto due = size_t((history_.now - kMidnight) * int64_t(ports) / 5min);
    for (; read_ < due; ++read_) {
      const size_t turn = read_ % ports;
      // A different device each time, as the scheduler has it.
      add(turn * 7919 % ports, kMidnight + Milliseconds(5min) * int64_t(read_) / int64_t(ports),
          (read_ / ports + turn) % 12 == 0, record);
    }
    return record;
  }

 private:
  void add(size_t position, Time time, bool hourly, SweepRecord& record) {
    const PortKey port = history_.ports[position];
    const double errors = std::pow(10, double(stable_hash(port) % 600) / 100 - 4);  // in 1 ms
    const auto count = [&](uint16_t source, Milliseconds every, std::vector<double> rates) {
      const Milliseconds duration = every + Milliseconds(history_.random() % 100);
      SlowReading reading{port, time + duration - every, {}, source};
      for (const double rate : rates) {
        const double mean = rate * (double(duration.count()) + noise_(history_.random) / 2);
        const auto delta =
            uint64_t(std::max(0.0, mean + std::sqrt(mean) * noise_(history_.random)));
        const auto counter = Counter(kSweptCount + source + reading.counters.size());
        record.details.push_back({port, reading.time, duration, counter, false, false, delta});
        reading.counters.push_back({counter, false, uint64_t(rate * 1e9)});
      }
      record.slow_readings.push_back(std::move(reading));
    };
    count(0, 5min, {4e8, errors, errors * 0.9, errors / 1e4});
    count(4, 5min, {8e4, errors / 1e3});
    if (!hourly) return;
    std::vector<double> bins{8e4};
    while (bins.size() < 16) bins.push_back(errors / std::pow(100, double(bins.size() - 1)));
    count(12, 1h, bins);
    SlowReading& module = record.slow_readings.emplace_back(SlowReading{port, time, {}, 100});
    for (uint8_t gauge = 0; gauge < 26; ++gauge) {
      const auto usual = int32_t(stable_hash({port.node, uint8_t(port.number + gauge)}) % 2000);
      module.gauges.push_back({Gauge(gauge), usual + int32_t(history_.random() % 20)});
    }
  }

  History& history_;
  size_t read_ = 0;
  std::normal_distribution<double> noise_;
};

void measure(size_t links, Milliseconds interval, Milliseconds length) {
  History history(links, {.interval = interval});
  history.record(1);
  storage::Database& database = history.store->database();
  // Without the last readings, which take up to twice their size and never more.
  const auto bytes = [&] {
    return double(*database.integer(
        "SELECT (page_count - freelist_count) * page_size - (SELECT total(length(data)) FROM "
        "slow_readings) FROM pragma_page_count, pragma_freelist_count, pragma_page_size"));
  };
  Optics optics(history);
  const auto record = [&](Milliseconds time) {
    double spent = 0;
    for (const Time end = history.now + time; history.now < end;) {
      const SweepRecord sweep = optics.next_sweep();
      const double start = cpu_milliseconds();
      history.store->commit(sweep);
      while (history.store->maintain()) {
      }
      spent += cpu_milliseconds() - start;
    }
    return spent;
  };
  record(1h + 2min);
  const double before = bytes();
  const double spent = record(length);
  const double ports = double(history.ports.size());
  fmt::print("{} ports: {:.1f} bytes a port in five minutes; {:.2f} ms of CPU a second\n", ports,
             (bytes() - before) / ports / double(length / 5min), spent / seconds_in(length));

  const Period period{kMidnight + 90min, history.now};
  storage::SlowQuery query{history.ports, period, {Counter(22), Counter(23), Counter(25), Gauge{}}};
  double start = cpu_milliseconds();
  CHECK(test::slow_totals(history.reader(), query).at(0, 0).known);
  fmt::print("totals of 4 series for all ports: {:.1f} ms\n", cpu_milliseconds() - start);
  query.ports.resize(1);
  start = cpu_milliseconds();
  history.reader().slow_parts(query, days(1), [](auto...) {});
  fmt::print("one port by the day: {:.1f} ms\n", cpu_milliseconds() - start);
  start = cpu_milliseconds();
  query.period.since = std::max(period.since, period.until - days(1));
  history.reader().slow_samples(query, [](auto...) {});
  fmt::print("one port's samples of the last day: {:.1f} ms\n", cpu_milliseconds() - start);
}

}  // namespace

// Hidden: these print figures, and are run by their tags.
TEST_CASE("benchmark: optics of a large fabric", "[.slow-series-large]") {
  measure(30'132, 1s, 1h);
}

TEST_CASE("benchmark: half a day of optics", "[.slow-series-size]") { measure(256, 5min, 12h); }

TEST_CASE("benchmark: a month of optics", "[.slow-series-month]") {
  measure(256, 5min, days(29) + 12h);
}

}  // namespace perfmgr::test
