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
struct Ticket {
  enum class Owner : uint8_t { Counters, SidePolls, Smps };

  Owner owner{};
  uint8_t epoch = 0;      // the device's, when it was sent
  uint8_t misses = 0;     // likewise
  bool doubtful = false;  // it may well time out, as a retry or a probe does
  uint32_t index = 0;     // the owner's
  mad::Question question;
  Instant sent;
};

// The requests in flight, by transaction ID.
class Transactions {
 public:
  size_t in_flight() const;
  size_t doubtful() const { return doubtful_; }

  // Gives the request an ID that is neither 0 nor in use. There must be room for it.
  void open(mad::Request& request, Ticket ticket, Instant now);

  // None for a late, repeated or foreign MAD.
  std::optional<Ticket> close(const mad::Mad& reply);

  // The kernel reports no failed send but a timeout, so requests also expire here.
  Instant next_expiry() const { return next_expiry_; }
  std::vector<Ticket> expire(Instant now);

 private:
  struct Slot {
    uint32_t transaction = 0;  // the last one given out
    bool open = false;
    Instant expires;
    Ticket ticket;
  };

  const Ticket& release(uint32_t slot);

  std::vector<Slot> slots_;
  std::vector<uint32_t> free_;
  size_t doubtful_ = 0;
  Instant next_expiry_ = Instant::max();
};

}  // namespace perfmgr::sweep
