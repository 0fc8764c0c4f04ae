#include "perfmgr/analysis/job_cost.h"

#include <algorithm>

#include "perfmgr/analysis/timing.h"

namespace perfmgr::analysis {
namespace {

// A job that sends small messages feels the delay in the queues too, which no counter shows.
constexpr float kMostLeverage = 6;
// A job that computes between its exchanges waits in one stretch, not many.
constexpr size_t kLongestPause = 3;
constexpr size_t kNear = 12;

class Estimator {
 public:
  Estimator(std::span<const JobStep> steps, float leverage)
      : steps_(steps), leverage_(leverage), shown_(steps.size()) {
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
  // The means of some steps.
  struct Level {
    float throughput = 0;
    float waiting = 0;  // at most
    Estimate lost;
  };

  // Of the steps in the stretch, or of those next to it.
  Level level(size_t first, size_t last, bool inside) const {
    Level sum;
    float count = 0;
    for (size_t i = first - std::min(first, kNear); i < std::min(last + 1 + kNear, steps_.size());
         ++i) {
      if (!known(throughput_[i]) || inside != (i >= first && i <= last)) continue;
      sum.throughput += throughput_[i];
      sum.waiting += steps_[i].waiting.most;
      sum.lost += lost_[i];
      ++count;
    }
    return {sum.throughput / count, sum.waiting / count, sum.lost * (1 / count)};
  }

  void weigh(size_t first, size_t last) {
    const auto dip = find_dip(throughput_, uint32_t(first), uint32_t(last));
    // A job that sends more while it waits is in another phase, and not to be compared.
    if (!dip || dip->depth < -0.1F - 2 * dip->noise) return;
    const Level inside = level(first, last, true);
    const Level outside = level(first, last, false);
    // A fall is a part of the time that was left to the job outside, and so is this.
    const float rise = (inside.waiting - outside.waiting) / (1 - outside.waiting);
    if (!(rise > outside.waiting)) return;

    // What it lost just outside, it lost inside as well.
    const float fall =
        std::clamp(1 - inside.throughput / outside.throughput, 0.0F, std::max(dip->depth, 0.0F));
    Estimate measured = outside.lost * (1 - fall);
    measured += {fall, fall, std::max(dip->depth + dip->noise, 0.0F)};
    // A fall of a step or two can coincide by chance.
    const bool fell = dip->clear() && (last - first >= 2 || rise > 0.25F);
    for (size_t i = first; i <= last; ++i) {
      if (!known(throughput_[i])) continue;
      Estimate& lost = lost_[i];
      if (fell && fall <= leverage_ * rise) {
        const float weight = std::min(steps_[i].waiting.most / inside.waiting, 1 / measured.most);
        shown_[i] = fall * weight;
        lost = measured * weight;
      } else if (shown_[i] > 0) {
        continue;
      } else if (fell) {
        // Something else slowed it, and may have hidden the waiting; or a little waiting went far.
        lost = {0, std::min(lost.likely, fall),
                fall <= kMostLeverage * rise ? measured.most : lost.most};
      } else {
        lost = {std::min(lost.least, measured.least), std::min(lost.likely, measured.likely),
                std::min(lost.most, measured.most)};
      }
    }
  }

  std::span<const JobStep> steps_;
  float leverage_;
  std::vector<float> throughput_;
  std::vector<Estimate> lost_;
  std::vector<float> shown_;
};

}  // namespace

Cost estimate_cost(std::span<const JobStep> steps, float leverage) {
  Estimator estimator(steps, leverage);
  // From the slightest up, as heavy waiting can come and go on top of lighter.
  for (const float level : {0.02F, 0.04F, 0.08F, 0.16F, 0.32F, 0.64F}) {
    estimator.weigh_stretches(level);
  }
  return estimator.cost();
}

}  // namespace perfmgr::analysis
