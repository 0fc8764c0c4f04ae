#include "perfmgr/sweep/scheduler.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace perfmgr::sweep {
namespace {

using Per = BackgroundQuery::Per;

constexpr size_t kSubjectsInTurn = 4096;

bool all_zero(const Reading& reading, CounterSet counters) {
  for (const Counter counter : counters) {
    if (reading.values[counter] != 0) return false;
  }
  return true;
}

}  // namespace

Scheduler::Scheduler(std::span<const BackgroundQuery> table, const Settings& settings,
                     Targets& targets, const FabricView& view, CounterPoll& poll,
                     const Transactions& transactions, const Throttle& throttle)
    : settings_(settings),
      targets_(targets),
      view_(view),
      poll_(poll),
      transactions_(transactions),
      throttle_(throttle),
      rows_(table.size()) {
  for (size_t i = 0; i < table.size(); ++i) {
    rows_[i].query = &table[i];
    triggers_ |= table[i].triggers;
    if (table[i].after.empty()) continue;
    const auto earlier = table.first(i);
    const auto first = std::ranges::find(earlier, table[i].after, &BackgroundQuery::name);
    assert(first != earlier.end() && first->per == Per::Device && first->most_per_second == 0);
    rows_[i].after = first - earlier.begin();
  }
}

void Scheduler::grow() {
  if (ports_.size() == targets_.ports.size()) return;
  ports_.resize(targets_.ports.size());
  devices_.resize(targets_.devices.size());
  for (Row& row : rows_) {
    row.subjects.resize(row.query->per == Per::Port ? ports_.size() : devices_.size());
    row.backoffs.resize(devices_.size());
    row.passed_over = 0;
  }
}

bool Scheduler::is_enabled(const Row& row) const {
  if (closing_ && (row.abandoned || !row.query->in_last_sweep)) return false;
  return !row.query->enabled || row.query->enabled(settings_);
}

DeviceIndex Scheduler::device_of(const Row& row, uint32_t subject) const {
  return row.query->per == Per::Port ? targets_.ports[subject].device : subject;
}

Subject Scheduler::describe(const Row& row, uint32_t subject) {
  const DeviceIndex index = device_of(row, subject);
  const Device& device = targets_.devices[index];
  const auto is_wanted = [&](PortIndex port) { return targets_.ports[port].wanted; };
  const PortIndex port =
      row.query->per == Per::Port ? subject : *std::ranges::find_if(device.ports, is_wanted);
  const Reading& last = targets_.ports[port].last;
  const Topology& topology = *view_.topology();
  const Node& node = *topology.node(device.key.node);
  return {topology, node, *node.port(last.port.number), device, last, devices_[index].facts,
          settings_};
}

void Scheduler::notice(PortIndex index) {
  grow();
  const PolledPort& port = targets_.ports[index];
  const PortState before = std::exchange(ports_[index], {true, port.up});
  CounterSet moved = port.movement.grew | port.movement.fell;
  if (before.noticed && before.up != port.up) moved.add(Counter::LinkDowned);
  if (before.noticed && (moved & triggers_).empty()) return;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const BackgroundQuery& query = *rows_[i].query;
    const bool triggered = !(moved & query.triggers).empty();
    const bool baseline =
        !before.noticed && query.needs_baseline && !all_zero(port.reading, query.triggers);
    if (!(triggered || baseline) || !is_enabled(rows_[i])) continue;
    const uint32_t subject = query.per == Per::Port ? index : port.device;
    if (triggered && all_zero(port.last, query.triggers)) {
      rows_[i].subjects[subject].triggers_were_zero = true;
    }
    want(i, subject, Cause::Trigger);
  }
}

void Scheduler::forget(DeviceIndex device) {
  grow();
  devices_[device].facts = {};
  for (Row& row : rows_) {
    row.backoffs[device] = {};
    row.passed_over = 0;
    if (row.query->per == Per::Device) {
      row.subjects[device].read = false;
    } else {
      for (const PortIndex port : targets_.devices[device].ports) row.subjects[port].read = false;
    }
  }
}

void Scheduler::fabric_changed(Instant now) {
  changed_ = now;
  for (Row& row : rows_) {
    row.passed_over = 0;
    if (!row.query->after_change) continue;
    for (SubjectState& subject : row.subjects) subject.read = false;
  }
}

