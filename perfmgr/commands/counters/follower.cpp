#include "perfmgr/commands/counters/follower.h"

#include <algorithm>
#include <thread>

#include "base/log.h"
#include "base/units.h"
#include "storage/reader.h"

namespace perfmgr::commands {

using namespace history;
using namespace std::chrono_literals;

Follower::Follower(Input& input)
    : input_(input),
      live_(input.source().status().recording),
      remaining_(input.number("count").value_or(0)) {
  if (remaining_ == 0) remaining_ = UINT64_MAX;
  const auto& last = input.source().status().last_sweep;
  fetched_until_ = last ? last->started : input.environment().now;
  if (const auto since = input.time("since")) {
    fetched_until_ = input.source().recorded_part({*since, Period::everything().until}).since;
  }
  scope_time_ = fetched_until_;
  scope_.emplace(input.scope({scope_time_, scope_time_ + 1ms}));
  if (!live_) log::warning("No perfmgrd is recording to this database, so no more will come.");
}

std::optional<Period> Follower::next() {
  if (remaining_ == 0 || !wait_for_sweep()) return {};
  --remaining_;
  const SweepStats sweep = waiting_.front();
  waiting_.pop_front();
  started_ = sweep.started;
  const Time until = waiting_.empty() ? started_ + sweep.took + 2ms : waiting_.front().started;
  const Period period{read_until_.value_or(started_), until};
  read_until_ = until;
  refresh_scope(period);
  return period;
}

void Follower::catch_up() {
  fetch();
  if (waiting_.size() < 2) return;
  waiting_.erase(waiting_.begin(), waiting_.end() - 1);
  read_until_.reset();
}

bool Follower::wait_for_sweep() {
  const Milliseconds interval = input_.source().status().run.interval;
  const Milliseconds pause = std::clamp<Milliseconds>(interval / 10, 10ms, 200ms);
  const Milliseconds patience = 3 * interval + 5s;
  fetch();
  for (Milliseconds waited{}; waiting_.empty() && live_; waited += pause) {
    input_.source().check();
    if (waited <= patience && waited + pause > patience) {
      log::warning("No sweep for {}. See 'perfmgr-query status'.", format_duration(patience));
    }
    std::this_thread::sleep_for(pause);
    fetch();
  }
  return !waiting_.empty();
}

void Follower::fetch() {
  const std::optional<SweepStats> last = input_.source().reader().last_sweep();
  if (!last) return;
  if (waiting_.empty() && last->started < started_) {  // the clock was stepped back
    fetched_until_ = scope_time_ = last->started;
    read_until_.reset();
  }
  while (waiting_.size() < 2 && fetched_until_ <= last->started) {
    const Period ahead{fetched_until_, std::min(fetched_until_ + 1h, last->started + 1ms)};
    for (const SweepStats& sweep : input_.source().reader().sweeps(ahead))
      waiting_.push_back(sweep);
    fetched_until_ = ahead.until;
  }
}

void Follower::refresh_scope(Period period) {
  using enum EventKind;
  const storage::EventFilter changes{
      .kinds = {LinkUp, LinkDown, Recabled, RateChanged, NodeAppeared, NodeGone}, .limit = 1};
  // An event can be older than the sweep that commits it.
  const Period unseen{
      std::exchange(scope_time_, period.until) - input_.source().status().run.interval,
      period.until};
  if (scope_->size() > 0 && input_.source().reader().events(unseen, changes).empty()) return;
  input_.source().reload_names();
  scope_.emplace(input_.scope(period));
}

}  // namespace perfmgr::commands
