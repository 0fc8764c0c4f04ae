#include "perfmgr/analysis/tracer.h"

#include <algorithm>
#include <utility>

namespace perfmgr::analysis {
namespace {

// Errors come in bursts, and a cable does not heal between them.
constexpr int32_t kFramesOfSuspicion = 3;
constexpr float kErrorsPerSecond = 0.05F;
constexpr int32_t kFramesOfBursts = 6;

constexpr unsigned kMostHops = 16;
// Outputs followed in each heading at one switch. This bounds the work if all links are congested.
constexpr size_t kMostOutputs = 6;
// For a turn that routing does not take. Tiers are only a guess, and tables may be out of date.
constexpr float kForbiddenTurn = 0.02F;
// For an output whose trouble began at another time than the input's.
constexpr float kOutOfStep = 0.2F;
// Of a full link's traffic, when it is bound for one host.
constexpr float kMostOfIt = 0.7F;

// How much of a link's trouble comes from further on, rather than from being full.
float passed_on(const Load& load) {
  if (!load.stalled()) return 0;
  return load.full() ? std::min(load.stall / 0.04F, 1.0F) : 1;
}

}  // namespace

LinkStates::LinkStates(const LinkGraph& graph, const Subgraph& subgraph)
    : graph_(graph), subgraph_(subgraph), memory_(graph.size()) {}

void LinkStates::update(const Frame& frame) {
  frame_ = &frame;
  ++frame_number_;
  for (const LinkId id : subgraph_.links) {
    const Load& load = frame[id];
    Memory& memory = memory_[id];
    if (load.errors >= kErrorsPerSecond) memory.last_error = frame_number_;
    if (load.sampled) {
      const uint8_t stuck = load.stuck_error_counters;
      const bool overflowed =
          stuck > std::exchange(memory.stuck_error_counters, stuck) && counted_errors(id);
      memory.errors_overflowed = stuck > 0 && (memory.errors_overflowed || overflowed);
    }
    if (load.full()) memory.last_full = frame_number_;
    if (!erring(id) && known(load.bytes)) {
      memory.clean_bytes =
          known(memory.clean_bytes) ? (memory.clean_bytes + load.bytes) / 2 : load.bytes;
    }
    if (load.full() || load.stalled()) {
      if (memory.onset < 0) memory.onset = frame_number_;
    } else if (known(load.utilisation)) {
      memory.onset = -1;
    }
  }
}

bool LinkStates::erring(LinkId id) const {
  return counted_errors(id) || memory_[id].errors_overflowed;
}

bool LinkStates::counted_errors(LinkId id) const {
  return frame_number_ - memory_[id].last_error < kFramesOfSuspicion;
}

// Errors on a link that still runs at its full rate are not what holds anyone up.
bool LinkStates::faulty(LinkId id) const {
  return graph_[id].shortfall > 0 || (erring(id) && !(*frame_)[id].full());
}

bool LinkStates::bursting(LinkId id) const {
  return (*frame_)[id].peak >= kFull || frame_number_ - memory_[id].last_full < kFramesOfBursts;
}

float LinkStates::pressure(LinkId id) const {
  const Load& load = (*frame_)[id];
  if (!load.active() && !load.stalled()) return 0;
  const float busy = load.busy();
  float pressure = bursting(id) ? square(busy) / 2 : kUnseenBursts * square(square(busy));
  if (load.stalled()) {
    pressure = std::max(pressure, busy * std::min(load.stall / (0.1F * busy), 1.0F));
  }
  if (load.full()) pressure = 1;
  if (graph_[id].shortfall > 0) return 2 * std::max(pressure, square(busy));
  return erring(id) ? std::max(pressure, 0.1F) : pressure;
}

float LinkStates::lost_capacity(LinkId id) const {
  const Load& load = (*frame_)[id];
  // Resent packets take room that no counter shows, except as traffic that fell with the errors.
  const float fall = counted_errors(id) ? or_zero(1 - load.bytes / memory_[id].clean_bytes) : 0;
  return std::max(graph_[id].shortfall * square(load.utilisation),
                  fall > 0.2F ? fall * load.utilisation : 0);
}

// Adds up weighted causes, and keeps the heaviest.
class Tracer::Blend {
 public:
  void add(RootKey root, float weight) {
    for (size_t i = 0; i < count_; ++i) {
      if (causes_[i].root != root) continue;
      causes_[i].share += weight;
      return;
    }
    if (count_ < causes_.size()) causes_[count_++] = {root, weight};
  }

