#include <map>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <utility>

#include "perfmgr/remote_write/backlog.h"
#include "perfmgr/remote_write/encoder.h"
#include "storage/reader.h"
#include "tests/support/catch.h"
#include "tests/support/small_recording.h"

namespace perfmgr::remote_write {
namespace {

using test::SmallRecording;
constexpr PortKey kPort = SmallRecording::kSwitchPort;

// Seconds since the start, and the value, where -1 stands for a stale marker.
using History = std::vector<std::pair<int64_t, double>>;

// Decodes what is sent, and holds it to the protocol's rules on order.
class Receiver {
 public:
  explicit Receiver(SmallRecording& recording) : recording_(recording) {}

  void catch_up() {
    storage::Reader reader(recording_.path());
    const Period period{sent_until_, recording_.now - SmallRecording::kInterval + Milliseconds(1)};
    if (period.since == period.until) return;
    metrics::LiveState state = recording_.state();
    state.is_ours = is_ours;
    Backlog backlog(reader, state, period);
    for (const Period window : backlog.windows()) {
      backlog.enter(window);
      encoder_.begin_window(backlog.state(), window.until - Milliseconds(1));
      backlog.replay([&](const auto& place, auto readings) { encoder_.add_port(place, readings); });
      encoder_.end_window();
    }
    sent_until_ = period.until;
  }

  void restart() {
    encoder_ = make_encoder();
    encoder_.resume(recording_.state());
  }

  // The one series of kPort whose name and labels have all these parts.
  History history(const std::string& name, const std::string& label = {}) const {
    std::vector<History> found;
    for (const auto& [labels, history] : series_) {
      const auto has = [&text = labels](const std::string& part) {
        return text.find(part) != text.npos;
      };
      if (has(name + " ") && has(label) && has(" guid=0x0000000000000010") && has(" port=1 ")) {
        found.push_back(history);
      }
    }
    REQUIRE(found.size() == 1);
    return found[0];
  }

  std::function<bool(const Topology&, PortKey)> is_ours;
  size_t most_samples = SIZE_MAX;

 private:
  Encoder make_encoder() {
    return {{}, {{"job", "test"}}, [this](const WriteRequest& request) { take(request); }};
  }

  void take(const WriteRequest& request) {
    if (request.samples > most_samples) {
      for (const WriteRequest& half : request.split()) take(half);
    } else {
      for (protozero::pbf_reader all(request.bytes); all.next(1);) take(all.get_message());
    }
  }

  void take(protozero::pbf_reader series) {
    std::string labels;
    std::string last_name;
    for (protozero::pbf_reader fields = series; fields.next(1);) {
      protozero::pbf_reader label = fields.get_message();
      const std::string name = label.next(1) ? label.get_string() : "";
      if (name <= std::exchange(last_name, name)) FAIL("labels are out of order at " << name);
      labels += name + "=" + (label.next(2) ? label.get_string() : "") + " ";
    }
    while (series.next(2)) {
      protozero::pbf_reader sample = series.get_message();
      const uint64_t bits = sample.next(1) ? sample.get_fixed64() : 0;
      const int64_t time = sample.next(2) ? sample.get_int64() : 0;
      if (time <= std::exchange(last_times_[labels], time))
        FAIL("time goes back to " << time << " in " << labels);
      series_[labels].emplace_back(
          (Time(Milliseconds(time)) - SmallRecording::kStart) / std::chrono::seconds(1),
          bits == 0x7ff0000000000002 ? -1 : std::bit_cast<double>(bits));
    }
  }

