#include "perfmgr/analysis/run_profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::analysis {
namespace {

constexpr float kLeastWeight = 0.02F;

// `counterpart` gives the profile to compare a link with, or null.
template <typename Counterpart>
std::vector<Difference> rank(const RunProfile& bad, Counterpart counterpart) {
  std::vector<Difference> differences;
  for (const LinkId id : bad.graph().all()) {
    const LinkProfile* good = bad.in_reach(id) ? counterpart(id) : nullptr;
    if (!good) continue;
    const Difference difference{id, *good, bad.links[id]};
    if (difference.weight() >= kLeastWeight) differences.push_back(difference);
  }
  std::ranges::stable_sort(differences, std::greater(), &Difference::weight);
  return differences;
}

bool rates_differ(const LinkProfile& a, const LinkProfile& b) {
  return a.slowest.known() && b.slowest.known() && a.slowest != b.slowest;
}

auto kind_of(const Link& link) { return std::tuple(link.heading, link.from_host, link.to_host); }

}  // namespace

RunProfile::RunProfile(const LinkGraph& graph, const JobShare& job, const JobTraffic& traffic)
    : links(graph.size()), graph_(graph), job_(job), traffic_(traffic), used_(graph.size()) {}

void RunProfile::add(const Frame& frame) {
  Mean sent;
  for (const JobPort& port : job_.ports()) {
    if (job_.runs_on(port.link)) add_port(frame, port.link, sent);
  }
  if (known(traffic_.throughput().back())) job_throughput.add(sent.total());
  for (const LinkId id : graph_.all()) {
    const Link& link = graph_[id];
    const Load& load = frame[id];
    LinkProfile& profile = links[id];
    profile.utilisation.add(load.utilisation, frame.seconds());
    profile.stall.add(load.stall, frame.seconds());
    if (known(load.bytes)) profile.errors.add(load.errors, frame.seconds());
    if (link.up && (!profile.slowest.known() || link.shortfall > 0)) profile.slowest = link.rate;
    if (link.from_host || link.to_host || !traffic_.in_reach(id) || !in_use(id, load)) continue;
    fabric_stall.add(load.stall);
    fabric_utilisation.add(load.utilisation);
  }
}

// Links that have carried nothing so far, such as a spare rail's, would swamp the distributions.
bool RunProfile::in_use(LinkId id, const Load& load) {
  if (load.active() || load.stalled()) used_[id] = true;
  return used_[id];
}

void RunProfile::add_port(const Frame& frame, LinkId out, Mean& total) {
  const Load& in = frame[graph_[out].reverse];
  total.add(frame[out].bytes, 1);
  if (!in_use(out, frame[out]) && !in_use(graph_[out].reverse, in)) return;
  port_throughput.add(frame[out].bytes + in.bytes);
  adapter_stall.add(frame[out].stall);
  inbound_stall.add(in.stall);
}

// A link that changed counts for more than the traffic that it then held up.
float Difference::weight() const {
  const bool new_errors = bad.errors.value() > 2 * good.errors.value();
  return std::abs(or_zero(bad.stall.value() - good.stall.value())) +
         std::abs(or_zero(bad.utilisation.value() - good.utilisation.value())) / 2 +
         (rates_differ(good, bad) ? 1.0F : 0) + (new_errors ? 0.25F : 0);
}

std::string Difference::remark() const {
  std::string text;
  if (rates_differ(good, bad)) {
    text = fmt::format("{}, not {}", to_string(bad.slowest), to_string(good.slowest));
  }
  if (const double errors = bad.errors.total(); errors > 0) {
    text += fmt::format("{}{} errors", text.empty() ? "" : "; ",
                        reports::cell_text(std::ceil(errors), reports::Unit::Count));
  }
  return text;
}

std::vector<Difference> differences_in_time(const RunProfile& good, const RunProfile& bad) {
  return rank(bad, [&](LinkId id) {
    const auto before = good.graph().find(bad.graph()[id].port);
    return before ? &good.links[*before] : nullptr;
  });
}

std::vector<Difference> differences_in_place(const RunProfile& good, const RunProfile& bad) {
  std::map<decltype(kind_of({})), std::vector<const LinkProfile*>> kinds;
  for (const LinkId id : good.graph().all()) {
    if (!good.in_reach(id) || !known(good.links[id].utilisation.value())) continue;
    kinds[kind_of(good.graph()[id])].push_back(&good.links[id]);
  }
  for (auto& [kind, links] : kinds) {
    std::ranges::sort(links, {}, [](const LinkProfile* link) {
      return link->utilisation.value() + or_zero(link->stall.value());
    });
  }
  return rank(bad, [&](LinkId id) {
    const auto found = kinds.find(kind_of(bad.graph()[id]));
    return found == kinds.end() ? nullptr : found->second[found->second.size() / 2];
  });
}

}  // namespace perfmgr::analysis
