#include "perfmgr/analysis/job_waiting.h"

#include <algorithm>

#include "perfmgr/analysis/episode.h"

namespace perfmgr::analysis {
namespace {

// Less than this part of the time is not worth remembering.
constexpr float kTrifle = 0.002F;

// The sender of a damaged packet may wait for a timeout before it sends again.
constexpr float kMostSecondsForError = 0.05F;

constexpr Estimate kCertainly{1, 1, 1};
constexpr Estimate kPerhaps{0, 0, 1};

// `fabric` is how far it is the fabric's doing, and the rest is the job's own.
Waits between_fabric_and_job(Estimate fabric) {
  return {fabric, Estimate(), Estimate{1 - fabric.most, 1 - fabric.most, 1 - fabric.least}};
}

// A link is the job's own while others have a small part of it.
float others_doing(float job_share) { return std::clamp((0.85F - job_share) / 0.2F, 0.0F, 1.0F); }

void raise(Estimate& worst, Estimate other) {
  worst = {std::max(worst.least, other.least), std::max(worst.likely, other.likely),
           std::max(worst.most, other.most)};
}

// For what part of the time the job's bursts can wait for others' on a link, if it has between
// these parts of its bytes. The lesser of the two is delayed whenever it finds the link in use.
float sharing_on(const Load& load, float least, float most) {
  return std::min(least, 1 - most) * square(or_zero(load.utilisation));
}

// Whether another link that rises from the same switch, or descends to it, was free.
bool has_way_round(const LinkGraph& graph, const Frame& frame, LinkId id) {
  const bool down = graph[id].heading == Heading::Down;
  const Link& rising = graph[down ? graph[id].reverse : id];
  for (const LinkId other : graph.leaving(rising.from)) {
    const Link& link = graph[other];
    if (!link.up || link.heading != rising.heading) continue;
    const Load& load = frame[down ? link.reverse : other];
    if (!load.stalled() && !load.full()) return true;
  }
  return false;
}

}  // namespace

// A link that has data is either sending or out of credit, so each byte takes its part of both. And
// while others have data too, the switch serves its inputs by turns.
float waiting_on(const Load& load, float share, float rivals) {
  const float own = share * load.busy();
  const float others = load.busy() - own;
  const float overlap = others > 0 ? square(std::min(others / (1 - own), 1.0F)) : 0;
  return share * or_zero(load.stall) + std::min(own * rivals, others) * overlap;
}

// How many inputs of its switch may have had data for the link at once, beside the job's.
float JobWaiting::count_rivals(const Frame& frame, LinkId id) const {
  float count = 0;
  for (const LinkId back : graph_.leaving(graph_[id].from)) {
    const LinkId input = graph_[back].reverse;
    const Load& load = frame[input];
    if (back == id || !load.active() || job_.runs_on(input)) continue;
    count += known(load.stall) ? std::min(2 * load.stall, 1.0F) : 1;
  }
  return std::max(count, 1.0F);
}

Estimate JobWaiting::waiting(const Frame& frame, LinkId id) const {
  const Link& link = graph_[id];
  const Load& load = frame[id];
  const Estimate share = job_.of(id);
  if (share.most <= 0) return {};
  const float utilisation = or_zero(load.utilisation);
  const auto waits = [&](float part, float rivals) {
    return waiting_on(load, part, rivals) + part * utilisation * link.shortfall;
  };
  const float likely = waits(share.likely, 1);

  // While a host has other data to send by other links, this one need not delay it.
  const float fewest = std::min(share.least, share.likely);
  const bool overlaps = link.shortfall > 0 || has_way_round(graph_, frame, id);
  const float sending = or_zero(job_.port_rate() * (1 - link.shortfall) / link.capacity);
  const float on_link = fewest * utilisation + waiting_on(load, fewest);
  const float least = std::clamp(on_link - (overlaps ? sending : 0), 0.0F, waits(fewest, 1));

  // A greater share leaves less to the rivals, so it need not wait for longer.
  const float rivals = count_rivals(frame, id);
  const float fair = std::clamp(1 / (1 + rivals), fewest, share.most);
  const float most = std::max({likely, waits(fair, rivals), waits(share.most, rivals),
                               sharing_on(load, share.likely, share.likely)}) +
                     share.most * load.errors * kMostSecondsForError;
  return {std::min(least, likely), likely, std::min(most, 1.0F)};
}

// If most of its hosts take data as slowly, that is how fast these hosts are.
bool JobWaiting::drains_like_peers(const Frame& frame, LinkId to_host) const {
  const auto alike = std::ranges::count_if(job_.ports(), [&](const JobPort& port) {
    return frame[graph_[port.link].reverse].stall > frame[to_host].stall / 2;
  });
  return alike > 2 && 2 * alike > std::ssize(job_.ports());
}

// How far each is to blame for the waiting behind the root.
Waits JobWaiting::blame(const Frame& frame, const RootLink& root) const {
  const Load& load = frame[root.link];
  const Estimate share = job_.of(root.link);
  const bool starved = load.stalled() && load.stall > 0.2F * load.busy();
  if (root.faulty) return between_fabric_and_job(kCertainly);
  if (!graph_[root.link].to_host) {
    if (starved) return between_fabric_and_job(kPerhaps);
    const float surely = others_doing(share.most);
    return between_fabric_and_job({surely, surely, others_doing(share.likely)});
  }
  if (share.likely == 0) {
    // A job that writes to a server fills the server's link.
    const float fabric = starved ? 1 : others_doing(or_zero(-job_.inflow() / load.bytes));
    return between_fabric_and_job(Estimate::exactly(fabric));
  }
  if (!starved) {
    // What came from outside the job may be an intruder's, or data that it asked for.
    return between_fabric_and_job(job_.inflow() > load.bytes / 2 ? kPerhaps : Estimate());
  }
  if (drains_like_peers(frame, root.link)) return between_fabric_and_job({});
  return {Estimate(), kCertainly, Estimate()};
}

// Two bursts that meet on a link take turns, and buffers hide most of that wait from the counters.
// Traffic that is paced evenly loses nothing by sharing, so it takes some queue to show bursts.
void JobWaiting::add_sharing(const Frame& frame, Step& step) {
  if (std::ranges::none_of(step.waits, [](Estimate wait) { return wait.most >= kStalled; })) return;
  LinkId worst = 0;
  for (const LinkId id : graph_.all()) {
    const Estimate share = job_.of(id);
    const float sharing = sharing_on(frame[id], share.least, share.most);
    if (sharing <= step.sharing) continue;
    step.sharing = sharing;
    worst = id;
  }
  if (step.sharing > 0) shared_seconds_[worst] += step.sharing * frame.seconds();
}

std::optional<LinkId> JobWaiting::most_shared_link() const {
  if (shared_seconds_.empty()) return {};
  return std::ranges::max_element(shared_seconds_, {}, [](const auto& link) { return link.second; })
      ->first;
}

std::map<RootKey, float> JobWaiting::add(const Frame& frame, const Trace& trace) {
  Step& step = steps_.emplace_back();
  std::unordered_map<RootKey, const RootLink*> leads;
  for (const RootLink& root : trace.roots) {
    const RootLink*& lead = leads[root.root];
    if (!lead || root.blame > lead->blame) lead = &root;
  }
  std::unordered_map<RootKey, Waits> blames;
  for (const auto& [key, lead] : leads) blames[key] = blame(frame, *lead);

  const auto charge = [&](Estimate wait, const Causes& causes, bool only_own) {
    if (wait.most < kTrifle) return;
    for (size_t i = only_own ? size_t(Blame::Own) : 0; i < kBlames; ++i) {
      Estimate all;
      for (const Cause& cause : causes) {
        if (cause.share <= 0) break;
        const Estimate some = wait * blames[cause.root][i] * cause.share;
        if (some.most >= kTrifle) raise(step.roots[cause.root].waits[i], some);
        all += some;
      }
      raise(step.waits[i], all);
    }
  };
  for (const RootLink& root : trace.roots) {
    if (frame[root.link].stalled()) continue;
    // Traffic that is paced evenly can share a link without a queue.
    const Estimate queued = root.faulty || root.blame > 0 ? kCertainly : kPerhaps;
    Estimate wait = waiting(frame, root.link) * queued;
    if (root.errors_uncounted) wait.most = std::max(wait.most, job_.of(root.link).most);
    charge(wait, {Cause{root.root, 1}}, false);
    if (root.faulty && job_.of(root.link).likely > 0.05F) step.roots.try_emplace(root.root);
  }
  for (const HeldLink& held : trace.held) {
    if (held.measured) {
      charge(waiting(frame, held.link), held.causes, false);
    } else if (frame[leads.at(held.causes[0].root)->link].busy() >= kBacklog) {
      // A stall that is inferred is too rough a guess to accuse anyone else with.
      charge(job_.of(held.link) * held.stall, held.causes, true);
    }
  }
  add_sharing(frame, step);

  std::map<RootKey, float> interest;
  for (auto& [key, root] : step.roots) {
    root.share = job_.of(leads.at(key)->link).likely;
    const auto& [fabric, host, own] = root.waits;
    interest[key] = kTrifle + fabric.most + host.most + own.likely;
  }
  return interest;
}

}  // namespace perfmgr::analysis
