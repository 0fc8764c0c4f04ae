#pragma once

#include <span>

#include "fabric/counters.h"
#include "perfmgr/mad/transport.h"

// The envelope of a MAD. Only Gets can be made here.
namespace perfmgr::mad {

enum class MadClass : uint8_t { LidRoutedSmp = 0x01, Performance = 0x04, DirectedSmp = 0x81 };

enum class SmpAttribute : uint16_t {
  NodeDescription = 0x10,
  NodeInfo = 0x11,
  PortInfo = 0x15,
};

struct Request {
  Mad mad;
  Address to;
  Milliseconds timeout;
};

// What a reply must repeat.
struct Question {
  MadClass mad_class{};
  uint16_t attribute = 0;

  bool operator==(const Question&) const = default;
};

enum class Result {
  Good,
  TimedOut,
  Busy,
  Redirected,   // the data is a ClassPortInfo that says where to ask
  Unsupported,  // the class version, method or attribute
  Refused,      // such as a port that the device does not have
  Malformed,
};

struct SmpQuery {
  SmpAttribute attribute{};
  uint32_t modifier = 0;
  uint64_t m_key = 0;
};

void make_get(Mad& mad, PmaAttribute attribute, uint8_t port);
Request make_get(const SmpQuery& query, Lid lid);
// `hops` has the port to leave by at each of at most 63 hops.
Request make_get(const SmpQuery& query, std::span<const uint8_t> hops);

bool is_get(const Mad& mad);
Question question_of(const Mad& mad);
Result judge_reply(const Incoming& reply, Question asked);

// The kernel takes the upper half of a transaction ID for itself.
uint32_t transaction_of(const Mad& mad);
void set_transaction(Mad& mad, uint32_t transaction);

using PmaData = std::span<const uint8_t, 192>;
using SmpData = std::span<const uint8_t, 64>;

inline constexpr size_t kDataOffset = 64;
inline PmaData pma_data(const Mad& mad) { return std::span(mad).subspan<kDataOffset>(); }
inline SmpData smp_data(const Mad& mad) { return pma_data(mad).first<64>(); }

}  // namespace perfmgr::mad
