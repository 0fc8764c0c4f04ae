// The scheduler on tables of the tests' own, with a fabric that also answers their queries.
#include <map>
#include <set>

#include "fabric/cable.h"
#include "perfmgr/sim/fabric.h"
#include "perfmgr/sim/topologies.h"
#include "perfmgr/sweep/driver.h"
#include "tests/support/catch.h"

namespace perfmgr::sweep {
namespace {

using namespace std::chrono_literals;
using mad::MadClass;
using Per = BackgroundQuery::Per;

constexpr uint16_t kAttribute = 0x51;  // the simulator has it in no class
constexpr int kSilence = -1, kBusy = 0x01, kNoSuchRegister = 0x14, kBadParameter = 0x1C;

struct Sent {
  Instant at;
  Lid lid{};
  mad::Mad mad{};

  bool background() const { return mad::question_of(mad).attribute == kAttribute; }
  MadClass mad_class() const { return mad::question_of(mad).mad_class; }
  unsigned modifier() const { return mad[20] << 24 | mad[21] << 16 | mad[22] << 8 | mad[23]; }
};

// Answers kAttribute after `delay` by echoing the request, with the status that `status` gives.
class Bench final : mad::MadTransport {
 public:
  explicit Bench(std::vector<BackgroundQuery> table) : table_(std::move(table)) {}

  // Returns the slow readings.
  std::vector<SlowReading> run(size_t sweeps) {
    std::vector<SlowReading> readings;
    for (size_t i = 0; i < sweeps; ++i) {
      const Result result = driver().run_sweep();
      longest_sweep = std::max(longest_sweep, result.stats.took);
      readings.insert(readings.end(), result.details.begin(), result.details.end());
    }
    return readings;
  }

  Driver& driver() {
    if (!driver_) {
      sweeper_.emplace(settings, topology, *topology, ledger_, std::make_shared<PortFilter>(),
                       table_);
      driver_.emplace(*sweeper_, static_cast<mad::MadTransport&>(*this), clock);
    }
    return *driver_;
  }

  std::vector<Sent> asked(std::optional<Lid> lid = {}) const {
    std::vector<Sent> found;
    std::ranges::copy_if(sent, std::back_inserter(found), [&](const Sent& one) {
      return one.background() && lid.value_or(one.lid) == one.lid;
    });
    return found;
  }

  const Node& a_switch() const {
    return *std::ranges::find_if(topology->nodes(), &Node::is_switch);
  }
  Lid switch_lid() const { return a_switch().ports.front().lid; }
  PortKey uplink() const {
    const std::vector<Cable> all = cables(*topology);
    return std::find_if(all.rbegin(), all.rend(), std::mem_fn(&Cable::between_switches))
        ->near.key();
  }
  size_t ports() const { return sweeper_->planned_ports(); }

