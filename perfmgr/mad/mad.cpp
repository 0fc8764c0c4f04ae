#include "perfmgr/mad/mad.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cassert>

namespace perfmgr::mad {
namespace {

using namespace boost::endian;

enum Offset : size_t {
  kBaseVersion = 0,
  kClass = 1,
  kClassVersion = 2,
  kMethod = 3,
  kStatus = 4,
  kHopCount = 7,
  kTransactionLow = 12,
  kAttribute = 16,
  kModifier = 20,
  kMKey = 24,
  kDirectedSource = 32,
  kDirectedDestination = 34,
  kPortSelect = kDataOffset + 1,
  kInitialPath = 128,
};

constexpr uint8_t kGet = 0x01, kGetResponse = 0x81;
constexpr uint16_t kBusy = 0x01, kRedirect = 0x02, kCodeBits = 0x1C, kInvalidField = 0x1C;
constexpr uint16_t kReturning = 0x8000;  // shares the status field of a directed SMP
constexpr Lid kPermissiveLid{0xFFFF};

void start_get(Mad& mad, MadClass mad_class, uint16_t attribute) {
  mad.fill(0);
  mad[kBaseVersion] = mad[kClassVersion] = 1;
  mad[kClass] = static_cast<uint8_t>(mad_class);
  mad[kMethod] = kGet;
  store_big_u16(&mad[kAttribute], attribute);
}

Request start_smp(const SmpQuery& query, MadClass mad_class, Lid lid) {
  Request request{.to = {.lid = lid, .qp = 0, .q_key = 0}};
  start_get(request.mad, mad_class, static_cast<uint16_t>(query.attribute));
  store_big_u32(&request.mad[kModifier], query.modifier);
  store_big_u64(&request.mad[kMKey], query.m_key);
  return request;
}

}  // namespace

void make_get(Mad& mad, PmaAttribute attribute, uint8_t port) {
  start_get(mad, MadClass::Performance, static_cast<uint16_t>(attribute));
  if (attribute != PmaAttribute::ClassPortInfo) mad[kPortSelect] = port;
}

Request make_get(const SmpQuery& query, Lid lid) {
  return start_smp(query, MadClass::LidRoutedSmp, lid);
}

Request make_get(const SmpQuery& query, std::span<const uint8_t> hops) {
  assert(hops.size() < 64);
  Request request = start_smp(query, MadClass::DirectedSmp, kPermissiveLid);
  request.mad[kHopCount] = hops.size();
  store_big_u16(&request.mad[kDirectedSource], raw(kPermissiveLid));
  store_big_u16(&request.mad[kDirectedDestination], raw(kPermissiveLid));
  std::ranges::copy(hops, &request.mad[kInitialPath + 1]);
  return request;
}

bool is_get(const Mad& mad) { return mad[kMethod] == kGet; }

Question question_of(const Mad& mad) {
  return {MadClass{mad[kClass]}, load_big_u16(&mad[kAttribute])};
}

Result judge_reply(const Incoming& reply, Question asked) {
  if (reply.timed_out) return Result::TimedOut;
  const Question answered = question_of(reply.mad);
  if (reply.length < reply.mad.size() || reply.mad[kBaseVersion] != 1 ||
      reply.mad[kMethod] != kGetResponse || answered.mad_class != asked.mad_class) {
    return Result::Malformed;
  }
  uint16_t status = load_big_u16(&reply.mad[kStatus]);
  if (asked.mad_class == MadClass::DirectedSmp) status &= ~kReturning;
  if (status == kRedirect && asked.mad_class == MadClass::Performance) return Result::Redirected;
  if (answered != asked) return Result::Malformed;
  if (status == 0) return Result::Good;
  if (status & kBusy) return Result::Busy;
  const uint16_t code = status & kCodeBits;
  return code == 0 || code == kInvalidField ? Result::Refused : Result::Unsupported;
}

uint32_t transaction_of(const Mad& mad) { return load_big_u32(&mad[kTransactionLow]); }

void set_transaction(Mad& mad, uint32_t transaction) {
  store_big_u32(&mad[kTransactionLow], transaction);
}

}  // namespace perfmgr::mad
