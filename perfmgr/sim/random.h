#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace perfmgr::sim {

// SplitMix64. The distributions of <random> differ between standard libraries; these do not.
class Random {
 public:
  // Each purpose draws from its own stream, so that one use does not shift another.
  Random(uint64_t seed, uint64_t stream) : state_(seed) {
    state_ = bits() + stream, state_ = bits();
  }

  uint64_t bits() {
    uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }
  double unit() { return double(int64_t(bits() >> 11)) * 0x1p-53; }
  bool chance(double probability) { return probability > 0 && unit() < probability; }
  size_t below(size_t limit) { return bits() % limit; }
  double between(double low, double high) { return low + (high - low) * unit(); }
  double log_between(double low, double high) { return low * std::pow(high / low, unit()); }
  // Around 1, by at most `spread` either way.
  double jitter(double spread) { return 1 + spread * (unit() + unit() - 1); }
  double exponential() { return -std::log(1 - unit()); }

  uint64_t poisson(double mean) {
    // A triangular spread has a sixth of the square of its half-width as its variance.
    if (mean > 30) return uint64_t(std::llround(mean * jitter(std::sqrt(6 / mean))));
    uint64_t count = 0;
    while ((mean -= exponential()) > 0) ++count;
    return count;
  }

  template <typename T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }
  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t state_;
};

enum Stream : uint64_t {
  kWire,
  kWear,
  kCables,
  kScans,
  kChatter,
  kMix,
  kJobs,
  kScenario,
  kEquipment
};

}  // namespace perfmgr::sim
