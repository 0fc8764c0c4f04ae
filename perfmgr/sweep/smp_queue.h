#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "perfmgr/sweep/settings.h"
#include "perfmgr/sweep/transactions.h"

namespace perfmgr::sweep {

// Subnet management queries, a few at a time and retried, since they have no flow control.
class SmpQueue {
 public:
  struct Answer {
    mad::Result result;
    Instant asked;
    const mad::Mad& mad;  // valid only during the callback

    bool good() const { return result == mad::Result::Good; }
    mad::SmpData data() const { return mad::smp_data(mad); }
  };
  using Callback = std::function<void(const Answer&)>;

  explicit SmpQueue(const Settings& settings) : settings_(settings) {}

  // Directed queries go first: there are few at a time, and they must not wait behind thousands.
  void ask(std::span<const uint8_t> hops, mad::SmpAttribute attribute, uint8_t port, Callback done);
  void ask(Lid lid, mad::SmpAttribute attribute, uint8_t port, Callback done);

  bool next_request(mad::Request& request, Ticket& ticket);
  void handle(const Ticket& ticket, mad::Result result, const mad::Mad& reply);

 private:
  struct Query {
    mad::Request request;
    Callback done;
    unsigned tries = 0;
  };

  const Settings& settings_;
  std::deque<Query> waiting_;
  std::unordered_map<uint32_t, Query> in_flight_;
  uint32_t next_index_ = 0;
};

}  // namespace perfmgr::sweep
