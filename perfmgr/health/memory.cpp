#include "perfmgr/health/memory.h"

#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {

const Memory& Memories::read(PortKey key) const {
  static const Memory none;
  const auto found = memories_.find(key);
  return found == memories_.end() ? none : found->second;
}

Memory& Memories::edit(PortKey key) {
  changed_.add(key);
  return memories_[key];
}

Time Memories::in_state(PortKey key, Rule rule, Time now) {
  seen_in_state_.emplace(key, rule);
  const auto& states = read(key).states;
  if (const auto known = states.find(rule); known != states.end() && known->second <= now) {
    return known->second;
  }
  return edit(key).states[rule] = now;
}

void Memories::end_sweep(Time now, bool fabric_unseen) {
  for (auto& [key, memory] : memories_) {
    if (std::erase_if(memory.growth, [&](const Growth& old) { return old.forget_at <= now; })) {
      changed_.add(key);
    }
    if (!memory.bursts.empty() && memory.forget_bursts_at <= now) edit(key).bursts.clear();
    const auto has_ended = [&, subject = key](const auto& state) {
      return !seen_in_state_.contains({subject, state.first}) &&
             (!fabric_unseen || subject_kind_of(state.first) == SubjectKind::Monitor);
    };
    if (std::erase_if(memory.states, has_ended)) changed_.add(key);
  }
  seen_in_state_.clear();
}

void Memories::forget(PortKey key, const Finding& finding) {
  if (!has_thresholds(finding.rule) || !memories_.contains(key)) return;
  Memory& memory = edit(key);
  if (finding.rule == Rule::Flapping) memory.bursts.clear();
  std::erase_if(memory.growth, [&](const Growth& growth) {
    return growth.port == finding.port && judged_counter(growth.counter)->rule == finding.rule;
  });
}

void Memories::follow_clock(Milliseconds step) {
  for (auto& [key, memory] : memories_) {
    for (Growth& growth : memory.growth) {
      growth.forget_at += step;
      for (Bucket& bucket : growth.buckets) bucket.end += step;
    }
    for (DropBurst& burst : memory.bursts) {
      burst.start += step;
      burst.end += step;
    }
    if (!memory.bursts.empty()) memory.forget_bursts_at += step;
    for (auto& [rule, since] : memory.states) since += step;
    changed_.add(key);
  }
}

std::vector<std::pair<PortKey, Memory>> Memories::take_changed(size_t most) {
  std::vector<std::pair<PortKey, Memory>> taken;
  for (const PortKey key : changed_.take(most)) {
    taken.emplace_back(key, read(key));
    if (taken.back().second.empty()) memories_.erase(key);
  }
  return taken;
}

}  // namespace perfmgr::health
