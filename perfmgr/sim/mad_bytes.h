#pragma once

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "perfmgr/mad/transport.h"

// The simulator has its own idea of the wire, so that a mistake in the decoder does not cancel out.
namespace perfmgr::sim {

inline constexpr size_t kHeaderBytes = 24;
inline constexpr size_t kAttributeOffset = 64;

inline constexpr uint8_t kLidRoutedClass = 0x01;
inline constexpr uint8_t kPerfMgtClass = 0x04;
inline constexpr uint8_t kDirectedClass = 0x81;
inline constexpr uint8_t kGet = 0x01;

enum class Status : uint16_t {
  Good = 0,
  Busy = 0x01,
  Redirected = 0x02,
  BadVersion = 0x04,
  BadMethod = 0x08,
  BadAttribute = 0x0C,
  BadField = 0x1C,
};

// Big-endian. A value too large for the field sticks at all ones.
template <size_t Bytes>
void put(uint8_t* at, uint64_t value) {
  constexpr unsigned kUnusedBits = 64 - 8 * Bytes;
  const uint64_t swapped = htobe64(std::min(value, UINT64_MAX >> kUnusedBits) << kUnusedBits);
  std::memcpy(at, &swapped, Bytes);
}

template <size_t Bytes>
uint64_t get(const uint8_t* at) {
  uint64_t value = 0;
  for (size_t i = 0; i < Bytes; ++i) value = value << 8 | at[i];
  return value;
}

inline uint8_t class_of(const mad::Mad& mad) { return mad[1]; }
inline uint8_t method_of(const mad::Mad& mad) { return mad[3]; }
inline uint16_t attribute_of(const mad::Mad& mad) { return get<2>(&mad[16]); }
inline uint32_t modifier_of(const mad::Mad& mad) { return get<4>(&mad[20]); }

// Why no agent would serve the request, whatever its attribute.
inline Status check_header(const mad::Mad& request) {
  if (request[0] != 1 || request[2] != 1) return Status::BadVersion;
  return method_of(request) == kGet ? Status::Good : Status::BadMethod;
}

// The request's header as that of a GetResp, and nothing else.
inline void begin_reply(const mad::Mad& request, mad::Mad& reply) {
  static constexpr mad::Mad kBlank{};
  reply = kBlank;
  std::memcpy(reply.data(), request.data(), kHeaderBytes);
  reply[3] = 0x81;
}

inline void set_status(mad::Mad& reply, Status status) {
  constexpr unsigned kReturning = 0x8000;
  put<2>(&reply[4], unsigned(status) | (class_of(reply) == kDirectedClass ? kReturning : 0));
}

}  // namespace perfmgr::sim