  SmallRecording& recording_;
  Time sent_until_;
  std::map<std::string, History> series_;
  std::map<std::string, int64_t> last_times_;
  Encoder encoder_ = make_encoder();
};

TEST_CASE("totals are those of the readings, however the sending is interrupted or split") {
  const unsigned seed = GENERATE(1, 2, 3);
  CAPTURE(seed);
  std::mt19937 random(seed);
  SmallRecording recording;
  Receiver receiver(recording);
  if (seed == 3) receiver.most_samples = 5;
  recording.commit_baselines(7);
  History expected{{0, 28}};
  for (int sweep = 1; sweep <= 150; ++sweep) {
    for (const PortKey port : SmallRecording::kPorts) {
      if (port == kPort && random() % 8 == 0) continue;
      Sample& sample = recording.add_sample(port);
      sample.deltas[Counter::XmitBytes] = random();
      if (random() % 10 == 0) sample.cleared = {Counter::XmitBytes};
      if (port != kPort) continue;
      expected.emplace_back(10 * sweep,
                            expected.back().second + 4.0 * sample.deltas[Counter::XmitBytes]);
    }
    recording.commit();
    if (random() % (seed * seed * 4) == 0) receiver.catch_up();
  }
  receiver.catch_up();
  History sent = receiver.history("transmit_data_bytes_total");
  std::erase_if(sent, [](const auto& point) { return point.second < 0; });
  CHECK(sent == expected);
}

TEST_CASE("a counter's series ends when it sticks, and goes on after a clear") {
  SmallRecording recording;
  Receiver receiver(recording);
  const CounterSet downed{Counter::LinkDowned};
  recording.commit_baselines(250, downed);
  const bool live = GENERATE(true, false);
  const auto sweep = [&](CounterSet known, CounterSet cleared, CounterSet saturated, int delta) {
    if (live) receiver.catch_up();
    Sample& sample = recording.add_sample(kPort, known);
    sample.cleared = cleared;
    sample.saturated = saturated;
    sample.deltas[Counter::LinkDowned] = delta;
    recording.commit();
  };
  sweep(downed, {}, downed, 5);
  sweep({}, {}, downed, 0);
  sweep({}, {}, downed, 0);
  sweep(downed, downed, {}, 2);
  receiver.catch_up();
  CHECK(receiver.history("link_downed_total") == History{{0, 250}, {10, 255}, {20, -1}, {40, 257}});
  CHECK(receiver.history("port_stuck") == History{{10, 1}, {20, 1}, {30, 1}, {40, -1}});
}

TEST_CASE("a port that stops answering has no counters, and still has a state") {
  SmallRecording recording;
  Receiver receiver(recording);
  recording.commit_baselines(1);
  for (int i = 0; i < 2; ++i) {
    receiver.catch_up();
    recording.commit();
  }
  receiver.catch_up();
  CHECK(receiver.history("symbol_error_total") == History{{0, 1}, {10, -1}});
  CHECK(receiver.history("port_state") == History{{0, 4}, {10, 4}, {20, 4}});
}

TEST_CASE("a renamed far end replaces the old one at once, across a restart too") {
  SmallRecording recording;
  Receiver receiver(recording);
  recording.commit_baselines(1);
  receiver.catch_up();
  if (GENERATE(false, true)) receiver.restart();
  recording.rename(SmallRecording::kAdapterPort.node, "login");
  recording.add_sample(kPort);
  recording.commit();
  receiver.catch_up();
  CHECK(receiver.history("uplink_info", "uplink=node1") == History{{0, 1}, {10, -1}});
  CHECK(receiver.history("uplink_info", "uplink=login") == History{{10, 1}});
}

TEST_CASE("a port that moves to another shard ends its series here") {
  SmallRecording recording;
  Receiver receiver(recording);
  recording.commit_baselines(1);
  receiver.catch_up();
  receiver.is_ours = [](const Topology&, PortKey port) { return port != kPort; };
  recording.commit();
  receiver.catch_up();
  CHECK(receiver.history("uplink_info") == History{{0, 1}, {10, -1}});
}

TEST_CASE("catching up shows the links as they were") {
  SmallRecording recording;
  Receiver receiver(recording);
  recording.commit_baselines(1);
  for (int sweep = 1; sweep < 40; ++sweep) {
    if (sweep == 20) recording.change_port(kPort, [](Port& port) { port.rate.lanes = 1; });
    recording.add_sample(kPort);
    recording.commit();
  }
  receiver.catch_up();
  const History rates = receiver.history("port_rate_bytes_per_second");
  REQUIRE(rates.size() == 40);
  CHECK(rates[10].second == 12.5e9);
  CHECK(rates[20].second == 3.125e9);
}

TEST_CASE("in health mode a stored error is sent with the readings on both sides of it") {
  SmallRecording recording(Mode::Health);
  Receiver receiver(recording);
  recording.commit_baselines(1, kErrorCounters);
  receiver.catch_up();
  for (int sweep = 1; sweep <= 5; ++sweep) {
    recording.add_sample(kPort, kErrorCounters).deltas[Counter::SymbolErrors] = sweep == 3 ? 9 : 0;
    recording.commit();
  }
  receiver.catch_up();
  CHECK(receiver.history("symbol_error_total") == History{{0, 1}, {20, 1}, {30, 10}, {50, 10}});
}

}  // namespace
}  // namespace perfmgr::remote_write
