// Answers a sweep's requests with arbitrary bytes, under headers that are right or nearly so.
#include <algorithm>
#include <cassert>
#include <deque>

#include "perfmgr/sweep/differ.h"
#include "perfmgr/sweep/sweeper.h"

using namespace perfmgr;

namespace {

std::shared_ptr<const Topology> switch_and_two_hosts() {
  Topology topology;
  const LinkRate rate{4, Speed::HDR};
  Node hub{.guid = Guid{9}, .type = NodeType::Switch, .port_count = 2};
  for (uint8_t n = 1; n <= 2; ++n) {
    hub.set_port({n, PortState::Active, Lid{9}, 0, {}, rate, {}, {}, PortKey{Guid{n}, 1}});
    topology.set_node({.guid = Guid{n}, .port_count = 1})
        .set_port({1, PortState::Active, Lid{n}, 0, {}, rate, {}, {}, PortKey{hub.guid, n}});
  }
  topology.set_node(hub);
  topology.origin = {Guid{1}, 1};
  return std::make_shared<const Topology>(topology);
}

mad::Incoming answer(const mad::Mad& request, std::span<const uint8_t>& input) {
  const auto take = [&]() -> uint8_t {
    if (input.empty()) return 0;
    return std::exchange(input, input.subspan(1)).front();
  };
  mad::Incoming reply{request, request.size()};
  reply.mad[3] = 0x81;
  for (int edits = take() % 8; edits > 0; --edits) {
    const uint8_t place = take();
    reply.mad[place] = take();
  }
  const uint8_t twist = take();
  reply.timed_out = twist == 1;
  if (twist == 2) reply.length = take();
  if (twist == 3) std::generate(reply.mad.begin() + mad::kDataOffset, reply.mad.end(), take);
  return reply;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::span input(data, size);
  static const auto topology = switch_and_two_hosts();
  const sweep::Settings settings{.optional = {true, true, true, Milliseconds(1)}};
  Ledger ledger;
  sweep::Differ differ(ledger, [](PortKey, uint16_t) { return std::nullopt; }, *topology, {});
  sweep::Sweeper sweeper(settings, topology, *topology, ledger,
                         std::make_shared<sweep::PortFilter>());
  std::deque<mad::Mad> asked;
  Instant now;
  for (int sweep = 0; sweep < 20 && !input.empty(); ++sweep) {
    sweeper.begin(now, now + std::chrono::seconds(1));
    for (; !sweeper.may_close(now); now += Milliseconds(5)) {
      for (mad::Request request; sweeper.next_request(request, now);) {
        assert(mad::is_get(request.mad));
        asked.push_back(request.mad);
      }
      if (sweeper.note_progress(now)) continue;
      sweeper.handle_silence(now);
      if (asked.empty()) {
        now = std::max(now, sweeper.wake_at(now));
        continue;
      }
      sweeper.handle(answer(asked.front(), input), now);
      asked.pop_front();
    }
    const sweep::Result result = sweeper.close(now, Time());
    SweepRecord record;
    differ.difference(result, {}, record);
    for (const Baseline& baseline : record.baselines) ledger.apply(baseline);
    for (const Sample& sample : record.samples) ledger.apply(sample);
    differ.committed(result);
    for (const Reading& reading : result.readings) {
      for (const Counter counter : reading.present) {
        assert(ledger.find(reading.port)->values[counter] == reading.values[counter]);
      }
    }
  }
  return 0;
}
