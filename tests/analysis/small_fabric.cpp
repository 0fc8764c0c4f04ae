#include "tests/analysis/small_fabric.h"

#include <algorithm>

#include "fabric/load.h"

namespace perfmgr::analysis::test {
namespace {

using namespace std::chrono_literals;

constexpr LinkRate kHdr{4, Speed::HDR};

Guid leaf_guid(int leaf) { return Guid(0x200 + leaf); }

void cable(Topology& topology, PortKey a, PortKey b) {
  for (const auto& [near, far] : {std::pair(a, b), std::pair(b, a)}) {
    if (!topology.node(near.node)) {
      const bool host = raw(near.node) < 0x200;
      topology.set_node({.guid = near.node, .type = host ? NodeType::Adapter : NodeType::Switch});
    }
    topology.node(near.node)->set_port({.number = near.number,
                                        .state = PortState::Active,
                                        .lid = Lid(uint16_t(raw(near.node))),
                                        .rate = kHdr,
                                        .enabled = RateChoices::only(kHdr),
                                        .far_end = far});
  }
}

template <typename T>
T at(const std::map<PortKey, T>& values, PortKey port) {
  return values.contains(port) ? values.at(port) : T();
}

}  // namespace

PortKey from_host(int host) { return {Guid(0x100 + host), 1}; }
PortKey to_host(int host) { return {leaf_guid(host / 4), uint8_t(1 + host % 4)}; }
PortKey uplink(int leaf, int spine) { return {leaf_guid(leaf), uint8_t(5 + spine)}; }
PortKey downlink(int spine, int leaf) { return {Guid(0x300 + spine), uint8_t(1 + leaf)}; }
Time frame_start(int number) { return Time(1'800'000'000s + number * 10s); }

Topology small_topology() {
  Topology topology;
  for (int host = 0; host < 16; ++host) cable(topology, from_host(host), to_host(host));
  for (int i = 0; i < 8; ++i) cable(topology, uplink(i / 2, i % 2), downlink(i % 2, i / 2));
  return topology;
}

Routing small_routing() {
  return Routing([](Guid node) {
    ForwardingTable table{std::vector<uint8_t>(0x110, kNoRoute)};
    for (int host = 0; host < 16; ++host) {
      const PortKey by_leaf = node == to_host(host).node ? to_host(host) : uplink(0, host % 2);
      table.ports[0x100 + size_t(host)] =
          (raw(node) < 0x300 ? by_leaf : downlink(0, host / 4)).number;
    }
    return std::optional(table);
  });
}

void Picture::flow(int from, int to, double rate, int spine) {
  sent[from_host(from)] += rate;
  sent[to_host(to)] += rate;
  if (from / 4 == to / 4) return;
  sent[uplink(from / 4, spine)] += rate;
  sent[downlink(spine, to / 4)] += rate;
}

void Picture::stall(std::initializer_list<PortKey> ports, double part) {
  for (const PortKey port : ports) stalls[port] = part;
}

void SmallFabric::narrow(PortKey port, uint8_t lanes) {
  topology.port(port)->rate.lanes = lanes;
  topology.port(*topology.port(port)->far_end)->rate.lanes = lanes;
}

Frame SmallFabric::frame(const LinkGraph& graph, int number, const Film& film) const {
  Picture picture;
  film(number, picture);
  const double seconds = picture.gap ? 60 : 10;
  const double words = seconds * kHdr.data_bytes_per_second() / kBytesPerWord;
  const Subgraph whole(graph);
  std::vector<Summary> summaries;
  for (const PortKey key : whole.ends) {
    const LinkId id = *graph.find(key);
    summaries.emplace_back();
    if (!recorded(key)) continue;
    Sample sample{.duration = picture.gap ? 60s : 10s, .known = kSweptCounters, .gap = picture.gap};
    sample.deltas[Counter::XmitBytes] = uint64_t(at(picture.sent, key) * words);
    sample.deltas[Counter::RcvBytes] = uint64_t(at(picture.sent, graph.far_end(id)) * words);
    sample.deltas[picture.error_counter] = at(picture.errors, key);
    if (adapters_stuck && graph[id].from_host) {
      sample.saturated = {Counter::XmitWait};
      sample.known = kSweptCounters - sample.saturated;
    } else {
      const double tick = stall_scale(*topology.node(key.node), *topology.port(key)).seconds;
      sample.deltas[Counter::XmitWait] = uint64_t(at(picture.stalls, key) * seconds / tick);
    }
    if (traffic_stuck)
      sample.known = sample.known - CounterSet{Counter::XmitBytes, Counter::RcvBytes};
    if (picture.errors_stuck.contains(key))
      sample.saturated = sample.saturated | CounterSet{Counter::RcvErrors};
    summaries.back().add(sample);
  }
  Frame frame;
  measure(graph, whole, {frame_start(number), frame_start(number + 1)}, summaries, frame);
  return frame;
}

std::vector<Episode> SmallFabric::episodes(int frames, const Film& film) const {
  const LinkGraph graph(topology);
  const Subgraph whole(graph);
  const Paths paths(graph, small_routing());
  EpisodeFinder finder(graph, whole, {}, with_tables ? &paths : nullptr);
  for (int number = 0; number < frames; ++number) finder.add(frame(graph, number, film));
  return std::move(finder).finish().worst;
}

Judgement SmallFabric::judge_job(const std::vector<int>& hosts, int frames,
                                 const Film& film) const {
  const LinkGraph graph(topology);
  const Period period{frame_start(0), frame_start(frames)};
  std::vector<JobPort> ports;
  for (const int host : hosts) ports.push_back({*graph.find(from_host(host)), period});
  JobShare share(graph, ports);
  JobTraffic traffic(graph, share);
  share.route(links_between(Paths(graph), ports));
  JobWaiting waiting(graph, share);
  const Subgraph whole(graph);
  EpisodeFinder finder(graph, whole, std::bind_front(&JobWaiting::add, &waiting));
  for (int number = 0; number < frames; ++number) {
    const Frame next = frame(graph, number, film);
    share.update(next);
    traffic.add(next);
    finder.add(next);
  }
  return judge(traffic, waiting, std::move(finder).finish().worst, period.length(), false);
}

std::vector<PortKey> SmallFabric::ports(const Victims& victims) const {
  std::vector<PortKey> keys;
  for (const Victim& victim : victims.worst) keys.push_back(port(victim.link));
  std::ranges::sort(keys);
  return keys;
}

}  // namespace perfmgr::analysis::test