  Causes result() {
    Causes best;
    const size_t kept = std::min(count_, best.size());
    std::partial_sort(causes_.begin(), causes_.begin() + kept, causes_.begin() + count_,
                      [](const Cause& a, const Cause& b) { return a.share > b.share; });
    float total = 0;
    for (size_t i = 0; i < kept; ++i) total += causes_[i].share;
    for (size_t i = 0; i < kept; ++i) best[i] = {causes_[i].root, causes_[i].share / total};
    return best;
  }

 private:
  std::array<Cause, 24> causes_;
  size_t count_ = 0;
};

Tracer::Tracer(const LinkGraph& graph, const Subgraph& subgraph, const Paths* paths)
    : graph_(graph),
      subgraph_(subgraph),
      paths_(paths && paths->mode() == RoutingMode::Static ? paths : nullptr),
      states_(graph, subgraph),
      causes_(graph.size()),
      root_positions_(graph.size(), -1) {}

const Trace& Tracer::trace(const Frame& frame) {
  frame_ = &frame;
  for (const RootLink& root : trace_.roots) root_positions_[root.link] = -1;
  trace_.held.clear();
  trace_.roots.clear();
  outputs_.clear();
  visits_.assign(graph_.size(), Visit::New);
  output_ranges_.assign(graph_.node_count(), {});
  states_.update(frame);
  for (const LinkId id : subgraph_.links) {
    if (frame[id].stalled()) causes_of_stall(id, 0);
  }
  for (const NodeId node : subgraph_.switches) infer_hidden_stalls(node);
  add_faulty_links();
  add_crowded_links();
  return trace_;
}

Tracer::OutputRange Tracer::outputs(NodeId node) {
  OutputRange& range = output_ranges_[node];
  if (range.listed) return range;
  range.first = uint32_t(outputs_.size());
  for (const bool down : {true, false}) {
    const size_t first = outputs_.size();
    for (const LinkId id : graph_.leaving(node)) {
      if ((graph_[id].heading == Heading::Down) != down) continue;
      if (const float found = states_.pressure(id); found > 0) outputs_.push_back({id, found});
    }
    if (outputs_.size() - first <= kMostOutputs) continue;
    std::nth_element(outputs_.begin() + long(first), outputs_.begin() + long(first + kMostOutputs),
                     outputs_.end(),
                     [](const Output& a, const Output& b) { return a.pressure > b.pressure; });
    outputs_.resize(first + kMostOutputs);
  }
  range.past = uint32_t(outputs_.size());
  range.listed = true;
  return range;
}

bool Tracer::routed(LinkId input, LinkId output) const {
  if (paths_ && !graph_[input].from_host) {
    const auto [entry, added] = onward_ports_.try_emplace(input);
    if (added) entry->second = paths_->onward_ports(input);
    if (!entry->second.all()) return entry->second[graph_[output].port.number];
  }
  return graph_[input].heading != Heading::Down || graph_[output].heading != Heading::Up;
}

float Tracer::likelihood(LinkId input, float stall, const Output& output) const {
  const Link& in = graph_[input];
  const Link& out = graph_[output.link];
  if (out.to == in.from || visits_[output.link] == Visit::Open) return 0;
  float weight = output.pressure;
  // An input cannot wait for longer than the output that it waits for is busy.
  if (!states_.erring(output.link)) {
    weight *= square(square(std::min((*frame_)[output.link].busy() / stall, 1.0F)));
  }
  if (!routed(input, output.link)) weight *= kForbiddenTurn;
  const int32_t began = states_.onset(input);
  const int32_t cause_began = states_.onset(output.link);
  if (began >= 0 && cause_began >= 0 && std::abs(began - cause_began) > 1) weight *= kOutOfStep;
  return weight;
}

Causes Tracer::explain(LinkId input, float stall, unsigned depth) {
  Blend blend;
  std::array<float, 2 * kMostOutputs> weights{};
  const bool ends_here = graph_[input].to_host || depth == kMostHops;
  const OutputRange range = ends_here ? OutputRange() : outputs(graph_[input].to);
  // An input is its own root if no output was busy for nearly as long as it waited.
  const float unexplained = kUnseenBursts * square(square(stall)) / 4;
  const float own = !(*frame_)[input].stalled() ? 0 : states_.faulty(input) ? 0.05F : unexplained;
  float best = own;
  for (uint32_t i = range.first; i < range.past; ++i) {
    weights[i - range.first] = likelihood(input, stall, outputs_[i]);
    best = std::max(best, weights[i - range.first]);
  }
  const auto matters = [&](float weight) { return weight > 0.1F * best; };
  float total = matters(own) ? own : 0;
  for (const float weight : weights) total += matters(weight) ? weight : 0;
  if (matters(own)) blend.add(blame(input, stall * own / total), own / total);
  for (uint32_t i = range.first; i < range.past; ++i) {
    const float weight = weights[i - range.first];
    if (matters(weight)) follow(outputs_[i].link, weight / total, stall, depth, blend);
  }
  return blend.result();
}

const Causes& Tracer::causes_of_stall(LinkId id, unsigned depth) {
  if (visits_[id] == Visit::New) {
    visits_[id] = Visit::Open;
    const float stall = (*frame_)[id].stall;
    causes_[id] = explain(id, stall, depth);
    trace_.held.push_back({id, stall, true, causes_[id]});
    visits_[id] = Visit::Done;
  }
  return causes_[id];
}

void Tracer::follow(LinkId output, float weight, float stall, unsigned depth, Blend& blend) {
  const float passed = weight * passed_on((*frame_)[output]);
  if (passed > 0) {
    for (const Cause& cause : causes_of_stall(output, depth + 1)) {
      if (cause.share > 0) blend.add(cause.root, passed * cause.share);
    }
  }
  if (const float kept = weight - passed; kept > 0) {
    const LinkId root = host_at_end_of_chain(output).value_or(output);
    blend.add(blame(root, stall * kept), kept);
  }
}

// Routes to one host merge long before they reach it. The link where they merge is full, and each
// one after it carries nearly the same traffic with no stall, as they all run at one rate. More
// room there would only move the queue to the host's own link, so the host is the better answer.
std::optional<LinkId> Tracer::host_at_end_of_chain(LinkId first) const {
  if (!states_.bursting(first)) return {};
  const Load& load = (*frame_)[first];
  std::array<LinkId, 6> chain{first};
  size_t last = 0;
  while (!graph_[chain[last]].to_host) {
    if (graph_[chain[last]].shortfall > 0 || last + 1 == chain.size()) return {};
    auto next = output_as_full(chain[last]);
    if (!next && load.utilisation >= kMostOfIt) {
      next = only_heavy_output(chain[last], kMostOfIt * load.bytes);
    }
    if (!next) return {};
    chain[++last] = *next;
  }
  const LinkId end = chain[last];
  const bool has_room = !states_.bursting(end) && (*frame_)[end].busy() < kMostOfIt * load.busy();
  if (graph_[end].shortfall > 0 || has_room) return {};
  for (size_t i = 0; paths_ && i < last; ++i) {
    const Link& host = graph_[graph_[end].reverse];
    const auto routed = paths_->next(graph_[chain[i]].from, graph_[end].reverse);
    if (host.lmc == 0 && routed && routed != chain[i]) return {};
  }
  return end;
}

// The output that filled with the input and carries as much, if each full input has its own.
std::optional<LinkId> Tracer::output_as_full(LinkId input) const {
  int other_full_inputs = -1;
  std::optional<LinkId> next;
  for (const LinkId out : graph_.leaving(graph_[input].to)) {
    other_full_inputs += states_.bursting(graph_[out].reverse);
    if (!states_.bursting(out)) continue;
    --other_full_inputs;
    const bool same_traffic = std::abs((*frame_)[out].bytes / (*frame_)[input].bytes - 1) < 0.03F &&
                              std::abs(states_.onset(out) - states_.onset(input)) <= 1;
    if (same_traffic && routed(input, out) && graph_[out].to != graph_[input].from) next = out;
  }
  return other_full_inputs < 0 ? next : std::nullopt;
}

// Where other traffic joins and leaves, a stream still shows if nothing near it is as heavy.
std::optional<LinkId> Tracer::only_heavy_output(LinkId input, float heavy) const {
  std::optional<LinkId> next;
  for (const LinkId out : graph_.leaving(graph_[input].to)) {
    if (!((*frame_)[out].bytes >= heavy) || (*frame_)[out].stalled()) continue;
    if (!routed(input, out) || graph_[out].to == graph_[input].from) continue;
    if (next) return {};
    next = out;
  }
  if (!next) return {};
  for (const LinkId out : graph_.leaving(graph_[input].to)) {
    const LinkId rival = graph_[out].reverse;
    if (rival != input && out != *next && (*frame_)[rival].bytes >= heavy && routed(rival, *next)) {
      return {};
    }
  }
  return next;
}

RootKey Tracer::blame(LinkId id, float stall) {
  int32_t& position = root_positions_[id];
  if (position < 0) {
    position = int32_t(trace_.roots.size());
    const Link& link = graph_[id];
    const bool starved = (*frame_)[id].stalled() && !(*frame_)[id].full();
    const bool alone = states_.faulty(id) || link.to_host || link.from_host || starved;
    // Links that share the work of leaving or entering one switch are one root.
    const NodeId bundle = link.heading == Heading::Down ? 2 * link.to + 1 : 2 * link.from;
    const RootKey key = alone ? std::min(id, link.reverse) : RootKey(graph_.size()) + bundle;
    trace_.roots.push_back({.link = id,
                            .root = key,
                            .faulty = states_.faulty(id),
                            .errors_uncounted = states_.errors_uncounted(id)});
  }
  RootLink& root = trace_.roots[size_t(position)];
  root.blame += stall;
  return root.root;
}

// Traffic that leaves by an output with a backlog came from inputs that had to wait. What the
// inputs with a working counter do not account for is attributed to those without one.
void Tracer::infer_hidden_stalls(NodeId node) {
  float hidden = 0;
  float through_full = 0;
  float through_stalled = 0;
  float unhindered = 0;
  float accounted = 0;
  for (const LinkId id : graph_.leaving(node)) {
    const Load& out = (*frame_)[id];
    const Load& in = (*frame_)[graph_[id].reverse];
    if (out.stalled() && known(out.bytes)) {
      through_stalled += out.bytes * out.stall / (1 - out.utilisation);
    } else if (out.full()) {
      through_full += out.bytes;
    } else if (graph_[id].shortfall > 0 && out.active()) {
      through_full += out.bytes * square(out.utilisation);
    }
    if (in.full()) {
      unhindered += in.bytes;
    } else if (in.active() && !known(in.stall)) {
      hidden += in.bytes;
    } else if (in.stalled() && known(in.bytes) && graph_[id].heading == Heading::Down) {
      accounted += in.bytes;
    }
  }
  const float held = std::max(through_full - unhindered, 0.0F) + through_stalled - accounted;
  if (hidden <= 0 || held <= 0) return;
  for (const LinkId id : graph_.leaving(node)) {
    const LinkId input = graph_[id].reverse;
    const Load& in = (*frame_)[input];
    if (!in.active() || in.full() || known(in.stall)) continue;
    // It waited for somewhere between none and all of the time in which it did not send.
    const float stall = std::min(held / hidden, 1.0F) * (1 - in.utilisation) / 2;
    if (stall < kStalled / 2) continue;
    const Causes causes = explain(input, stall, 0);
    if (causes[0].share > 0) trace_.held.push_back({input, stall, false, causes});
  }
}

// A bad cable out of a host slows that host without stalling any port.
void Tracer::add_faulty_links() {
  for (const LinkId id : subgraph_.links) {
    const Load& load = (*frame_)[id];
    if (!load.active() || !states_.faulty(id)) continue;
    const float lost = states_.lost_capacity(id);
    const RootKey root = blame(id, lost);
    if (lost >= kStalled && !load.stalled()) {
      trace_.held.push_back({id, lost, false, {Cause{root, 1}}});
    }
  }
}

// Buffers can hold the queue for a link that is nearly full, so that it too stalls no port.
void Tracer::add_crowded_links() {
  constexpr float kCrowded = 0.7F;
  for (const LinkId id : subgraph_.links) {
    const Load& load = (*frame_)[id];
    const bool between_switches = !graph_[id].from_host && !graph_[id].to_host;
    if (between_switches && load.utilisation >= kCrowded && !load.stalled()) blame(id, 0);
  }
}

}  // namespace perfmgr::analysis
