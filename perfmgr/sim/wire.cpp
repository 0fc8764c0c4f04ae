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
  stations.resize(network_.devices.size());
  if (settings_.audit) reads.resize(network_.sockets.size());
}

Index Wire::find_arrival(const mad::Mad& request, const mad::Address& to) const {
  if (class_of(request) == kDirectedClass) return follow_directed_route(network_, request, to.lid);
  return network_.arrival(to.lid);
}

void Wire::send(const mad::Mad& mad, const mad::Address& to, Milliseconds timeout, Instant now) {
  const Index arrival = find_arrival(mad, to);
  const Index device = arrival == kNone ? kNone : network_.sockets[arrival].device;
  const ReplyFaults* own = device == kNone ? nullptr : stations[device].faults.get();
  const Request request{mad, to, arrival, device, own ? *own : faults, now, now + timeout};
  count(request);
  if (random_.chance(request.faults.never_completes)) return post_timeout(request, false);
  if (arrival == kNone || !admits(request)) return post_timeout(request, true);

  const double stalled = congestion(request);
  if (random_.chance(request.faults.loss + request.faults.congestion_loss * stalled)) {
    return post_timeout(request, true);
  }
  const uint32_t letter = new_letter(device);
  const Instant due =
      answer(request, letters_[letter]) ? reply_time(request, stalled) : Instant::max();
  if (due <= request.expiry) return post_reply(request, letter, due);
  spare_letters_.push_back(letter);
  post_timeout(request, true);
}

void Wire::count(const Request& request) {
  begin_request(requests, request.mad);
  if (request.device != kNone) begin_request(stations[request.device].requests, request.mad);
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

bool Wire::answer(const Request& request, Letter& letter) {
  mad::Mad& reply = letter.incoming.mad;
  if (class_of(request.mad) == kAdministrationClass) {
    return answer_administration(network_, settings_.service_levels, request.mad, request.arrival,
                                 reply);
  }
  const bool answered = class_of(request.mad) == kVendorClass
                            ? vendor_.answer(request.mad, request.arrival, request.faults, reply)
                        : class_of(request.mad) == kPerfMgtClass
                            ? pma_.answer(request.mad, request.to, request.arrival, request.faults,
                                          reply, letter.witness)
                            : answer_smp(network_, traffic_.router(), settings_.m_key, request.mad,
                                         request.arrival, reply);
  if (answered && random_.chance(request.faults.busy)) {
    begin_reply(request.mad, reply);
    set_status(reply, Status::Busy);
    letter.witness.socket = kNone;
  }
  return answered;
}

Instant Wire::reply_time(const Request& request, double congestion) {
  Instant& free_at = stations[request.device].free_at;
  free_at = std::max(free_at, request.sent) + settings_.service_time;
  if (request.faults.delay.count() == 0 && congestion == 0) return free_at + kRoundTrip;
  const auto longest = request.faults.delay + share_of(request.faults.congestion_delay, congestion);
  return free_at + kRoundTrip + share_of(longest, random_.unit());
}

void Wire::post_reply(const Request& request, uint32_t letter, Instant due) {
  const bool late = random_.chance(request.faults.late);
  const bool recognisable = spoil(request, letters_[letter]);
  if (late || !recognisable) {
    letters_[letter].ends_request = false;
    letters_[letter].witness.socket = kNone;
    post_timeout(request, true);
  }
  if (late) due = request.expiry + share_of(request.expiry - request.sent, 4 * random_.unit());
  post(letter, due);
  if (random_.chance(request.faults.duplicate)) {
    const uint32_t copy = new_letter(request.device);
    letters_[copy].incoming = letters_[letter].incoming;
    letters_[copy].ends_request = false;
    post(copy, due + kDuplicateLag + share_of(request.expiry - request.sent, random_.unit()));
  }
}

// False if the reply no longer shows which request it answers.
bool Wire::spoil(const Request& request, Letter& letter) {
  mad::Mad& reply = letter.incoming.mad;
  size_t spoilt_from = 0;
  if (random_.chance(request.faults.truncated)) {
    spoilt_from = kHeaderBytes + random_.below(kShortestWholeReply - kHeaderBytes);
    letter.incoming.length = spoilt_from;
  } else if (random_.chance(request.faults.nonsense) && letter.witness.socket != kNone) {
    spoilt_from = kAttributeOffset + 4;
  } else if (!random_.chance(request.faults.garbage)) {
    return true;
  }
  letter.witness.socket = kNone;
  for (size_t i = spoilt_from; i < reply.size(); ++i) reply[i] = uint8_t(random_.bits());
  if (spoilt_from == 0 && random_.chance(0.5)) return false;
  std::copy_n(&request.mad[kTransactionIdOffset], 8, &reply[kTransactionIdOffset]);
  return true;
}

void Wire::post_timeout(const Request& request, bool reported) {
  const uint32_t letter = new_letter(request.device);
  const bool instant = reported && request.faults.instant_timeouts;
  mad::Incoming& incoming = letters_[letter].incoming;
  incoming.timed_out = true;
  incoming.length = instant ? incoming.mad.size() : reported ? kHeaderBytes : 0;
  incoming.mad.fill(0xA5);
  std::copy_n(request.mad.begin(), incoming.length, incoming.mad.begin());
  post(letter, instant ? request.sent + kRoundTrip : request.expiry);
}

uint32_t Wire::new_letter(Index device) {
  if (spare_letters_.empty()) {
    spare_letters_.push_back(letters_.size());
    letters_.emplace_back();
  }
  const uint32_t index = spare_letters_.back();
  spare_letters_.pop_back();
  Letter& letter = letters_[index];
  letter.incoming.length = letter.incoming.mad.size();
  letter.incoming.timed_out = false;
  letter.device = device;
  letter.ends_request = true;
  letter.witness.socket = kNone;
  return index;
}

void Wire::post(uint32_t letter, Instant due) { queue_.push({due, posted_++, letter}); }

bool Wire::deliver(mad::Incoming& into, Instant now) {
  while (!queue_.empty() && queue_.top().due <= now) {
    const Letter& letter = letters_[queue_.top().letter];
    spare_letters_.push_back(queue_.top().letter);
    queue_.pop();
    book(letter);
    if (letter.incoming.length == 0) continue;
    into = letter.incoming;
    return true;
  }
  return false;
}

void Wire::book(const Letter& letter) {
  if (letter.ends_request) {
    --requests.in_flight;
    if (letter.device != kNone) --stations[letter.device].requests.in_flight;
  }
  if (!settings_.audit || letter.witness.socket == kNone) return;
  const Audit& carried = letter.witness.audit;
  Reads& read = reads[letter.witness.socket];
  for (const Counter counter : carried.present - read.first.present) {
    read.first.totals[counter] = carried.totals[counter];
  }
  for (const Counter counter : carried.present) read.last.totals[counter] = carried.totals[counter];
  read.last.present = read.first.present |= carried.present;
}

void Wire::drop_everything() {
  for (; !queue_.empty(); queue_.pop()) {
    Letter& letter = letters_[queue_.top().letter];
    letter.witness.socket = kNone;
    book(letter);
    spare_letters_.push_back(queue_.top().letter);
  }
}

}  // namespace perfmgr::sim
