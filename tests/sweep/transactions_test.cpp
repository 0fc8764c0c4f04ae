#include "perfmgr/sweep/transactions.h"

#include "tests/support/catch.h"

using namespace perfmgr;

TEST_CASE("a transaction ID is never 0, nor that of a request in flight, even after it wraps") {
  sweep::Transactions transactions;
  mad::Request request{}, lingering{};
  transactions.open(request, {}, {});
  transactions.open(lingering, {}, {});
  size_t clashes = 0;
  for (size_t i = 0; i < 1'100'000; ++i) {
    transactions.close(request.mad);
    transactions.open(request, {}, {});
    const uint32_t id = mad::transaction_of(request.mad);
    clashes += id == 0 || id == mad::transaction_of(lingering.mad);
  }
  CHECK(clashes == 0);
}

TEST_CASE("a reply is matched by the half of its ID that the kernel leaves alone, and only once") {
  sweep::Transactions transactions;
  mad::Request request{};
  transactions.open(request, {.index = 7}, {});
  std::fill_n(&request.mad[8], 4, 0xAB);
  CHECK(transactions.close(request.mad).value().index == 7);
  CHECK_FALSE(transactions.close(request.mad));
}
