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

// Details that are first read when their parents leave 0 are new only if the parents account for
// them: clearing a parent leaves its details as they were.
bool are_all_new(std::span<const pma::DetailValue> details, PmaAttribute attribute,
                 const Reading& reading) {
  uint64_t counted = 0, explained = 0;
  for (const pma::DetailValue& detail : details) counted += detail.value;
  for (const auto& [parent, its_details] : kDetailsOf) {
    if (its_details == attribute) explained += reading.values[parent];
  }
  return counted <= explained;
}

}  // namespace

size_t SidePolls::slot_of(PmaAttribute attribute) {
  return std::ranges::find(kAttributes, attribute) - kAttributes.begin();
}

SidePolls::Support& SidePolls::support(PortIndex port, PmaAttribute attribute) {
  support_.resize(roster_.devices.size());
  return support_[roster_.ports[port].device][slot_of(attribute)];
}

uint64_t SidePolls::key_of(PortIndex port, PmaAttribute attribute) {
  return uint64_t{port} << 8 | slot_of(attribute);
}

void SidePolls::notice(PortIndex index, const Movement& movement) {
  const CounterSet moved = (movement.grew | movement.fell) & kErrorCounters;
  ports_.resize(roster_.ports.size());
  const bool first_sight = !std::exchange(ports_[index].noticed, true);
  if (moved.empty() && !first_sight) return;
  if (moved.has(Counter::LinkDowned)) ports_[index].rs_fec.reset();
  const Reading& reading = roster_.ports[index].last;
  for (const auto& [parent, attribute] : kDetailsOf) {
    if (first_sight ? reading.values[parent] == 0 : !moved.has(parent)) continue;
    const auto [entry, added] = last_.try_emplace(key_of(index, attribute));
    if (added && !first_sight) entry->second.instant = reading.instant - settings_.interval;
    want(index, attribute);
  }
}

void SidePolls::forget(DeviceIndex device) {
  if (device < support_.size()) support_[device] = {};
}

void SidePolls::schedule() {
  if (roster_.ports.empty()) return;
  allowance_ = kAllowance;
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
  const uint8_t bit = 1 << slot_of(attribute);
  if (ports_[index].waiting & bit || support(index, attribute) == Support::Lacking) return;
  ports_[index].waiting |= bit;
  const bool detail = attribute == PortRcvErrorDetails || attribute == PortXmitDiscardDetails;
  (detail ? details_ : waiting_).emplace_back(index, attribute);
}

bool SidePolls::next_request(pma::Request& request, Ticket& ticket, Instant now) {
  // Details go first, but leave the slow polls their share of the allowance.
  return (allowance_ > std::min(waiting_.size(), slow_share_) &&
          next_from(details_, kMostInFlight, request, ticket, now)) ||
         next_from(waiting_, kMostInFlight * 3 / 4, request, ticket, now);
}

bool SidePolls::next_from(Queue& queue, size_t most_in_flight, pma::Request& request,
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
    ports_[index].waiting &= ~(1 << slot_of(attribute));
    if (!askable) continue;

    ticket = {Ticket::Owner::SidePolls, device.epoch, known == Support::IgnoredOnce,
              known != Support::Supported, index};
    if (ticket.doubtful) known = Support::Trying;
    pma::make_get(request.mad, attribute, roster_.ports[index].last.port.number);
    poll_.address(device, request, now);
    --allowance_;
    ++in_flight_;
    return true;
  }
  return false;
}

void SidePolls::handle(const Ticket& ticket, pma::Result result, const pma::Mad& reply,
                       Instant now) {
  const DeviceIndex index = roster_.ports[ticket.index].device;
  const Device& device = roster_.devices[index];
  const PmaAttribute attribute{ticket.question.attribute};
  --in_flight_;
  poll_.release(index);

  Support& known = support(ticket.index, attribute);
  if (known == Support::Trying) known = ticket.misses ? Support::IgnoredOnce : Support::Untried;
  if (ticket.epoch != device.epoch || device.doubted || !device.capabilities) return;
  if (result == pma::Result::Good) {
    known = Support::Supported;
    if (attribute == PortSamplesControl) {
      const uint8_t tick = pma::decode_tick(pma::pma_data(reply));
      if (view_.topology()->node(device.key.node)->wait_tick != tick) {
        ticks_.emplace_back(device.key.node, tick);
      }
    } else if (attribute == PortExtendedSpeedsCounters) {
      take_fec(ticket.index, reply, now);
    } else {
      take_details(ticket.index, attribute, reply, now);
    }
  } else if (known != Support::Supported) {
    if (result == pma::Result::Unsupported || result == pma::Result::Refused) {
      known = Support::Lacking;
    } else if (result == pma::Result::TimedOut) {
      known = ticket.misses ? Support::Lacking : Support::IgnoredOnce;
    }
  }
}

// Only the port's FEC mode says which of two layouts the reply has.
void SidePolls::take_fec(PortIndex index, const pma::Mad& reply, Instant now) {
  const Device& device = roster_.devices[roster_.ports[index].device];
  if (!device.capabilities->rs_fec) ports_[index].rs_fec = false;
  if (ports_[index].rs_fec) return take_details(index, PortExtendedSpeedsCounters, reply, now);
  smps_.ask(device.lid, pma::SmpAttribute::PortInfoExtended, roster_.ports[index].last.port.number,
            [this, index, reply, now](const SmpQueue::Answer& answer) {
              if (!answer.good() && answer.result != pma::Result::Unsupported) return;
              ports_[index].rs_fec = answer.good() && pma::decode_rs_fec_active(answer.data());
              take_details(index, PortExtendedSpeedsCounters, reply, now);
            });
}

void SidePolls::take_details(PortIndex index, PmaAttribute attribute, const pma::Mad& reply,
                             Instant now) {
  const bool rs_fec = attribute == PortExtendedSpeedsCounters && *ports_[index].rs_fec;
  const auto values = pma::decode_details(attribute, pma::pma_data(reply), rs_fec);
  Last& last = last_[key_of(index, attribute)];
  if (std::exchange(last.rs_fec, rs_fec) != rs_fec ||
      (last.values.empty() && !are_all_new(values, attribute, roster_.ports[index].last))) {
    last.instant.reset();  // this reading is a baseline
  }
  last.values.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto [counter, at_ceiling, value] = values[i];
    const uint64_t before = std::exchange(last.values[i], value);
    // Fast links correct blocks all the time, and a healthy fabric's file should not grow.
    const bool routine = settings_.mode == Mode::Health && counter == Counter::FecCorrectedBlocks;
    if (!last.instant || value == before || routine) continue;
    const auto duration = std::chrono::ceil<Milliseconds>(now - *last.instant);
    growth_.push_back({{.port = roster_.ports[index].last.port,
                        .duration = std::max(duration, Milliseconds(1)),
                        .counter = counter,
                        .cleared = value < before,
                        .saturated = at_ceiling,
                        .delta = value < before ? value : value - before},
                       now});
  }
  last.instant = now;
}

}  // namespace perfmgr::sweep
