#include "base/right_of_way.h"

#include "tests/support/catch.h"

namespace perfmgr {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart{1000s};

// How much of the time from the sweep's start is reserved, if the sweep goes on so long.
Milliseconds reserved(Milliseconds interval, SweepCost last, Milliseconds length) {
  const Reservation reservation = reservation_for(kStart, interval, last);
  Milliseconds held{};
  for (Instant now = kStart - interval; now < kStart + length; now += 1ms) {
    held += 1ms * reservation.holds(now);
  }
  return held;
}

TEST_CASE("a sweep with time to spare pauses nobody") {
  CHECK(reserved(10s, {700ms, 500ms}, 5s) == 0ms);
  CHECK_FALSE(Reservation().holds(kStart));
}

TEST_CASE("a sweep that nearly fills its interval has the processors") {
  CHECK(reserved(1s, {700ms, 500ms}, 700ms) == 700ms);
}

TEST_CASE("a sweep that is being slowed gets the processors while it can still be on time") {
  CHECK(reserved(1s, {400ms, 300ms}, 400ms) == 0ms);
  CHECK(reserved(1s, {400ms, 300ms}, 1s) == 600ms);
}

TEST_CASE("a sweep that only waits for the fabric pauses nobody for long") {
  CHECK(reserved(10s, {10s, 10ms}, 10s) == 45ms);
}

TEST_CASE("a sweep that never ends leaves others a tenth of the time, and then all of it") {
  CHECK(reserved(10s, {10s, 10s}, 60s) == 18s);
}

}  // namespace
}  // namespace perfmgr
