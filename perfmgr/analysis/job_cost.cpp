#include "perfmgr/analysis/job_cost.h"

#include <algorithm>

#include "perfmgr/analysis/timing.h"

namespace perfmgr::analysis {
namespace {

// A job can lose this many times what it waited on its worst link: its transfers wait at different
// times.
constexpr float kLeverage = 2;
// A job that computes between its exchanges waits in one stretch, not many.
constexpr size_t kLongestPause = 3;
constexpr size_t kNear = 12;

class Estimator {
 public:
  explicit Estimator(std::span<const JobStep> steps) : steps_(steps), shown_(steps.size()) {
    for (const JobStep& step : steps) {
      throughput_.push_back(step.throughput);
      lost_.push_back(known(step.throughput) ? step.waiting : Estimate());
    }
  }

  // Weighs each stretch in which the waiting may have been at this level or above.
  void weigh_stretches(float level) {
    const auto waits = [&](size_t i) { return steps_[i].waiting.most >= level; };
    for (size_t first = 0; first < steps_.size(); ++first) {
      if (!waits(first)) continue;
      size_t last = first;
      for (size_t i = first; i < steps_.size() && i <= last + 1 + kLongestPause; ++i) {
        if (waits(i)) last = i;
      }
      weigh(first, last);
      first = last;
    }
  }

  Cost cost() const {
    Cost cost;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const float seconds = steps_[i].seconds;
      cost.steps.push_back(lost_[i] * seconds);
      cost.lost += cost.steps.back();
      cost.shown += shown_[i] * seconds;
      cost.waited += steps_[i].waiting.least * seconds;
    }
    return cost;
  }

 private:
  // The mean over the steps in the first stretch and not in the second.
  template <typename Value>
  Estimate mean(size_t first, size_t past, size_t gap, size_t gap_past, Value value) const {
    Estimate sum;
    float count = 0;
    for (size_t i = first; i < std::min(past, steps_.size()); ++i) {
      if (!known(throughput_[i]) || (i >= gap && i < gap_past)) continue;
      sum += value(i);
      ++count;
    }
    return sum * (1 / count);
  }

  void weigh(size_t first, size_t last) {
    const auto dip = find_dip(throughput_, uint32_t(first), uint32_t(last));
    // A job that sends more while it waits is in another phase, and not to be compared.
    if (!dip || dip->depth < -0.1F - 2 * dip->noise) return;
    const auto around = [&](auto value) {
      return mean(first - std::min(first, kNear), last + 1 + kNear, first, last + 1, value);
    };
    const auto waiting = [&](size_t i) { return steps_[i].waiting; };
    const float usual = around(waiting).most;
    const float rise = mean(first, last + 1, 0, 0, waiting).most - usual;
    if (!(rise > usual)) return;

    // A fall of a step or two can coincide by chance.
    const bool explained =
        dip->clear() && dip->depth <= kLeverage * rise && (last - first >= 2 || rise > 0.25F);
    Estimate measured = around([&](size_t i) { return lost_[i]; });
    const float fall = std::max(dip->depth, 0.0F);
    if (explained) measured = measured * (1 - fall);
    measured += {fall, fall, std::max(dip->depth + 2 * dip->noise, 0.0F)};
    for (size_t i = first; i <= last; ++i) {
      if (!known(throughput_[i])) continue;
      Estimate& lost = lost_[i];
      if (explained) {
        shown_[i] = std::max(shown_[i], fall);
        lost = measured;
      } else if (shown_[i] == 0) {
        lost = {std::min(lost.least, measured.least), std::min(lost.likely, measured.likely),
                std::min(lost.most, measured.most)};
      }
    }
  }

  std::span<const JobStep> steps_;
  std::vector<float> throughput_;
  std::vector<Estimate> lost_;
  std::vector<float> shown_;
};

}  // namespace

Cost estimate_cost(std::span<const JobStep> steps) {
  Estimator estimator(steps);
  // From the slightest up, as heavy waiting can come and go on top of lighter.
  for (const float level : {0.02F, 0.04F, 0.08F, 0.16F, 0.32F, 0.64F}) {
    estimator.weigh_stretches(level);
  }
  return estimator.cost();
}

}  // namespace perfmgr::analysis
