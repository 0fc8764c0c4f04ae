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
  kKey = 24,
  kDirectedSource = 32,
  kDirectedDestination = 34,
  kComponentMask = 48,
  kInitialPath = 128,
};

constexpr uint8_t kGet = 0x01, kGetResponse = 0x81;
constexpr uint16_t kBusy = 0x01, kRedirect = 0x02, kCodeBits = 0x1C, kInvalidField = 0x1C;
constexpr uint16_t kReturning = 0x8000;  // shares the status field of a directed SMP
constexpr Lid kPermissiveLid{0xFFFF};

struct Layout {
  MadClass mad_class;
  uint8_t version;
  size_t payload_offset, payload_size;
  size_t shortest_reply;
};

constexpr Layout kLayouts[] = {
    {MadClass::Performance, 1, kDataOffset, 192, 256},
    {MadClass::LidRoutedSmp, 1, kDataOffset, 64, 256},
    {MadClass::DirectedSmp, 1, kDataOffset, 64, 256},
    {MadClass::Vendor, 1, 32, 224, 256},
    // An SA may end its reply after the record, or after the header if it has none.
    {MadClass::SubnetAdministration, 2, 56, 200, 56},
};

const Layout* layout_of(MadClass mad_class) {
  const Layout* found = std::ranges::find(kLayouts, mad_class, &Layout::mad_class);
  return found == std::end(kLayouts) ? nullptr : found;
}

void start_get(Mad& mad, MadClass mad_class, uint16_t attribute) {
  mad.fill(0);
  mad[kBaseVersion] = 1;
  mad[kClass] = static_cast<uint8_t>(mad_class);
  mad[kClassVersion] = class_version(mad_class).value();
  mad[kMethod] = kGet;
  store_big_u16(&mad[kAttribute], attribute);
}

Request start_smp(const SmpQuery& query, MadClass mad_class, Lid lid) {
  return make_get({mad_class, static_cast<uint16_t>(query.attribute), query.modifier, query.m_key},
                  lid, 0);
}

}  // namespace

std::optional<uint8_t> class_version(MadClass mad_class) {
  const Layout* layout = layout_of(mad_class);
  return layout ? std::optional(layout->version) : std::nullopt;
}

Request make_get(const Get& get, Lid lid, uint8_t sl) {
  Request request{.to = is_smp(get.mad_class) ? Address{.lid = lid, .qp = 0, .q_key = 0}
                                              : Address{.lid = lid, .sl = sl}};
  start_get(request.mad, get.mad_class, get.attribute);
  store_big_u32(&request.mad[kModifier], get.modifier);
  if (get.mad_class == MadClass::SubnetAdministration) {
    store_big_u64(&request.mad[kComponentMask], get.component_mask);
  } else {
    store_big_u64(&request.mad[kKey], get.key);
  }
  const Layout& layout = *layout_of(get.mad_class);
  std::copy_n(get.payload.begin(), layout.payload_size, &request.mad[layout.payload_offset]);
  return request;
}

void make_get(Mad& mad, PmaAttribute attribute, uint8_t port) {
  start_get(mad, MadClass::Performance, static_cast<uint16_t>(attribute));
  if (attribute != PmaAttribute::ClassPortInfo) mad[kDataOffset + kPortSelect] = port;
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
  const Layout* layout = layout_of(answered.mad_class);
  if (!layout || reply.length < layout->shortest_reply || reply.mad[kBaseVersion] != 1 ||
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

std::span<const uint8_t> payload_of(const Mad& mad) {
  const Layout* layout = layout_of(MadClass{mad[kClass]});
  if (!layout) return {};
  return std::span(mad).subspan(layout->payload_offset, layout->payload_size);
}

uint32_t transaction_of(const Mad& mad) { return load_big_u32(&mad[kTransactionLow]); }

void set_transaction(Mad& mad, uint32_t transaction) {
  store_big_u32(&mad[kTransactionLow], transaction);
}

}  // namespace perfmgr::mad
