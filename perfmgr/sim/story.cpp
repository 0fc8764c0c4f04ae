#include "perfmgr/sim/story.h"

#include <algorithm>

#include "perfmgr/sim/router.h"

namespace perfmgr::sim {
namespace {

constexpr size_t kLargestJob = 64;
constexpr double kBitErrorRate = 3e-11;

// Times that are easy to type.
Time part_way(Period period, double share) {
  using namespace std::chrono;
  const Time time = period.since + duration_cast<Milliseconds>(period.length() * share);
  if (period.length() >= minutes(30)) return floor<minutes>(time);
  return floor<seconds>(time);
}

// The hosts that have names and, of those, the most usual speed.
void keep_peers(std::vector<Host>& hosts, const Topology& topology) {
  std::erase_if(hosts, [](const Host& host) { return host.name.starts_with("0x"); });
  if (hosts.empty()) return;
  const auto speed = [&](const Host& host) {
    return topology.port(host.rails.front())->rate.speed;
  };
  std::vector<Speed> speeds;
  for (const Host& host : hosts) speeds.push_back(speed(host));
  std::ranges::sort(speeds);
  std::erase_if(hosts, [&](const Host& host) { return speed(host) != speeds[speeds.size() / 2]; });
}

// A link on the ring's way; between switches if it can be, where it is harder to find.
Index choose_cable(const Network& network, const std::vector<Host>& hosts) {
  Router router(network);
  Index cable = kNone;
  for (size_t i = 0; i + 1 < hosts.size(); ++i) {
    std::vector<Index> path;
    if (!router.route(network.socket_of(hosts[i].rails.front()),
                      network.socket_of(hosts[i + 1].rails.front()), Routing::Static, path)) {
      continue;
    }
    if (path.size() > 2) return path[1];
    cable = path.back();
  }
  return cable;
}

}  // namespace

std::optional<Story> make_story(const Topology& topology, Period period) {
  std::vector<Host> hosts = find_hosts(topology);
  keep_peers(hosts, topology);
  if (hosts.size() < 2) return {};
  const auto size = ptrdiff_t(std::clamp(hosts.size() / 8, size_t{2}, kLargestJob));
  const auto first = hosts.begin() + std::min(size, std::ssize(hosts) - size);
  hosts = std::vector(first, first + size);

  const Network network(topology, Hardware::Typical, 0);
  const Index cable = choose_cable(network, hosts);
  if (cable == kNone) return {};
  return Story{.hosts = std::move(hosts),
               .good_run = {part_way(period, 0.10), part_way(period, 0.25)},
               .slow_run = {part_way(period, 0.55), part_way(period, 0.85)},
               .cable_declines = part_way(period, 0.10),
               .cable_fails = part_way(period, 0.45),
               .cable = network.key(cable),
               .cable_far_end = network.key(network.sockets[cable].peer)};
}

Settings demo_settings(const std::optional<Story>& story, Milliseconds interval) {
  Settings settings{.wear = Wear::usual(), .audit = false};
  // Finer steps would cost time and not show in the samples.
  settings.traffic.step = std::max(settings.traffic.step, interval / 5);
  if (story) settings.traffic.reserved = adapters_of(story->hosts);
  return settings;
}

void play(const Story& story, Fabric& fabric) {
  // Bursts of 2.4 times what one lane of the cable carries make the whole run twice as long.
  const double lane = LinkRate{1, fabric.rate(story.cable).speed}.data_bytes_per_second();
  const double line = fabric.rate(story.hosts.front().rails.front()).data_bytes_per_second();
  Job job{.hosts = story.hosts,
          .intensity = std::min(2.35 * lane / line, 0.9),
          .burst = Milliseconds(15'000),
          .pause = Milliseconds(6'000),
          .packet_bytes = 4096};
  job.name = "good run";
  job.period = story.good_run;
  fabric.start(job);
  job.name = "slow run";
  job.period = story.slow_run;
  fabric.start(job);
  // It is at its worst some readings before it fails.
  const Time worst = story.cable_declines + (story.cable_fails - story.cable_declines) * 2 / 3;
  fabric.fail_slowly(story.cable_far_end,
                     {.period = {story.cable_declines, worst}, .symbol_rate = 0});
  fabric.at(story.cable_fails, [&fabric, cable = story.cable, far_end = story.cable_far_end] {
    fabric.retrain(far_end, {1, fabric.rate(cable).speed});
    fabric.set_bit_error_rate(far_end, kBitErrorRate);
  });
}

}  // namespace perfmgr::sim
