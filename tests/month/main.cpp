// Records weeks of a troubled fabric as the daemon would, on a virtual clock, and holds the history
// against the simulator's truth. Prints a line of JSON for each day, and one for the verdict.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "base/log.h"
#include "base/units.h"
#include "perfmgr/cli/command_line.h"
#include "perfmgr/recorder/stepped_run.h"
#include "perfmgr/sim/topologies.h"
#include "tests/month/truth.h"

namespace perfmgr::test {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kInterval = 1min;
// In each day: one that every tier can tell apart, one that hours cannot, and one for samples
// alone.
constexpr std::array<Milliseconds, 3> kMoments{3h, 9h + 35min, 17h + 43min};

// Links flap and a cable goes bad anywhere. What loses counts befalls only the last host.
void plan_day(Time midnight, const Topology& topology, sim::Fabric& fabric, std::mt19937& random) {
  std::vector<PortKey> adapters;
  for (const Node& node : topology.nodes()) {
    if (!node.is_switch() && node.guid != topology.origin.node) adapters.push_back({node.guid, 1});
  }
  const auto any = [&] { return adapters[random() % adapters.size()]; };
  const PortKey unlucky = adapters.back(), bad = any();
  for (const auto hour : {1h, 7h, 13h, 20h}) {
    fabric.at(midnight + hour, [&fabric, port = any()] { fabric.flap(port, 3, 90s, 5min); });
  }
  fabric.at(midnight + 4h, [&fabric, bad] { fabric.set_bit_error_rate(bad, 1e-11); });
  fabric.at(midnight + 6h, [&fabric, bad] { fabric.set_bit_error_rate(bad, 0); });
  fabric.at(midnight + 11h, [&fabric, unlucky] { fabric.reboot(unlucky.node, {3min}); });
  fabric.at(midnight + 15h + 30s, [&fabric, unlucky] { fabric.clear(unlucky); });
}

uint64_t resident_bytes() {
  uint64_t all_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

void print_day(int day, storage::Database& database) {
  const std::string path = database.path();
  const auto rows = [&](const std::string& table) {
    return *database.integer("SELECT count(*) FROM " + table);
  };
  fmt::print(
      R"({{"day": {}, "memory": {}, "descriptors": {}, "log": {}, "file": {}, "free_pages": {}, )"
      R"("sweeps": {}, "events": {}, "links": {}, "incidents": {}}})"
      "\n",
      day, resident_bytes(),
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}),
      storage::file_size(path + "-wal"), storage::file_size(path),
      *database.integer("PRAGMA freelist_count"), rows("sweeps"), rows("events"), rows("links"),
      rows("incidents"));
  std::fflush(stdout);
}

void print_verdict(Truth::Verdict verdict) {
  fmt::print(R"({{"from_samples": {}, "from_minutes": {}, "from_hours": {}, "exact": {}, )"
             R"("lower_bounds": {}, "wrong": {}}})"
             "\n",
             verdict.periods[0ms], verdict.periods[5min], verdict.periods[1h], verdict.exact,
             verdict.lower_bounds, verdict.wrong);
}

recorder::Settings settings_from(const Arguments& arguments) {
  recorder::Settings settings{.database = *arguments.get("db"),
                              .run = {.interval = kInterval, .simulated = true}};
  storage::Retention& retention = settings.retention;
  retention.max_bytes = parse_size(arguments.get_or("max-size", "0"));
  if (const auto keep = arguments.get("keep")) {
    retention.hours = retention.events = parse_duration(*keep);
    retention.minutes = retention.hours / 2;
  }
  return settings;
}

int record(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  log::set_level(log::Level::Error);
  const recorder::Settings settings = settings_from(arguments);
  const Topology topology = sim::load_topology(*arguments.get("topology"));
  const int days = std::stoi(*arguments.get("days"));
  const Time start = std::chrono::floor<std::chrono::days>(wall_time()) - days * 24h;
  VirtualClock clock(start);
  sim::Fabric fabric(topology, clock, {.traffic = {.step = kInterval / 2}});
  fabric.set_faults({.loss = 0.002});
  std::mt19937 random(1);
  Truth truth(topology, days * kMoments.size());
  std::optional<recorder::SteppedRun> run;
  for (int day = 0; day < days; ++day) {
    // Crashes come early, so that they cannot hide a leak.
    if (day < 4) run.emplace(fabric, fabric, clock, settings);
    const Time midnight = start + day * 24h;
    plan_day(midnight, topology, fabric, random);
    for (const Milliseconds moment : kMoments) {
      run->record_until(midnight + moment);
      truth.note(midnight + moment, fabric);
      run->rescan();
    }
    run->record_until(midnight + 24h);
    print_day(day + 1, run->store().database());
  }
  run->close();
  storage::Reader reader(settings.database);
  print_verdict(truth.judge(reader));
  return 0;
}

}  // namespace
}  // namespace perfmgr::test

int main(int argc, char** argv) {
  const perfmgr::ProgramSpec program{
      .name = "record_month",
      .summary = "Records weeks of a simulated fabric, and checks the history against the truth",
      .options = {
          {.name = "topology",
           .value_name = "SOURCE",
           .help = "fattree:RADIX:PODS or an ibnetdiscover file",
           .required = true},
          {.name = "days", .value_name = "N", .help = "Up to last midnight", .required = true},
          {.name = "db", .value_name = "FILE", .help = "To create", .required = true},
          {.name = "max-size", .value_name = "SIZE", .help = "As for perfmgrd"},
          {.name = "keep", .value_name = "DURATION", .help = "Hours and events; minutes half"}}};
  return perfmgr::run_program(program, argc, argv, perfmgr::test::record);
}