void Scheduler::schedule(Instant now) {
  grow();
  for (size_t i = 0; i < rows_.size(); ++i) {
    Row& row = rows_[i];
    const BackgroundQuery& query = *row.query;
    release_triggered(row, now);
    if (!is_enabled(row)) continue;
    const size_t subjects = row.subjects.size();
    const auto want_unless_left_alone = [&](uint32_t subject, Cause cause) {
      const DeviceIndex device = device_of(row, subject);
      const bool wanted = targets_.devices[device].capabilities ? can_be_read(row, subject, now)
                                                                : row.backoffs[device].allows(now);
      if (wanted) want(i, subject, cause);
      return wanted;
    };
    if (query.at_start || query.after_change) {
      // Once only those are left that cannot be read, looking at them again is seldom of use.
      size_t n = std::min<size_t>(query.most_per_sweep, subjects);
      if (row.passed_over >= subjects) n = (n + 15) / 16;
      for (; n > 0; --n) {
        const size_t subject = row.start_cursor++ % subjects;
        const bool wanted =
            !row.subjects[subject].read && want_unless_left_alone(subject, Cause::Start);
        row.passed_over = wanted ? 0 : row.passed_over + 1;
      }
    }
    if (!query.period) continue;
    const double share = seconds_in(settings_.interval) / seconds_in(query.period(settings_));
    row.period_credit = std::min(row.period_credit + share * double(subjects), double(subjects));
    for (; row.period_credit >= 1; --row.period_credit) {
      want_unless_left_alone(row.period_cursor++ % subjects, Cause::Period);
    }
  }
  resume_all();
}

void Scheduler::release_triggered(Row& row, Instant now) {
  const Milliseconds gap = row.query->trigger_gap;
  std::erase_if(row.next_trigger, [&](const auto& entry) { return entry.second <= now; });
  Tasks too_soon;
  for (unsigned n = 0; n < row.query->most_per_sweep && !row.triggered.empty();) {
    if (gap.count() && !row.next_trigger.emplace(row.triggered.front().subject, now + gap).second) {
      too_soon.splice(too_soon.end(), row.triggered, row.triggered.begin());
    } else {
      hand_to_device(row.triggered, true);
      ++n;
    }
  }
  row.triggered.splice(row.triggered.begin(), too_soon);
}

void Scheduler::schedule_all(Instant now) {
  grow();
  closing_ = true;
  for (size_t i = 0; i < rows_.size(); ++i) {
    Row& row = rows_[i];
    const BackgroundQuery& query = *row.query;
    while (!row.triggered.empty()) hand_to_device(row.triggered, true);
    while (!row.paced.empty()) hand_to_device(row.paced, false);
    if (!is_enabled(row) || !(query.period || query.at_start || query.after_change)) continue;
    // Each run starts somewhere else, in case there is never time for all.
    const size_t subjects = row.subjects.size();
    const size_t most = query.takes_turns ? std::min(subjects, kSubjectsInTurn) : subjects;
    const size_t first = most < subjects
                             ? most * (now.time_since_epoch() / settings_.optional.interval)
                             : now.time_since_epoch().count();
    for (size_t n = 0; n < most; ++n) {
      want(i, (first + n) % subjects, query.period ? Cause::Period : Cause::Start);
    }
  }
  resume_all();
}

void Scheduler::want(uint16_t index, uint32_t subject, Cause cause) {
  Row& row = rows_[index];
  // A trigger does not wait for a routine task that is queued already.
  SubjectState& state = row.subjects[subject];
  if (state.triggered || (state.queued && cause != Cause::Trigger)) return;
  Tasks added;
  added.push_back({.row = index, .cause = cause, .subject = subject});
  ++tasks_;
  if (cause == Cause::Trigger) {
    state.triggered = true;
    row.triggered.splice(row.triggered.end(), added);
  } else {
    state.queued = true;
    hand_to_device(added, false);
  }
}

void Scheduler::hand_to_device(Tasks& from, bool first) {
  const DeviceIndex device = device_of(rows_[from.front().row], from.front().subject);
  Tasks& waiting = devices_[device].waiting;
  waiting.splice(first ? waiting.begin() : waiting.end(), from, from.begin());
  offer(device);
}

void Scheduler::drop_first(Tasks& tasks) {
  const Task& task = tasks.front();
  SubjectState& state = rows_[task.row].subjects[task.subject];
  if (task.cause != Cause::Trigger) state.queued = false;
  if (task.cause == Cause::Trigger && !task.sent) state.triggered = false;
  tasks.pop_front();
  --tasks_;
}

}  // namespace perfmgr::sweep
