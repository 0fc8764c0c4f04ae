#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

void SmpQueue::ask(std::span<const uint8_t> hops, mad::SmpAttribute attribute, uint32_t modifier,
                   Callback done) {
  ask(mad::make_get({attribute, modifier, settings_.m_key}, hops), std::move(done));
}

void SmpQueue::ask(const mad::Request& request, Callback done) {
  waiting_.push_front({request, std::move(done)});
}

void SmpQueue::ask(Lid lid, mad::SmpAttribute attribute, uint32_t modifier, Callback done) {
  waiting_.push_back({mad::make_get({attribute, modifier, settings_.m_key}, lid), std::move(done)});
}

void SmpQueue::cancel() {
  waiting_.clear();
  in_flight_.clear();
}

bool SmpQueue::next_request(mad::Request& request, RequestTag& tag) {
  if (waiting_.empty()) return false;
  request = waiting_.front().request;
  // By LID it goes to a device that has just answered, and may be slow. A directed one often goes
  // to a dead device, and has to say so soon.
  const bool by_lid = mad::question_of(request.mad).mad_class == mad::MadClass::LidRoutedSmp;
  request.timeout = timeout_after(by_lid ? waiting_.front().tries + 1 : 0, settings_.timeout);
  tag = {.owner = owner_, .index = next_index_++};
  in_flight_.emplace(tag.index, std::move(waiting_.front()));
  waiting_.pop_front();
  return true;
}

void SmpQueue::handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply) {
  using enum mad::Result;
  auto entry = in_flight_.extract(tag.index);
  if (!entry) return;
  Query& query = entry.mapped();
  const bool worth_retrying = result == TimedOut || result == Busy || result == Malformed;
  if (worth_retrying && query.tries++ < settings_.retries) {
    waiting_.push_front(std::move(query));
  } else {
    query.done({result, tag.sent, reply});
  }
}

}  // namespace perfmgr::sweep
