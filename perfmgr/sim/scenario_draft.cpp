#include "perfmgr/sim/scenario_draft.h"

#include <algorithm>

namespace perfmgr::sim {
namespace {

using std::chrono::seconds;

constexpr seconds kLength{600};
constexpr size_t kLargestJob = 64;
constexpr size_t kPairSearches = 20'000;

RootKind any_kind(Random& random, Routing routing) {
  const auto kind = RootKind(random.below(5));
  // Adaptive routing does not let flows collide while equal links are free.
  const bool impossible = kind == RootKind::OverloadedLink && routing == Routing::Adaptive;
  return impossible ? RootKind::UnevenLink : kind;
}

}  // namespace

Plot draw_plot(Random& random) {
  Plot plot{.routing = random.chance(0.5) ? Routing::Static : Routing::Adaptive};
  const bool is_static = plot.routing == Routing::Static;
  const double draw = random.unit();
  plot.cause = draw < 0.35   ? Cause::Nothing
               : draw < 0.75 ? Cause::Fabric
               : draw < 0.94 ? Cause::Itself
                             : Cause::OwnHost;
  if (plot.cause == Cause::Itself) {
    if (is_static && random.chance(0.3)) return plot;
    plot.roots = {is_static && random.chance(0.4) ? RootKind::OverloadedLink : RootKind::Incast};
  } else if (plot.cause == Cause::Nothing && random.chance(0.1)) {
    return plot;
  } else {
    const bool own_host = plot.cause == Cause::OwnHost;
    plot.roots = {own_host ? RootKind::SlowDrain : any_kind(random, plot.routing)};
  }
  if (random.chance(0.3)) plot.roots.push_back(any_kind(random, plot.routing));
  return plot;
}

std::optional<Scenario> ScenarioDraft::write(const Plot& plot, Time start) {
  scenario_ = {.settings = {.seed = random_.bits(), .wear = Wear::usual(), .audit = false},
               .period = {start, start + kLength},
               .cause = plot.cause};
  scenario_.settings.traffic.routing = plot.routing;
  scenario_.settings.traffic.load = random_.between(0.6, 1.2);
  // A job that makes a root of its own is the first that planting adds.
  if (plot.cause != Cause::Itself || plot.roots.empty()) place_job(plot);
  for (size_t i = 0; i < plot.roots.size(); ++i) {
    const bool aimed = i == 0 && plot.cause == Cause::Fabric;
    const bool planted = i == 0 && plot.cause == Cause::OwnHost
                             ? plant_own_host()
                             : plant(plot.roots[i], aimed ? job_path() : Path());
    if (!planted) return {};
  }
  scenario_.jobs.front().name = "job of interest";
  for (const Job& job : scenario_.jobs) {
    for (const Guid adapter : adapters_of(job.hosts)) {
      scenario_.settings.traffic.reserved.push_back(adapter);
    }
  }
  return std::move(scenario_);
}

void ScenarioDraft::place_job(const Plot& plot) {
  const size_t largest = std::clamp(free_.size() / 4, size_t{2}, kLargestJob);
  const auto size =
      size_t(random_.log_between(double(std::min(largest, size_t{4})), double(largest) + 1));
  // Often it shares its switches with others.
  const size_t gap = random_.below(plot.cause == Cause::Itself ? 1 : 3);
  std::vector<Host> hosts;
  for (size_t at = random_.below(free_.size()); hosts.size() < size; at += gap) {
    at %= free_.size();
    hosts.push_back(std::move(free_[at]));
    free_.erase(free_.begin() + ptrdiff_t(at));
  }
  const bool self_congesting = plot.cause == Cause::Itself;
  if (self_congesting || random_.chance(0.2)) random_.shuffle(hosts);
  const Period period{scenario_.period.since + seconds(20 + random_.below(60)),
                      scenario_.period.until - seconds(20 + random_.below(60))};
  Job& job = add_job(Pattern(random_.below(3)), std::move(hosts), period);
  if (!self_congesting) job.intensity = random_.between(0.15, 0.8);
}

ScenarioDraft::Path ScenarioDraft::path(const Host& from, const Host& to) {
  Path hops;
  router_.route(network_.socket_of(from.rails.front()), network_.socket_of(to.rails.front()),
                Routing::Static, hops);
  return hops;
}

// Between switches, if a few draws find such a one.
ScenarioDraft::Path ScenarioDraft::job_path() {
  const std::vector<Host>& hosts = scenario_.jobs.front().hosts;
  Path found;
  for (size_t tries = 0; tries < hosts.size() && found.size() <= 2; ++tries) {
    const size_t sender = random_.below(hosts.size());
    found = path(hosts[sender], hosts[(sender + 1) % hosts.size()]);
  }
  return found;
}

// With one rail, so that it makes one root.
Host ScenarioDraft::take(size_t position) {
  Host host = std::move(free_[position]);
  free_.erase(free_.begin() + ptrdiff_t(position));
  host.rails.resize(1);
  return host;
}

std::optional<std::pair<Host, Host>> ScenarioDraft::take_pair_across(Index link) {
  for (size_t tries = 0; tries < kPairSearches && free_.size() >= 2; ++tries) {
    const size_t from = random_.below(free_.size());
    const size_t to = random_.below(free_.size());
    if (std::ranges::count(path(free_[from], free_[to]), link) == 0) continue;
    Host sender = take(from);
    return std::pair(std::move(sender), take(to > from ? to - 1 : to));
  }
  return {};
}

Job& ScenarioDraft::add_job(Pattern pattern, std::vector<Host> hosts, Period period) {
  Job job{.hosts = std::move(hosts),
          .period = period,
          .pattern = pattern,
          .intensity = random_.between(0.55, 0.92),
          .noise = random_.log_between(0.02, 0.15),
          .packet_bytes = unsigned(random_.log_between(1000, 4096))};
  if (random_.chance(0.45)) {
    job.burst = seconds(2 + random_.below(20));
    job.pause = seconds(1 + random_.below(12));
  }
  return scenario_.jobs.emplace_back(std::move(job));
}

PlantedRoot& ScenarioDraft::add_root(RootKind kind, Index link, Period period) {
  scenario_.roots.push_back({.kind = kind,
                             .port = network_.key(link),
                             .far_end = network_.key(network_.sockets[link].peer),
                             .period = period});
  return scenario_.roots.back();
}

Period ScenarioDraft::draw_period() {
  if (random_.chance(0.15)) return scenario_.period;
  const Time since = scenario_.period.since + seconds(90 + random_.below(180));
  return {since, since + seconds(100 + random_.below(200))};
}

bool ScenarioDraft::plant(RootKind kind, const Path& on_the_way) {
  if (free_.size() < 3) return false;
  if (kind == RootKind::DegradedLink) return plant_degraded(on_the_way);
  if (kind <= RootKind::SlowDrain) return plant_at_host(kind, on_the_way);
  return plant_between_switches(kind, on_the_way);
}

bool ScenarioDraft::plant_at_host(RootKind kind, const Path& on_the_way) {
  std::vector<Host> hosts;
  if (on_the_way.size() > 2) {
    const auto pair = take_pair_across(on_the_way[1]);
    if (!pair) return false;
    hosts = {pair->second, pair->first};
  } else {
    hosts = {take_any()};
  }
  const bool incast = kind == RootKind::Incast;
  const auto senders = size_t(incast ? random_.log_between(3, 25) : random_.between(1, 4));
  while (hosts.size() <= senders && !free_.empty()) hosts.push_back(take_any());

  Path shared = path(hosts[1], hosts[0]);
  if (shared.empty()) return false;
  PlantedRoot& root = add_root(kind, shared.back(), draw_period());
  for (size_t i = 2; i < hosts.size(); ++i) {
    const Path other = path(hosts[i], hosts[0]);
    std::erase_if(shared, [&](Index hop) { return std::ranges::count(other, hop) == 0; });
  }
  const auto count = double(hosts.size() - 1);
  if (incast) {
    for (size_t i = 0; i + 1 < shared.size(); ++i)
      root.equivalents.push_back(network_.key(shared[i]));
    add_job(Pattern::Incast, hosts, root.period).intensity =
        std::min(0.95, random_.log_between(1.5, 8) / count);
  } else {
    root.drain = random_.log_between(0.03, 0.4);
    add_job(Pattern::Incast, hosts, scenario_.period).intensity /= count;
  }
  return true;
}

bool ScenarioDraft::plant_between_switches(RootKind kind, const Path& on_the_way) {
  const Path way = on_the_way.empty() ? path(random_.pick(free_), random_.pick(free_)) : on_the_way;
  if (way.size() <= 2) return false;
  // Only on the way up does a switch have a choice.
  const Index link = way[1 + random_.below((way.size() - 1) / 2)];
  router_.set_favoured(link, kind == RootKind::UnevenLink);
  std::vector<Host> senders;
  std::vector<Host> receivers;
  for (size_t wanted = 2 + random_.below(4); senders.size() < wanted;) {
    const auto pair = take_pair_across(link);
    if (!pair) break;
    senders.push_back(pair->first);
    receivers.push_back(pair->second);
  }
  router_.set_favoured(link, false);
  if (senders.size() < 2) return false;
  const Period period = add_root(kind, link, draw_period()).period;
  senders.insert(senders.end(), receivers.begin(), receivers.end());
  add_job(Pattern::Pairs, std::move(senders), period);
  return true;
}

bool ScenarioDraft::plant_degraded(const Path& on_the_way) {
  Path way = on_the_way;
  if (way.empty()) {
    const std::vector hosts{take_any(), take_any()};
    way = path(hosts[0], hosts[1]);
    add_job(Pattern::Pairs, hosts, scenario_.period);
  }
  // A host's own link is no root of stalls in the direction in which the host sends.
  if (way.size() < 2) return false;
  const Index link = way[1 + random_.below(way.size() - 1)];
  const LinkRate rate = network_.sockets[link].rate;
  PlantedRoot& root = add_root(RootKind::DegradedLink, link, draw_period());
  root.equivalents = {root.far_end};
  const double way_it_fails = random_.unit();
  if (way_it_fails < 0.3) {
    const double errors_per_second = random_.log_between(1000, 8000);
    root.bit_error_rate = errors_per_second / (8 * rate.data_bytes_per_second());
    return true;
  }
  root.rate = way_it_fails < 0.7 ? LinkRate{1, rate.speed}
              : way_it_fails < 0.85
                  ? LinkRate{2, rate.speed}
                  : LinkRate{rate.lanes, rate.speed > Speed::FDR ? Speed::QDR : Speed::SDR};
  if (random_.chance(0.5)) root.bit_error_rate = random_.log_between(1e-12, 1e-10);
  return true;
}

bool ScenarioDraft::plant_own_host() {
  const Host& host = random_.pick(scenario_.jobs.front().hosts);
  const Index link = network_.sockets[network_.socket_of(host.rails.front())].peer;
  if (link == kNone) return false;
  add_root(RootKind::SlowDrain, link, draw_period()).drain = random_.log_between(0.03, 0.4);
  return true;
}

}  // namespace perfmgr::sim
