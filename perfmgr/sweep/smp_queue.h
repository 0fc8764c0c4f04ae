#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "perfmgr/sweep/settings.h"
#include "perfmgr/sweep/transactions.h"

namespace perfmgr::sweep {

// Subnet management queries. They are retried, since SMPs have no flow control and are easily lost.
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

  SmpQueue(const Settings& settings, RequestTag::Owner owner)
      : settings_(settings), owner_(owner) {}

  // Directed queries go first: there are few at a time, and they must not wait behind thousands.
  void ask(std::span<const uint8_t> hops, mad::SmpAttribute attribute, uint32_t modifier,
           Callback done);
  void ask(Lid lid, mad::SmpAttribute attribute, uint32_t modifier, Callback done);
  // For the SA, whose queries are as urgent as directed ones.
  void ask(const mad::Request& request, Callback done);

  // No callback that has been given so far will be called.
  void cancel();

  bool next_request(mad::Request& request, RequestTag& tag);
  void handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply);

 private:
  struct Query {
    mad::Request request;
    Callback done;
    unsigned tries = 0;
  };

  const Settings& settings_;
  RequestTag::Owner owner_;
  std::deque<Query> waiting_;
  std::unordered_map<uint32_t, Query> in_flight_;
  uint32_t next_index_ = 0;
};

}  // namespace perfmgr::sweep
