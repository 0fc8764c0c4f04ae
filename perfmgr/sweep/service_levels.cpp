#include "perfmgr/sweep/service_levels.h"

#include <bit>

#include "perfmgr/mad/manager_attributes.h"

namespace perfmgr::sweep {
namespace {

using namespace std::chrono_literals;

// On a torus, at least one path in eight or so crosses a dateline, if any does.
constexpr size_t kSample = 32;
constexpr auto kUsualPeriod = 60min;
// Without an SA, and for the subnet manager to finish routing after a change.
constexpr auto kShortPeriod = 1min;

}  // namespace

void ServiceLevels::targets_changed() {
  for (size_t index = asked_.size(); index < targets_.devices.size(); ++index) {
    targets_.devices[index].path_sl = usual_;
    has_new_devices_ |= varies_ && !failed_;
  }
  asked_.resize(targets_.devices.size());
  holding_ |= has_new_devices_;
}

void ServiceLevels::fabric_changed(Instant now) {
  next_round_ = std::min(next_round_, now + kShortPeriod);
}

void ServiceLevels::start_round(Instant now) {
  if (running_ || settings_.sl) return;
  const auto& local = managers_.local();
  if (!local && (!managers_.has_checked() || (holding_ && managers_.checking_local_port()))) return;
  const bool only_new = std::exchange(has_new_devices_, false) && now < next_round_;
  if (!only_new) next_round_ = Instant::max();
  started_ = now;
  running_ = true;
  answered_ = false;
  failed_ = !local || !is_unicast(local->master);
  seen_ = 0;
  // Devices are numbered in no order of the cabling, and each round starts somewhere else.
  const size_t devices = targets_.devices.size();
  for (size_t n = devices; n-- > 0;) {
    const DeviceIndex index = (sample_start_ + n) % devices;
    if (is_unicast(targets_.devices[index].lid) && !(only_new && asked_[index])) {
      waiting_.push_back(index);
    }
  }
  sample_start_ += kSample;
  sample_left_ = kSample;
  ask_more();
}

void ServiceLevels::ask_more() {
  varies_ |= std::popcount(seen_) > 1;
  const auto has_more = [&] {
    return !failed_ && !waiting_.empty() && (varies_ || sample_left_ > 0);
  };
  while (has_more() && in_flight_ < (answered_ ? settings_.max_per_device : 1)) {
    const DeviceIndex index = waiting_.back();
    waiting_.pop_back();
    sample_left_ -= sample_left_ > 0;
    ++in_flight_;
    const ManagerWatcher::LocalView& local = *managers_.local();
    queue_.ask(mad::make_get(mad::path_query(local.lid, targets_.devices[index].lid), local.master,
                             local.master_sl),
               [this, index](const SmpQueue::Answer& answer) { take_path(index, answer); });
  }
  if (in_flight_ == 0) finish_round();
}

void ServiceLevels::take_path(DeviceIndex index, const SmpQueue::Answer& answer) {
  --in_flight_;
  // A refusal says that there is no such path.
  (answer.good() || answer.result == mad::Result::Refused ? answered_ : failed_) = true;
  if (answer.good()) {
    const uint8_t sl = mad::decode_path_sl(answer.mad);
    targets_.devices[index].path_sl = sl;
    asked_[index] = true;
    seen_ |= 1U << sl;
  }
  ask_more();
}

void ServiceLevels::finish_round() {
  const bool whole = next_round_ == Instant::max();
  if (whole && !failed_) varies_ = std::popcount(seen_) > 1;
  if (!varies_ && seen_ != 0) {
    usual_ = std::countr_zero(seen_);
    for (Device& device : targets_.devices) device.path_sl = usual_;
  }
  next_round_ = std::min(next_round_, started_ + (failed_ ? kShortPeriod : kUsualPeriod));
  waiting_.clear();
  running_ = false;
  holding_ = has_new_devices_;
}

}  // namespace perfmgr::sweep
