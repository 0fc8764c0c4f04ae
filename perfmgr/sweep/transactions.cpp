#include "perfmgr/sweep/transactions.h"

#include <algorithm>
#include <cassert>

#include "perfmgr/sweep/settings.h"

namespace perfmgr::sweep {
namespace {

// Long enough that the transport's own timeout comes first on a busy machine.
constexpr Milliseconds kWatchdogMargin{1000};

}  // namespace

size_t Transactions::in_flight() const { return slots_.size() - free_.size(); }

// An ID is its slot's number plus a multiple of the largest window.
void Transactions::open(mad::Request& request, RequestTag tag, Instant now) {
  if (free_.empty()) {
    assert(slots_.size() < kLargestWindow);
    free_.push_back(slots_.size());
    slots_.push_back({.transaction = free_.back()});
  }
  Slot& slot = slots_[free_.back()];
  free_.pop_back();
  do {
    slot.transaction += kLargestWindow;
  } while (slot.transaction == 0);
  mad::set_transaction(request.mad, slot.transaction);

  tag.question = mad::question_of(request.mad);
  tag.sent = now;
  slot.tag = tag;
  slot.open = true;
  slot.expires = now + request.timeout + kWatchdogMargin;
  next_expiry_ = std::min(next_expiry_, slot.expires);
  probes_ += tag.probe;
  smps_ += mad::is_smp(tag.question.mad_class);
}

std::optional<RequestTag> Transactions::close(const mad::Mad& reply) {
  const uint32_t transaction = mad::transaction_of(reply);
  const uint32_t slot = transaction % kLargestWindow;
  if (slot >= slots_.size() || !slots_[slot].open || slots_[slot].transaction != transaction) {
    return {};
  }
  return release(slot);
}

std::vector<RequestTag> Transactions::expire(Instant now) {
  std::vector<RequestTag> expired;
  if (now < next_expiry_) return expired;
  next_expiry_ = Instant::max();
  for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
    if (!slots_[slot].open) continue;
    if (slots_[slot].expires <= now) {
      expired.push_back(release(slot));
    } else {
      next_expiry_ = std::min(next_expiry_, slots_[slot].expires);
    }
  }
  return expired;
}

const RequestTag& Transactions::release(uint32_t slot) {
  slots_[slot].open = false;
  probes_ -= slots_[slot].tag.probe;
  smps_ -= mad::is_smp(slots_[slot].tag.question.mad_class);
  free_.push_back(slot);
  if (in_flight() == 0) next_expiry_ = Instant::max();
  return slots_[slot].tag;
}

}  // namespace perfmgr::sweep
