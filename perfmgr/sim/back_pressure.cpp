#include "perfmgr/sim/back_pressure.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace perfmgr::sim {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr float kRounding = 1.0001F;

}  // namespace

void BackPressure::set_strands(std::vector<std::span<Strand>> groups) {
  groups_ = std::move(groups);
  starts_.clear();
}

void BackPressure::index_strands(size_t channel_count) {
  starts_.assign(channel_count + 1, 0);
  for (const auto group : groups_) {
    for (const Strand& strand : group) {
      for (const Index hop : strand.hops) ++starts_[hop];
    }
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  crossings_.resize(starts_.back());
  for (const auto group : groups_) {
    for (Strand& strand : group) {
      for (const Index hop : strand.hops) crossings_[--starts_[hop]] = &strand;
    }
  }
}

std::span<Strand* const> BackPressure::strands_on(Index channel, size_t channel_count) {
  if (starts_.size() != channel_count + 1) index_strands(channel_count);
  return std::span(crossings_).subspan(starts_[channel], starts_[channel + 1] - starts_[channel]);
}

float BackPressure::full_level(Index channel, std::span<const Channel> channels) {
  const auto strands = strands_on(channel, channels.size());
  const float capacity = channels[channel].capacity;
  float wanted = 0;
  for (const Strand* strand : strands) wanted += strand->rate;
  if (wanted <= capacity * kRounding) return kNever;
  // Those that want less than their turn leave more for the others.
  for (float level = 0;;) {
    float left = capacity;
    float weight = 0;
    for (const Strand* strand : strands) {
      if (strand->rate > level * strand->weight) {
        weight += strand->weight;
      } else {
        left -= strand->rate;
      }
    }
    if (weight == 0 || left / weight <= level) return level;
    level = left / weight;
  }
}

void BackPressure::spread(Index root, float level, std::span<Channel> channels) {
  channels[root].root = root;
  blocked_.assign(1, root);
  for (size_t next = 0; next < blocked_.size(); ++next) {
    const Index channel = blocked_[next];
    for (Strand* strand : strands_on(channel, channels.size())) {
      if (strand->root != kNone || strand->rate <= level * strand->weight) continue;
      strand->rate = level * strand->weight;
      strand->root = root;
      strand->held_at = std::ranges::find(strand->hops, channel) - strand->hops.begin();
      for (size_t hop = strand->can_swerve ? 1 : 0; hop < strand->held_at; ++hop) {
        Channel& behind = channels[strand->hops[hop]];
        if (behind.root != kNone) continue;
        behind.root = root;
        blocked_.push_back(strand->hops[hop]);
      }
    }
  }
}

void BackPressure::solve(std::span<Channel> channels) {
  filling_.clear();
  for (const auto group : groups_) {
    for (Strand& strand : group) {
      strand.root = kNone;
      if (strand.rate == 0) continue;
      for (const Index hop : strand.hops) {
        Channel& channel = channels[hop];
        const bool fitted = channel.bytes <= channel.capacity;
        channel.bytes += strand.rate;
        if (fitted && channel.bytes > channel.capacity) filling_.emplace_back(0, hop);
      }
    }
  }
  std::ranges::make_heap(filling_, std::greater());
  // Levels only rise as strands are held back, so a stale one is at worst looked at too early.
  while (!filling_.empty()) {
    std::ranges::pop_heap(filling_, std::greater());
    const auto [known_level, channel] = filling_.back();
    filling_.pop_back();
    const float level = channels[channel].root == kNone ? full_level(channel, channels) : kNever;
    if (level <= known_level) {
      spread(channel, level, channels);
    } else if (level != kNever) {
      filling_.emplace_back(level, channel);
      std::ranges::push_heap(filling_, std::greater());
    }
  }
  for (Channel& channel : channels) channel.bytes = 0;
}

}  // namespace perfmgr::sim
