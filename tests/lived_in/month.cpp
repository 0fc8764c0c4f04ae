#include "tests/lived_in/month.h"

#include <fmt/core.h>

#include "perfmgr/recorder/recorder.h"
#include "perfmgr/sim/topologies.h"
#include "tests/lived_in/made_up_fabric.h"

namespace perfmgr::test {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kSparseInterval = 8h;
constexpr Milliseconds kDenseTime = 65min;
// A cluster's hosts go down in this many sweeps, and each takes five to be back.
constexpr size_t kWaves = 3;
constexpr size_t kSweepsOfReboot = kWaves + 5;

class Writer {
 public:
  explicit Writer(const Month& month)
      : month_(month),
        now_(month.end - month.days * 24h),
        fabric_(sim::load_topology(month.fabric), now_) {}

  void run() {
    const Time start = now_, dense_from = month_.end - kDenseTime;
    restart(kSparseInterval);
    for (int64_t step = 0, reboots = 1; now_ < dense_from; ++step) {
      if (step > 0) make_trouble(1);
      sweep(step % (24h / kSparseInterval) == 0);
      if (now_ - start >= (month_.end - start) * reboots / std::max(month_.reboots, 1U)) {
        reboot_cluster(1min);
        ++reboots;
      }
      if (month_.lived_in && step % 20 == 19) restart(kSparseInterval);
      now_ = std::min(start + (step + 1) * kSparseInterval, dense_from);
    }
    restart(month_.interval);
    for (; now_ < month_.end; now_ += month_.interval) {
      const auto every = [&](Milliseconds time, Milliseconds offset = {}) {
        return (now_ - dense_from + time - offset) % time < month_.interval;
      };
      if (every(10min)) make_trouble(0.2);
      sweep(every(30min));
      if (every(kDenseTime, 42min) && month_.reboots > 0) reboot_cluster(month_.interval);
    }
    recorder_->close(now_);
  }

 private:
  void restart(Milliseconds interval) {
    if (recorder_) recorder_->close(now_);
    recorder_.emplace(recorder::Settings{.database = month_.database,
                                         .run = {.interval = interval, .simulated = true},
                                         .retention = {.min_free_bytes = 0}});
    sweeps_of_run_ = 0;
  }

  void sweep(bool read_cables) {
    sweep::Result result = fabric_.sweep(now_, read_cables);
    result.number = ++sweeps_of_run_;
    if (!recorder_->record(result)) throw Error("Cannot write {}.", month_.database);
    while (recorder_->maintain()) continue;
  }

  void reboot_cluster(Milliseconds interval) {
    for (size_t step = 0; step < kSweepsOfReboot; ++step) {
      const std::vector<PortKey>& hosts = fabric_.hosts();
      for (size_t i = step; month_.lived_in && step < kWaves && i < hosts.size(); i += kWaves) {
        fabric_.reboot(hosts[i]);
      }
      now_ += interval;
      sweep(false);
    }
  }

  // `amount` is 1 for eight hours' worth.
  void make_trouble(double amount) {
    if (!month_.lived_in) return;
    const std::vector<PortKey>&hosts = fabric_.hosts(), &trunks = fabric_.trunks();
    // So many for each 10,000 hosts. A small fabric gets more than its share, to have some.
    const auto repeat = [&](double usual, const auto& action) {
      const double mean =
          amount * month_.trouble * std::max(usual * double(hosts.size()) / 10'000, 0.2);
      for (uint64_t left = random_.poisson(mean); left > 0; --left) action();
    };
    repeat(1, [&] { fabric_.replace_adapter(random_.below(hosts.size())); });
    repeat(60, [&] { fabric_.reboot(random_.pick(hosts)); });
    repeat(0.5, [&] {
      fabric_.rename(random_.pick(hosts), fmt::format("spare{:03} mlx5_0", ++renamed_));
    });
    repeat(20, [&] { fabric_.flap(random_.pick(trunks), 4); });
    repeat(0.5, [&] { fabric_.flap(random_.pick(trunks), 2); });
    repeat(1, [&] { fabric_.replace_cable(random_.pick(trunks)); });
    if (random_.chance(0.2)) fabric_.reroute();
    repeat(30, [&] { fabric_.add(random_.pick(trunks), Counter::SymbolErrors, 5'000); });
    repeat(5, [&] { fabric_.add(random_.pick(trunks), Counter::SymbolErrors, 100'000); });
  }

  const Month& month_;
  Time now_;
  MadeUpFabric fabric_;
  std::optional<recorder::Recorder> recorder_;
  uint64_t sweeps_of_run_ = 0;
  unsigned renamed_ = 0;
  sim::Random random_{1, sim::kScenario};
};

}  // namespace

void write(const Month& month) { Writer(month).run(); }

}  // namespace perfmgr::test
