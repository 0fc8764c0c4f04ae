#include "perfmgr/sweep/side_polls.h"

#include <algorithm>

namespace perfmgr::sweep {
namespace {

using enum PmaAttribute;

constexpr size_t kMostInFlight = 16;
// For each sweep, beside the share of the slow polls and ticks.
constexpr size_t kAllowance = 1024;
constexpr size_t kTickProbes = 2048;

constexpr std::pair<Counter, PmaAttribute> kDetailsOf[] = {
    {Counter::RcvErrors, PortRcvErrorDetails},
    {Counter::RcvSwitchRelayErrors, PortRcvErrorDetails},
    {Counter::XmitDiscards, PortXmitDiscardDetails},
};

uint64_t parents_of(PmaAttribute attribute, const Reading& reading) {
  uint64_t sum = 0;
  for (const auto& [parent, its_details] : kDetailsOf) {
    if (its_details == attribute) sum += reading.values[parent];
  }
  return sum;
}

}  // namespace

size_t SidePolls::slot_of(PmaAttribute attribute) {
  return std::ranges::find(kAttributes, attribute) - kAttributes.begin();
}

SidePolls::Support& SidePolls::support(PortIndex port, PmaAttribute attribute) {
  support_.resize(roster_.devices.size());
  return support_[roster_.ports[port].device][slot_of(attribute)];
}

void SidePolls::notice(PortIndex index) {
  const PolledPort& port = roster_.ports[index];
  const CounterSet moved = (port.movement.grew | port.movement.fell) & kErrorCounters;
  ports_.resize(roster_.ports.size());
  const bool first_sight = !std::exchange(ports_[index].noticed, true);
  if (moved.empty() && !first_sight) return;
  for (const auto& [parent, attribute] : kDetailsOf) {
    const bool needs_baseline = first_sight && port.reading.values[parent] != 0;
    if (!moved.has(parent) && !needs_baseline) continue;
    if (moved.has(parent) && parents_of(attribute, port.last) == 0) {
      ports_[index].left_zero |= bit_of(attribute);
    }
    want(index, attribute);
  }
}

void SidePolls::forget(DeviceIndex device) {
  if (device < support_.size()) support_[device] = {};
}

void SidePolls::schedule() {
  if (roster_.ports.empty()) return;
  allowance_ = kAllowance;
  most_in_flight_ = kMostInFlight;
  const size_t backlog = waiting_.size();
  const double ports = double(roster_.ports.size());
  slow_credit_ += ports * seconds_in(settings_.interval) / seconds_in(settings_.optional.interval);
  for (slow_credit_ = std::min(slow_credit_, ports); slow_credit_ >= 1; --slow_credit_) {
    want_optional(slow_cursor_++ % roster_.ports.size());
  }
  if (settings_.mode == Mode::Profile && backlog < kTickProbes) want_ticks();
  slow_share_ = waiting_.size() - backlog;
  allowance_ += slow_share_;
}

void SidePolls::schedule_all(Instant now) {
  closing_ = true;
  give_up(PortSamplesControl);  // a tick would come too late for the topology
  // Each run starts somewhere else, in case there is never time for all.
  const size_t ports = roster_.ports.size();
  const size_t first = now.time_since_epoch().count();
  for (size_t i = 0; i < ports; ++i) want_optional((first + i) % ports);
  slow_share_ = waiting_.size();
  allowance_ = details_.size() + waiting_.size();
  most_in_flight_ = kLargestWindow;
}

void SidePolls::give_up(PmaAttribute attribute) {
  std::erase_if(waiting_, [&](const auto& errand) {
    if (errand.second == attribute) ports_[errand.first].waiting &= ~bit_of(attribute);
    return errand.second == attribute;
  });
}

void SidePolls::want_ticks() {
  const size_t devices = roster_.devices.size();
  const size_t end = std::min<size_t>(tick_cursor_ + kTickProbes, devices);
  for (; tick_cursor_ < end; ++tick_cursor_) {
    const PortIndex port = roster_.devices[tick_cursor_].ports.front();
    if (roster_.ports[port].last.present.has(Counter::XmitWait) &&
        support(port, PortSamplesControl) != Support::Supported) {
      want(port, PortSamplesControl);
    }
  }
  if (tick_cursor_ == devices) tick_cursor_ = 0;
}

// Each new topology costs a copy, a plan and a look at the names, so a round's ticks go together.
void SidePolls::publish_ticks() {
  if (tick_cursor_ != 0) return;
  for (const auto& [node, tick] : std::exchange(ticks_, {})) view_.saw_tick(node, tick);
}

void SidePolls::want_optional(PortIndex index) {
  const PolledPort& port = roster_.ports[index];
  if (!port.wanted || !port.up) return;
  const OptionalCounters& optional = settings_.optional;
  if (optional.fec && view_.topology()->port(port.last.port)->rate.speed >= Speed::FDR) {
    want(index, PortExtendedSpeedsCounters);
  }
  if (settings_.mode == Mode::Health) return;
  if (optional.vl_wait) want(index, PortVlXmitWaitCounters);
  if (optional.congestion_control) {
    want(index, PortRcvConCtrl);
    want(index, PortXmitConCtrl);
  }
}

void SidePolls::want(PortIndex index, PmaAttribute attribute) {
  ports_.resize(roster_.ports.size());
  const uint8_t bit = bit_of(attribute);
  if (ports_[index].waiting & bit || support(index, attribute) == Support::Lacking) return;
  ports_[index].waiting |= bit;
  const bool detail = attribute == PortRcvErrorDetails || attribute == PortXmitDiscardDetails;
  (detail ? details_ : waiting_).emplace_back(index, attribute);
}

bool SidePolls::next_request(mad::Request& request, Ticket& ticket, Instant now) {
  // Details go first, but leave the slow polls their share of the allowance.
  return (allowance_ > std::min(waiting_.size(), slow_share_) &&
          next_from(details_, most_in_flight_, request, ticket, now)) ||
         next_from(waiting_, most_in_flight_ * 3 / 4, request, ticket, now);
}

bool SidePolls::next_from(Queue& queue, size_t most_in_flight, mad::Request& request,
                          Ticket& ticket, Instant now) {
  while (!queue.empty() && allowance_ > 0 && in_flight_ < most_in_flight) {
    const auto [index, attribute] = queue.front();
    Device& device = roster_.devices[roster_.ports[index].device];
    Support& known = support(index, attribute);
    const bool askable = device.capabilities && device.capabilities->optional_attributes &&
                         device.misses == 0 && (!device.doubted || device.confirming) &&
                         known != Support::Lacking;
    // An answer is due that frees the device, confirms it, or tells whether it has the attribute.
    if (askable && (known == Support::Trying || device.doubted || !poll_.has_room(device)))
      return false;
    queue.pop_front();
    ports_[index].waiting &= ~bit_of(attribute);
    if (!askable) continue;

    ticket = {Ticket::Owner::SidePolls, device.epoch, known == Support::FailedOnce,
              known != Support::Supported, index};
    if (ticket.doubtful) known = Support::Trying;
    mad::make_get(request.mad, attribute, roster_.ports[index].last.port.number);
    poll_.address(device, request, now);
    --allowance_;
    ++in_flight_;
    return true;
  }
  return false;
}

void SidePolls::handle(const Ticket& ticket, mad::Result result, const mad::Mad& reply,
                       Instant now) {
  const DeviceIndex index = roster_.ports[ticket.index].device;
  const Device& device = roster_.devices[index];
  const PmaAttribute attribute{ticket.question.attribute};
  --in_flight_;
  poll_.release(index);

  Support& known = support(ticket.index, attribute);
  if (result == mad::Result::Good) ever_given_ |= bit_of(attribute);
  // A whole timeout without one answer: this fabric ignores it, and the run should not wait.
  if (closing_ && result == mad::Result::TimedOut && !(ever_given_ & bit_of(attribute))) {
    give_up(attribute);
  }
  if (known == Support::Trying) known = ticket.misses ? Support::FailedOnce : Support::Untried;
  if (ticket.epoch != device.epoch || device.doubted || !device.capabilities) return;
  if (result == mad::Result::Good) {
    known = Support::Supported;
    attribute == PortSamplesControl ? take_tick(device, reply)
                                    : take_details(ticket.index, attribute, reply, now);
  } else if (known != Support::Supported) {
    // A refusal may be about that port alone, such as the one to an aggregation node.
    const bool failed = result == mad::Result::TimedOut || result == mad::Result::Refused;
    if (failed) known = ticket.misses ? Support::Lacking : Support::FailedOnce;
    if (result == mad::Result::Unsupported) known = Support::Lacking;
  }
}

void SidePolls::take_tick(const Device& device, const mad::Mad& reply) {
  const uint8_t tick = mad::decode_tick(mad::pma_data(reply));
  if (view_.topology()->node(device.key.node)->wait_tick != tick) {
    ticks_.emplace_back(device.key.node, tick);
  }
}

void SidePolls::take_details(PortIndex index, PmaAttribute attribute, const mad::Mad& reply,
                             Instant now) {
  const PolledPort& port = roster_.ports[index];
  const Device& device = roster_.devices[port.device];
  SlowReading read =
      mad::decode_details(attribute, mad::pma_data(reply), device.capabilities->rs_fec);
  read.subject = port.last.port;
  read.instant = now;
  // Clearing a parent leaves its details as they were, so they are new only if it accounts for
  // them.
  uint64_t counted = 0;
  for (const CounterValue& detail : read.counters) counted += detail.value;
  read.from_zero =
      (ports_[index].left_zero & bit_of(attribute)) && counted <= parents_of(attribute, port.last);
  ports_[index].left_zero &= ~bit_of(attribute);
  reads_.push_back({std::move(read), port.device, device.epoch});
}

std::vector<SlowReading> SidePolls::take_reads() {
  std::vector<SlowReading> trusted;
  for (auto& [read, index, epoch] : std::exchange(reads_, {})) {
    const Device& device = roster_.devices[index];
    if (device.epoch == epoch && !device.doubted) {
      trusted.push_back(std::move(read));
    } else {
      want(roster_.find_port(read.subject), PmaAttribute{read.source});
    }
  }
  return trusted;
}

}  // namespace perfmgr::sweep
