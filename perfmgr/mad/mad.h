#pragma once

#include <optional>
#include <span>

#include "fabric/counters.h"
#include "perfmgr/mad/transport.h"

// The envelope of a MAD. Only Gets can be made here.
namespace perfmgr::mad {

enum class MadClass : uint8_t {
  LidRoutedSmp = 0x01,
  SubnetAdministration = 0x03,
  Performance = 0x04,
  Vendor = 0x0A,  // NVIDIA's; other vendors may use the number for something else
  DirectedSmp = 0x81,
};

constexpr bool is_smp(MadClass mad_class) {
  return mad_class == MadClass::LidRoutedSmp || mad_class == MadClass::DirectedSmp;
}

// None for a class that is not listed above.
std::optional<uint8_t> class_version(MadClass mad_class);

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

// A Get by LID, of any class.
struct Get {
  MadClass mad_class{};
  uint16_t attribute = 0;
  uint32_t modifier = 0;
  uint64_t key = 0;             // the M_Key of an SMP, or the vendor class's own key
  uint64_t component_mask = 0;  // for the SA: the fields of the payload that a record must match
  std::array<uint8_t, 224> payload{};  // cut to what the class has room for
};

// Where a PerfMgt attribute has its port.
inline constexpr size_t kPortSelect = 1;

Request make_get(const Get& get, Lid lid, uint8_t sl);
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

// The attribute, wherever the class of the MAD has it.
std::span<const uint8_t> payload_of(const Mad& mad);

using PmaData = std::span<const uint8_t, 192>;
using SmpData = std::span<const uint8_t, 64>;

inline constexpr size_t kDataOffset = 64;
inline PmaData pma_data(const Mad& mad) { return std::span(mad).subspan<kDataOffset>(); }
inline SmpData smp_data(const Mad& mad) { return pma_data(mad).first<64>(); }

}  // namespace perfmgr::mad
