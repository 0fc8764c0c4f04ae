#include "tests/rig/overlay/flow.h"

#include <algorithm>
#include <cmath>

namespace rig {
namespace {

constexpr double kTick = 0.25;

// A number from 0 to 1 that depends on nothing but the arguments.
double unit(uint64_t a, uint64_t b, uint64_t c = 0) {
  return double(mix(mix(mix(a) + b) + c) >> 11) / double(1ULL << 53);
}

double log_range(double u, double low, double high) { return low * std::pow(high / low, u); }

}  // namespace

uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

Flow::Flow(uint64_t link, uint64_t side, double gbps, double faulty)
    : link_(link),
      id_(mix(link + side)),
      line_words_(gbps * 1e9 / 32 * kTick),
      job_ticks_(uint64_t(log_range(unit(link, 1), 600, 7200) / kTick)),
      symbol_rate_(unit(id_, 2) < faulty ? log_range(unit(id_, 3), 0.05, 50) * kTick : 0) {
  done_.packets = uint64_t(log_range(unit(id_, 4), 1e6, 1e12));  // it has been up for weeks
  done_.words = done_.packets * 600;
  if (unit(id_, 5) < 0.1) done_.symbol = 1 + mix(id_) % 200;  // old errors, no longer growing
  step_ = step();
}

Flow::Totals Flow::at(double seconds) {
  for (; double(tick_ + 1) * kTick <= seconds; ++tick_, step_ = step()) done_ = plus(1.0);
  return plus(std::max(0.0, seconds / kTick - double(tick_)));
}

Flow::Totals Flow::plus(double part) const {
  const auto share = [part](uint64_t step) { return uint64_t(double(step) * part); };
  const uint64_t packets = share(step_.packets);  // data moves in whole packets
  const uint64_t words =
      step_.packets ? uint64_t(double(step_.words) * double(packets) / double(step_.packets)) : 0;
  return {done_.words + words,
          done_.packets + packets,
          done_.multicast + share(step_.multicast),
          done_.wait + share(step_.wait),
          done_.symbol + share(step_.symbol),
          done_.rcv_errors + share(step_.rcv_errors),
          done_.discards + share(step_.discards)};
}

double Flow::load(uint64_t job) const {
  const double kind = unit(job, 1);
  double level = 0;
  if (kind > 0.8) {
    const double period = log_range(unit(job, 2), 2, 60) / kTick, duty = 0.1 + 0.4 * unit(job, 3);
    if (std::fmod(double(tick_), period) < period * duty)
      level = log_range(unit(job, 4), 0.05, 0.8);
  } else if (kind > 0.45) {
    level = log_range(unit(job, 4), 0.001, 0.6);
  }
  const double noise = unit(id_, tick_, 1) + unit(id_, tick_, 2) - 1;
  return level * (0.7 + 0.3 * unit(job, id_)) * (1 + log_range(unit(job, 5), 0.02, 0.25) * noise);
}

Flow::Totals Flow::step() const {
  const uint64_t job = mix(link_ + (tick_ + mix(link_) % job_ticks_) / job_ticks_);
  const auto draw = [&](uint64_t what) { return unit(id_, tick_, what); };
  const auto count = [&](double mean, uint64_t what) {
    return uint64_t(mean * 2 * draw(what) + draw(what + 1));
  };
  const double level = load(job);
  const double packet_words = log_range(unit(job, 6), 64, 1000) * (1 + 0.02 * (draw(3) - 0.5));
  Totals next{};
  next.words = uint64_t(level * line_words_);
  next.packets = uint64_t(double(next.words) / packet_words);
  next.multicast = count(0.02, 10);
  const uint64_t chatter = count(0.5, 12) + next.multicast;
  next.packets += chatter;
  next.words += 72 * chatter;
  if (unit(job, 7) < 0.3) next.wait = uint64_t(level * level * line_words_ * 0.2 * draw(4));
  if (next.wait && unit(job, 8) < 0.02) next.discards = count(0.05, 14);
  next.symbol = count(symbol_rate_, 16);
  next.rcv_errors = count(symbol_rate_ / 10, 18);
  return next;
}

}  // namespace rig
