#include "perfmgr/sim/wire.h"

#include "perfmgr/sim/manager_agent.h"
#include "perfmgr/sim/sma_agent.h"

namespace perfmgr::sim {
namespace {

constexpr Microseconds kRoundTrip{4};
constexpr Microseconds kDuplicateLag{50};
constexpr size_t kTransactionIdOffset = 8;
// PortCounters, the shortest reply that a sweep depends on, ends here.
constexpr size_t kShortestWholeReply = kAttributeOffset + 44;

void begin_request(RequestCounts& counts, const mad::Mad& request) {
  counts.perf_mgt += class_of(request) == kPerfMgtClass;
  counts.lid_routed_smps += class_of(request) == kLidRoutedClass;
  counts.directed_smps += class_of(request) == kDirectedClass;
  counts.not_gets += method_of(request) != kGet;
  counts.most_in_flight = std::max(counts.most_in_flight, ++counts.in_flight);
}

Instant::duration share_of(Instant::duration whole, double share) {
  return std::chrono::duration_cast<Instant::duration>(whole * share);
}

}  // namespace

Wire::Wire(const Network& network, const CounterBank& bank, Traffic& traffic, VendorAgent& vendor,
           const Settings& settings)
    : network_(network),
      traffic_(traffic),
      settings_(settings),
      pma_(network, bank),
      vendor_(vendor),
      random_(settings.seed, kWire) {
  grow();
}

void Wire::grow() {
  device_states.resize(network_.devices.size());
  if (settings_.audit) reads.resize(network_.sockets.size());
}

Index Wire::find_arrival(const mad::Mad& request, const mad::Address& to) const {
  if (class_of(request) == kDirectedClass) return follow_directed_route(network_, request, to.lid);
  return network_.arrival(to.lid);
}

void Wire::send(const mad::Mad& mad, const mad::Address& to, Milliseconds timeout, Instant now) {
  const Index arrival = find_arrival(mad, to);
  const Index device = arrival == kNone ? kNone : network_.sockets[arrival].device;
  const ReplyFaults* own = device == kNone ? nullptr : device_states[device].faults.get();
  const Request request{mad, to, arrival, device, own ? *own : faults, now, now + timeout};
  count(request);
  if (random_.chance(request.faults.never_completes)) return enqueue_timeout(request, false);
  if (arrival == kNone || !admits(request)) return enqueue_timeout(request, true);

  const double stalled = congestion(request);
  if (random_.chance(request.faults.loss + request.faults.congestion_loss * stalled)) {
    return enqueue_timeout(request, true);
  }
  const uint32_t completion = new_completion(device);
  const Instant due =
      answer(request, completions_[completion]) ? reply_time(request, stalled) : Instant::max();
  if (due <= request.expiry) return enqueue_reply(request, completion, due);
  spare_completions_.push_back(completion);
  enqueue_timeout(request, true);
}

void Wire::count(const Request& request) {
  begin_request(requests, request.mad);
  if (request.device != kNone) begin_request(device_states[request.device].requests, request.mad);
  const uint16_t attribute = attribute_of(request.mad);
  if (class_of(request.mad) == kPerfMgtClass && attribute < requests_by_attribute.size()) {
    ++requests_by_attribute[attribute];
  }
}

bool Wire::admits(const Request& request) {
  const uint8_t mad_class = class_of(request.mad);
  if (mad_class == kLidRoutedClass || mad_class == kDirectedClass) {
    return request.to.qp == 0 && !request.faults.needs_m_key;
  }
  if (mad_class == kVendorClass) return request.to.qp == 1;
  return mad_class == kPerfMgtClass || mad_class == kAdministrationClass;
}

// SMPs have a lane of their own.
double Wire::congestion(const Request& request) const {
  if (request.faults.congestion_loss == 0 && request.faults.congestion_delay.count() == 0) return 0;
  if (class_of(request.mad) != kPerfMgtClass) return 0;
  double worst = 0;
  for (Index at = request.arrival; at != network_.origin; at = network_.previous_arrival(at)) {
    worst = std::max({worst, traffic_.stalled(at), traffic_.stalled(network_.sockets[at].peer)});
  }
  return worst;
}

bool Wire::answer(const Request& request, Completion& completion) {
  mad::Mad& reply = completion.incoming.mad;
  if (class_of(request.mad) == kAdministrationClass) {
    return answer_administration(network_, settings_.service_levels, request.mad, request.arrival,
                                 reply);
  }
  const bool answered = class_of(request.mad) == kVendorClass
                            ? vendor_.answer(request.mad, request.arrival, request.faults, reply)
                        : class_of(request.mad) == kPerfMgtClass
                            ? pma_.answer(request.mad, request.to, request.arrival, request.faults,
                                          reply, completion.truth)
                            : answer_smp(network_, traffic_.router(), settings_.m_key, request.mad,
                                         request.arrival, reply);
  if (answered && random_.chance(request.faults.busy)) {
    begin_reply(request.mad, reply);
    set_status(reply, Status::Busy);
    completion.truth.socket = kNone;
  }
  return answered;
}

Instant Wire::reply_time(const Request& request, double congestion) {
  Instant& free_at = device_states[request.device].free_at;
  free_at = std::max(free_at, request.sent) + settings_.service_time;
  if (request.faults.delay.count() == 0 && congestion == 0) return free_at + kRoundTrip;
  const auto longest = request.faults.delay + share_of(request.faults.congestion_delay, congestion);
  return free_at + kRoundTrip + share_of(longest, random_.unit());
}

void Wire::enqueue_reply(const Request& request, uint32_t completion, Instant due) {
  const bool late = random_.chance(request.faults.late);
  const bool recognisable = spoil(request, completions_[completion]);
  if (late || !recognisable) {
    completions_[completion].ends_request = false;
    completions_[completion].truth.socket = kNone;
    enqueue_timeout(request, true);
  }
  if (late) due = request.expiry + share_of(request.expiry - request.sent, 4 * random_.unit());
  enqueue(completion, due);
  if (random_.chance(request.faults.duplicate)) {
    const uint32_t copy = new_completion(request.device);
    completions_[copy].incoming = completions_[completion].incoming;
    completions_[copy].ends_request = false;
    enqueue(copy, due + kDuplicateLag + share_of(request.expiry - request.sent, random_.unit()));
  }
}

// False if the reply no longer shows which request it answers.
bool Wire::spoil(const Request& request, Completion& completion) {
  mad::Mad& reply = completion.incoming.mad;
  size_t spoilt_from = 0;
  if (random_.chance(request.faults.truncated)) {
    spoilt_from = kHeaderBytes + random_.below(kShortestWholeReply - kHeaderBytes);
    completion.incoming.length = spoilt_from;
  } else if (random_.chance(request.faults.nonsense) && completion.truth.socket != kNone) {
    spoilt_from = kAttributeOffset + 4;
  } else if (!random_.chance(request.faults.garbage)) {
    return true;
  }
  completion.truth.socket = kNone;
  for (size_t i = spoilt_from; i < reply.size(); ++i) reply[i] = uint8_t(random_.bits());
  if (spoilt_from == 0 && random_.chance(0.5)) return false;
  std::copy_n(&request.mad[kTransactionIdOffset], 8, &reply[kTransactionIdOffset]);
  return true;
}

void Wire::enqueue_timeout(const Request& request, bool reported) {
  const uint32_t completion = new_completion(request.device);
  const bool instant = reported && request.faults.instant_timeouts;
  mad::Incoming& incoming = completions_[completion].incoming;
  incoming.timed_out = true;
  incoming.length = instant ? incoming.mad.size() : reported ? kHeaderBytes : 0;
  incoming.mad.fill(0xA5);
  std::copy_n(request.mad.begin(), incoming.length, incoming.mad.begin());
  enqueue(completion, instant ? request.sent + kRoundTrip : request.expiry);
}

uint32_t Wire::new_completion(Index device) {
  if (spare_completions_.empty()) {
    spare_completions_.push_back(completions_.size());
    completions_.emplace_back();
  }
  const uint32_t index = spare_completions_.back();
  spare_completions_.pop_back();
  Completion& completion = completions_[index];
  completion.incoming.length = completion.incoming.mad.size();
  completion.incoming.timed_out = false;
  completion.device = device;
  completion.ends_request = true;
  completion.truth.socket = kNone;
  return index;
}

void Wire::enqueue(uint32_t completion, Instant due) {
  queue_.push({due, enqueued_++, completion});
}

bool Wire::deliver(mad::Incoming& into, Instant now) {
  while (!queue_.empty() && queue_.top().due <= now) {
    const Completion& completion = completions_[queue_.top().completion];
    spare_completions_.push_back(queue_.top().completion);
    queue_.pop();
    count_completion(completion);
    if (completion.incoming.length == 0) continue;
    into = completion.incoming;
    return true;
  }
  return false;
}

void Wire::count_completion(const Completion& completion) {
  if (completion.ends_request) {
    --requests.in_flight;
    if (completion.device != kNone) --device_states[completion.device].requests.in_flight;
  }
  if (!settings_.audit || completion.truth.socket == kNone) return;
  const Audit& carried = completion.truth.audit;
  Reads& read = reads[completion.truth.socket];
  for (const Counter counter : carried.present - read.first.present) {
    read.first.totals[counter] = carried.totals[counter];
  }
  for (const Counter counter : carried.present) read.last.totals[counter] = carried.totals[counter];
  read.last.present = read.first.present |= carried.present;
}

void Wire::drop_everything() {
  for (; !queue_.empty(); queue_.pop()) {
    Completion& completion = completions_[queue_.top().completion];
    completion.truth.socket = kNone;
    count_completion(completion);
    spare_completions_.push_back(queue_.top().completion);
  }
}

}  // namespace perfmgr::sim
