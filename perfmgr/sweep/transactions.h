#pragma once

#include <optional>
#include <vector>

#include "perfmgr/mad/mad.h"

namespace perfmgr::sweep {

// A timeout doubles on each of the first two retries.
constexpr Milliseconds timeout_after(unsigned misses, Milliseconds usual) {
  return usual * (misses < 2 ? 1 << misses : 4);
}

// What a request in flight was for.
struct RequestTag {
  enum class Owner : uint8_t { Counters, Background, Smps, Routes };

  Owner owner{};
  uint8_t epoch = 0;   // the device's, when it was sent
  uint8_t misses = 0;  // likewise
  bool probe = false;  // it may well time out: the device missed the last, or may lack this
  uint32_t index = 0;  // what the owner knows it by
  mad::Question question;
  Instant sent;
};

// The requests in flight, by transaction ID.
class Transactions {
 public:
  size_t in_flight() const;
  size_t probes() const { return probes_; }
  size_t smps() const { return smps_; }

  // Gives the request an ID that is neither 0 nor in use. There must be room for it.
  void open(mad::Request& request, RequestTag tag, Instant now);

  // None for a late, repeated or foreign MAD.
  std::optional<RequestTag> close(const mad::Mad& reply);

  // The kernel reports no failed send but a timeout, so requests also expire here.
  Instant next_expiry() const { return next_expiry_; }
  std::vector<RequestTag> expire(Instant now);

 private:
  struct Slot {
    uint32_t transaction = 0;  // the last one given out
    bool open = false;
    Instant expires;
    RequestTag tag;
  };

  const RequestTag& release(uint32_t slot);

  std::vector<Slot> slots_;
  std::vector<uint32_t> free_;
  size_t probes_ = 0;
  size_t smps_ = 0;
  Instant next_expiry_ = Instant::max();
};

}  // namespace perfmgr::sweep
