#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr::mad {

using Mad = std::array<uint8_t, 256>;

struct Address {
  Lid lid{};        // 0xFFFF for a directed route
  uint32_t qp = 1;  // 0 for an SMP
  uint32_t q_key = 0x80010000;
  uint8_t sl = 0;
  uint16_t p_key = 0;  // 0 stands for the transport's own

  bool operator==(const Address&) const = default;
};

struct Incoming {
  Mad mad;
  size_t length = 0;
  bool timed_out = false;  // `mad` is then the request, perhaps only its 24-byte header
};

// Carries Gets of the classes in mad.h. Used by one thread.
class MadTransport {
 public:
  enum class Outcome { Received, Nothing, Broken };

  virtual ~MadTransport() = default;

  // Sends once, without retries. False if the local device failed. A request usually ends in a
  // reply or a timeout, but it may end in nothing at all.
  virtual bool send(const Mad& request, const Address& to, Milliseconds timeout) = 0;

  // Waits until something arrives or the deadline passes.
  virtual Outcome receive(Incoming& into, Instant deadline) = 0;

  // Why the local port cannot be used, or empty if it can. Reopens a device that has come back.
  virtual std::string check_local_port() = 0;
};

}  // namespace perfmgr::mad
