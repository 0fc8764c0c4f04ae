#include "perfmgr/analysis/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "fabric/host.h"
#include "naming/host_list.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::analysis {
namespace {

using reports::count_of;

constexpr size_t kLongestList = 76;

std::string fault(const Episode& episode) {
  const bool slow = episode.rate != episode.expected_rate;
  if (!slow) return "had errors";
  return fmt::format("ran at {} instead of {}{}", to_string(episode.rate),
                     to_string(episode.expected_rate),
                     episode.evidence.errors > 0 ? ", with errors" : "");
}

}  // namespace

std::string percent(double fraction) {
  if (!known(fraction)) return "an unknown part";
  return fraction > 0 && fraction < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * fraction);
}

std::string byte_rate(double bytes_per_second) { return format_quantity(bytes_per_second, "B/s"); }

std::string Wording::link(LinkId id) const {
  return name_of(names_, graph_[id].port) + " -> " + name_of(names_, graph_.far_end(id));
}

std::string Wording::cable(LinkId id) const {
  return fmt::format("the cable at {} and {}", name_with_place(names_, graph_[id].port),
                     name_with_place(names_, graph_.far_end(id)));
}

std::string Wording::host(LinkId id) const { return host_of(names_, graph_[id].port.node); }

std::string Wording::hosts(const Victims& adapters) const {
  for (size_t shown = std::min(adapters.worst.size(), kMostListed);; shown = shown * 2 / 3) {
    std::vector<std::string> names;
    for (size_t i = 0; i < shown; ++i) names.push_back(host(adapters.worst[i].link));
    const std::string list = naming::compress_host_list(std::move(names));
    if (list.size() > kLongestList && shown > 1) continue;
    if (shown == adapters.count) return list;
    return fmt::format("{} and {}", list, count_of(adapters.count - shown, "more adapter"));
  }
}

std::string Wording::cause(const Episode& episode) const {
  // A link's fault and its wait are measured, whatever they led to.
  const bool seen = episode.kind == RootKind::Degraded || episode.kind == RootKind::Unexplained;
  const bool guess = episode.confidence == Confidence::Low && !seen;
  return (guess ? "perhaps " : "") + plain_cause(episode);
}

std::string Wording::plain_cause(const Episode& episode) const {
  const std::string receiver = host(graph_[episode.root].reverse);
  const size_t fellows = episode.fellow_roots.size();
  const std::string links = fellows ? "it and " + count_of(fellows, "link") + " beside it" : "it";
  switch (episode.kind) {
    case RootKind::Incast:
      return fmt::format("more was sent to {} than its link can carry", receiver);
    case RootKind::SlowDrain:
      return fmt::format("{} took data more slowly than it arrived", receiver);
    case RootKind::Overloaded:
      return fmt::format("more traffic was routed over {} than there was room for", links);
    case RootKind::Uneven:
      return fmt::format("routing overloaded {} while equal links had room", links);
    case RootKind::Degraded:
      return "it " + fault(episode);
    case RootKind::Unexplained:
      break;
  }
  return "it waited for credit, and nothing beyond it shows why";
}

std::string Wording::root_evidence(const Episode& episode) const {
  const RootEvidence& root = episode.evidence;
  std::string text =
      fmt::format("The root link was sending for {} of the time", percent(root.utilisation));
  if (known(root.stall)) text += fmt::format(" and stalled for {}", percent(root.stall));
  if (known(root.peer_utilisation) && episode.kind != RootKind::Degraded) {
    text += fmt::format("; the links that routing could use instead, for {}",
                        percent(root.peer_utilisation));
  }
  text += '.';
  if (root.peers_down >= 0.5F) text += fmt::format(" {:.0f} of those were down.", root.peers_down);
  if (root.errors > 0) {
    text += fmt::format(" Its cable counted {} a minute.",
                        count_of(uint64_t(std::ceil(60.0 * root.errors)), "error"));
  }
  return text;
}

std::string Wording::tree_evidence(const Episode& episode) const {
  const auto& ports = episode.ports.worst;
  const auto worst = std::ranges::find_if(
      ports, [&](const Victim& victim) { return victim.measured && victim.link != episode.root; });
  if (worst != ports.end()) {
    const double stall = worst->stalled_seconds / seconds_in(episode.period.length());
    return fmt::format(" Stalls upstream lead to it, the worst at {} ({} of the time).",
                       name_of(names_, graph_[worst->link].port), percent(std::min(stall, 1.0)));
  }
  if (std::ranges::all_of(ports, &Victim::measured)) return " No port upstream stalled with it.";
  return " No stall upstream was measured: it is inferred, as the ports that feed it have no "
         "working PortXmitWait.";
}

std::string Wording::evidence(const Episode& episode) const {
  const RootEvidence& root = episode.evidence;
  std::string text = root_evidence(episode) + tree_evidence(episode);
  const bool by_load = episode.kind == RootKind::Incast || episode.kind == RootKind::Overloaded ||
                       episode.kind == RootKind::Uneven;
  if (by_load && root.busy() < kBacklog) {
    text += " It was not full on average, so it is taken to have been full in bursts.";
  }
  if (episode.kind == RootKind::Unexplained && root.unseen_beyond > 0) {
    text += fmt::format(" The trail ends because {} of the next switch's ports were not measured.",
                        percent(root.unseen_beyond));
  }
  if (root.imbalance > kMostImbalance) {
    text += fmt::format(
        " What entered and what left its switch differ by {}, so this may be no tree of stalls "
        "at all.",
        percent(root.imbalance));
  }
  return text;
}

std::string Wording::advice(const Episode& episode) const {
  const std::string receiver = host(graph_[episode.root].reverse);
  switch (episode.kind) {
    case RootKind::Incast:
      return fmt::format("Find what gathers data on {}, and spread or pace it.", receiver);
    case RootKind::SlowDrain:
      return fmt::format(
          "Look at {} rather than at its cable: the adapter's PCIe width and speed, memory "
          "bandwidth, NUMA placement and firmware.",
          receiver);
    case RootKind::Overloaded:
      return "Place the jobs so that less crosses this link, or add capacity there.";
    case RootKind::Uneven:
      return "Check the routing engine's balance at this switch, or turn on adaptive routing.";
    case RootKind::Degraded:
      return fmt::format("Reseat or replace {}; `health` and `errors` have its record.",
                         cable(episode.root));
    case RootKind::Unexplained:
      break;
  }
  return "Look at the `history` of the switch at its far end.";
}

std::string Wording::senders(const Episode& episode) const {
  if (episode.senders.count == 0) return "the data cannot tell";
  const std::string list = hosts(episode.senders);
  if (episode.senders_rose) return list + " (inferred: they sent more when it began)";
  return "some of " + list + " (inferred: they fed the stalled links)";
}

std::string Wording::held_up(const Episode& episode) const {
  const std::string ports = count_of(episode.ports.count, "port");
  if (episode.slowed.count == 0) return ports;
  return fmt::format("{}; {} sent less or stalled", ports, hosts(episode.slowed));
}

}  // namespace perfmgr::analysis