  VirtualClock clock{Time(1'800'000'000s)};
  sim::Fabric fabric{
      sim::fat_tree(4, 2),
      clock,
      {.hardware = sim::Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}}};
  std::shared_ptr<const Topology> topology = std::make_shared<const Topology>(fabric.scan());
  Settings settings{.interval = 1s};
  std::function<int(const Sent&)> status = [](const Sent&) { return 0; };
  Milliseconds delay{1};
  std::vector<Sent> sent;
  size_t most_at_one_device = 0, most_in_flight = 0;
  Milliseconds longest_sweep{};

 private:
  bool send(const mad::Mad& request, const mad::Address& to, Milliseconds timeout) override {
    sent.push_back({clock.now(), to.lid, request});
    if (!sent.back().background()) return fabric.send(request, to, timeout);
    const int code = status(sent.back());
    mad::Incoming reply{request, request.size(), code == kSilence};
    reply.mad[3] = 0x81;
    reply.mad[5] = code;
    replies_.insert({clock.now() + (reply.timed_out ? timeout : delay), {to.lid, reply}});
    most_at_one_device = std::max(most_at_one_device, ++in_flight_[to.lid]);
    most_in_flight = std::max(most_in_flight, replies_.size());
    return true;
  }

  Outcome receive(mad::Incoming& into, Instant deadline) override {
    const Instant due = replies_.empty() ? Instant::max() : replies_.begin()->first;
    const Outcome outcome = fabric.receive(into, std::min(deadline, due));
    if (outcome != Outcome::Nothing || clock.now() < due) return outcome;
    const auto [lid, reply] = replies_.extract(replies_.begin()).mapped();
    --in_flight_[lid];
    into = reply;
    return Outcome::Received;
  }

  std::string check_local_port() override { return {}; }

  std::vector<BackgroundQuery> table_;
  Ledger ledger_;
  std::optional<Sweeper> sweeper_;
  std::optional<Driver> driver_;
  std::multimap<Instant, std::pair<Lid, mad::Incoming>> replies_;
  std::map<Lid, size_t> in_flight_;
};

// Each step adds a value: the first byte of its payload.
void take_byte(QueryRun& run, const Subject&, const mad::Mad& reply) {
  run.reading().source = run.query.modifier;
  run.reading().counters.push_back({.value = mad::payload_of(reply)[0]});
}

BackgroundQuery row(uint32_t modifier) {
  return {.mad_class = MadClass::Vendor,
          .attribute = kAttribute,
          .modifier = modifier,
          .decode = take_byte};
}

template <int Seconds>
BackgroundQuery every(uint32_t modifier = 0) {
  BackgroundQuery query = row(modifier);
  query.period = [](const Settings&) { return Milliseconds(1000 * Seconds); };
  return query;
}

// A header that says how many blocks follow, then those, from each switch.
BackgroundQuery table_by_smp() {
  return {.mad_class = MadClass::LidRoutedSmp,
          .attribute = kAttribute,
          .prepare = [](const QueryRun& run, const Subject&,
                        mad::Get& get) { get.modifier = run.step; },
          .per = Per::Device,
          .applies = [](const Subject& subject) { return subject.node.is_switch(); },
          .after_change = true,
          .decode =
              [](QueryRun& run, const Subject& subject, const mad::Mad& reply) {
                run.steps = 1 + 300;
                take_byte(run, subject, reply);
              }};
}

TEST_CASE("scheduler: each of twenty rows is read from each port once a period") {
  std::vector<BackgroundQuery> table;
  for (uint32_t i = 0; i < 20; ++i) table.push_back(every<4>(0x90000 + i));
  Bench bench(table);
  bench.status = [](const Sent& sent) { return sent.modifier() == 0x90008 ? kNoSuchRegister : 0; };
  std::map<std::pair<PortKey, uint16_t>, int> counts;
  for (const SlowReading& read : bench.run(1 + 2 * 4)) ++counts[{read.subject, read.source}];
  CHECK(counts.size() == 19 * bench.ports());
  for (const auto& [key, count] : counts) REQUIRE((count == 2 && key.second != 8));
  CHECK(bench.most_at_one_device == 1);
  CHECK(bench.most_in_flight > 8);
}

TEST_CASE("scheduler: under the cap, counters and confirmations go before a backlog") {
  Bench bench({every<1>(1), every<1>(2), every<1>(3)});
  bench.settings.max_mads_per_second = 200;
  bench.run(3);
  bench.fabric.add({bench.a_switch().guid, 1}, Counter::SymbolErrors, 5);  // needs a confirmation
  bench.sent.clear();
  const Instant start = bench.clock.now();
  bench.run(5);
  CHECK(bench.clock.now() - start < 5100ms);
  CHECK(bench.asked().size() > 100);
  CHECK(bench.asked().size() < 5 * 3 * bench.ports());
  const std::vector<Sent>& sent = bench.sent;
  for (size_t i = 0; i + 201 < sent.size(); ++i) REQUIRE(sent[i + 201].at - sent[i].at >= 1s);
  size_t counters = 0, confirmations = 0;
  for (size_t i = 0; i < sent.size(); ++i) {
    counters +=
        mad::question_of(sent[i].mad).attribute == uint16_t(PmaAttribute::PortCountersExtended);
    if (sent[i].background()) REQUIRE(counters % bench.ports() == 0);  // never within a sweep
    if (sent[i].mad_class() != MadClass::LidRoutedSmp) continue;
    ++confirmations;
    REQUIRE_FALSE(sent[i - 1].background());
  }
  CHECK(confirmations > 0);
}

TEST_CASE("scheduler: a device that is silent or refuses is probed once, then ever more seldom") {
  const int answer = GENERATE(kSilence, kNoSuchRegister);
  Bench bench({every<300>()});
  bench.settings.interval = 60s;
  bench.status = [&](const Sent& sent) { return sent.lid == bench.switch_lid() ? answer : 0; };
  bench.run(60);
  CHECK(bench.asked(bench.switch_lid()).size() == 1);
  bench.run(4 * 60);
  CHECK(bench.asked(bench.switch_lid()).size() == 2);
  CHECK(bench.longest_sweep < 20ms);
  bench.status = [](const Sent&) { return 0; };
  bench.run(20);
  CHECK(bench.asked(bench.switch_lid()).size() > 2 + bench.a_switch().ports.size());
}

TEST_CASE(
    "scheduler: a device that stops answering or stays busy is left alone, but not for long") {
  const int answer = GENERATE(kSilence, kBusy);
  Bench bench({every<1>()});
  bench.run(3);
  bench.status = [&](const Sent& sent) { return sent.lid == bench.switch_lid() ? answer : 0; };
  bench.sent.clear();
  bench.run(50);
  CHECK(bench.asked(bench.switch_lid()).size() == 4);
  bench.status = [](const Sent&) { return 0; };
  bench.run(20);
  CHECK(bench.asked(bench.switch_lid()).size() > 20);
}

TEST_CASE("scheduler: a row waits for those that it comes after, and uses what they learnt") {
  BackgroundQuery info = row(1), search = row(2), pages = every<300>(3);
  info.name = "info";
  info.per = search.per = Per::Device;
  info.decode = [](QueryRun&, const Subject& subject, const mad::Mad&) {
    subject.facts.has_registers = subject.node.is_switch();
  };
  search.name = "search";
  search.after = "info";
  search.applies = [](const Subject& subject) { return subject.facts.has_registers; };
  search.steps = 9;
  search.skips_refused_steps = true;
  search.prepare = [](const QueryRun& run, const Subject&, mad::Get& get) {
    get.payload[0] = run.step;
  };
  search.decode = [](QueryRun& run, const Subject& subject, const mad::Mad&) {
    subject.facts.ports.push_back({.local_port = uint8_t(run.step)});
  };
  pages.after = "search";
  pages.steps = 2;
  pages.prepare = [](const QueryRun& run, const Subject& subject, mad::Get& get) {
    get.payload[0] = subject.facts.ports.at(subject.port.number).local_port + 100 * run.step;
  };
  Bench bench({info, search, pages});
  bench.status = [&](const Sent& sent) {
    if (sent.lid == bench.switch_lid()) return kNoSuchRegister;
    return sent.modifier() == 2 && sent.mad[32] % 2 == 1 ? kBadParameter : 0;
  };
  bench.driver().make_next_last();  // a run of one sweep reads it all
  const std::vector<SlowReading> readings = bench.run(1);
  size_t expected = 0;
  for (const Node& node : bench.topology->nodes()) {
    if (node.is_switch() && &node != &bench.a_switch()) expected += node.ports.size();
    if (!node.is_switch()) CHECK(bench.asked(node.ports.front().lid).size() == 1);
  }
  CHECK(readings.size() == expected);
  for (const SlowReading& read : readings) {
    const unsigned local = 2 * read.subject.number;
    REQUIRE(read.counters == std::vector<CounterValue>{{.value = local}, {.value = 100 + local}});
  }
  CHECK(bench.asked(bench.switch_lid()).size() == 1);
}

TEST_CASE("scheduler: a link that drops is asked about at once, ahead of a backlog") {
  BackgroundQuery reason = row(7);
  reason.triggers = {Counter::LinkDowned};
  Bench bench({every<1>(1), every<1>(2), every<1>(3), reason});
  bench.delay = 400ms;
  bench.run(3);
  const PortKey port = bench.uplink();
  bench.fabric.link_down(port);
  std::set<PortKey> explained;
  for (const SlowReading& read : bench.run(2)) {
    if (read.source == 7) explained.insert(read.subject);
  }
  CHECK(explained == std::set{port, *bench.topology->port(port)->far_end});
}

TEST_CASE("scheduler: long runs of SMPs keep their pace and their share, and survive a loss") {
  BackgroundQuery query = table_by_smp();
  query.most_per_second = GENERATE(0, 500);
  Bench bench({query});
  bench.status = [&](const Sent&) { return bench.sent.size() % 997 == 0 ? kSilence : 0; };
  const std::vector<SlowReading> tables = bench.run(15);
  const size_t switches = std::ranges::count_if(bench.topology->nodes(), &Node::is_switch);
  CHECK(tables.size() == switches);
  for (const SlowReading& table : tables) REQUIRE(table.counters.size() == 301);
  CHECK(bench.most_in_flight <= bench.settings.max_smps / 2);
  const std::vector<Sent> asked = bench.asked();
  CHECK(asked.size() > switches * 301);
  for (size_t i = 0; query.most_per_second && i + 52 < asked.size(); ++i) {
    REQUIRE(asked[i + 52].at - asked[i].at >= 100ms);
  }
}

TEST_CASE("scheduler: a change of the fabric starts the rows that heed it again") {
  BackgroundQuery query = table_by_smp(), once = row(0x1000);
  query.most_per_second = 500;
  once.at_start = true;
  Bench bench({query, once});
  bench.run(3);
  bench.fabric.link_down(bench.uplink());
  bench.run(1);
  const Instant changed = bench.clock.now();
  bench.sent.clear();
  const auto tables = bench.run(15);
  std::map<Lid, std::vector<unsigned>> blocks;
  for (const Sent& sent : bench.asked()) {
    REQUIRE(sent.at >= changed);
    blocks[sent.lid].push_back(sent.modifier());
  }
  CHECK(blocks.size() == size_t(std::ranges::count_if(bench.topology->nodes(), &Node::is_switch)));
  CHECK(tables.size() == blocks.size());
  for (const auto& [lid, modifiers] : blocks) {
    REQUIRE((modifiers.size() == 301 && modifiers.front() == 0 && modifiers.back() == 300));
  }
}

TEST_CASE("scheduler: a row whose setting is off sends nothing") {
  BackgroundQuery query = every<1>();
  query.at_start = true;
  query.enabled = [](const Settings& settings) { return settings.optional.vl_wait; };
  Bench bench({query});
  bench.settings.optional.vl_wait = GENERATE(false, true);
  bench.run(3);
  CHECK(bench.asked().empty() != bench.settings.optional.vl_wait);
}

}  // namespace
}  // namespace perfmgr::sweep
