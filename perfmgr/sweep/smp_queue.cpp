#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

void SmpQueue::ask(std::span<const uint8_t> hops, mad::SmpAttribute attribute, uint8_t port,
                   Callback done) {
  waiting_.push_front({mad::make_get({attribute, port, settings_.m_key}, hops), std::move(done)});
}

void SmpQueue::ask(Lid lid, mad::SmpAttribute attribute, uint8_t port, Callback done) {
  waiting_.push_back({mad::make_get({attribute, port, settings_.m_key}, lid), std::move(done)});
}

bool SmpQueue::next_request(mad::Request& request, Ticket& ticket) {
  if (waiting_.empty() || in_flight_.size() >= settings_.max_smps) return false;
  request = waiting_.front().request;
  // By LID it goes to a device that has just answered, and may be slow. A directed one often goes
  // to a dead device, and has to say so soon.
  const bool by_lid = mad::question_of(request.mad).mad_class == mad::MadClass::LidRoutedSmp;
  request.timeout = timeout_after(by_lid ? waiting_.front().tries + 1 : 0, settings_.timeout);
  ticket = {.owner = Ticket::Owner::Smps, .index = next_index_++};
  in_flight_.emplace(ticket.index, std::move(waiting_.front()));
  waiting_.pop_front();
  return true;
}

void SmpQueue::handle(const Ticket& ticket, mad::Result result, const mad::Mad& reply) {
  using enum mad::Result;
  Query query = std::move(in_flight_.extract(ticket.index).mapped());
  const bool worth_retrying = result == TimedOut || result == Busy || result == Malformed;
  if (worth_retrying && query.tries++ < settings_.retries) {
    waiting_.push_front(std::move(query));
  } else {
    query.done({result, ticket.sent, reply});
  }
}

}  // namespace perfmgr::sweep
