#include "perfmgr/daemon/keys.h"

#include <cstdio>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "naming/selector.h"

namespace perfmgr::daemon {
namespace {

using Value = const config::Section&;
using namespace std::chrono_literals;

const std::string& word(Value value) {
  if (value.text().empty()) value.fail("the value is empty.");
  return value.text();
}

// The items of a list, each of which may be several with commas between them.
std::vector<std::string> words(Value value) {
  std::vector<std::string> found;
  for (Value item : value.items()) {
    for (std::string_view rest = item.text(); !rest.empty();) {
      const size_t comma = std::min(rest.find(','), rest.size());
      found.emplace_back(trim(rest.substr(0, comma)));
      rest.remove_prefix(std::min(comma + 1, rest.size()));
    }
  }
  return found;
}

Milliseconds duration_between(Value value, Milliseconds least, Milliseconds most) {
  if (value.duration(least) > most) value.fail("the most is " + format_duration(most) + ".");
  return value.duration();
}

Milliseconds read_age(Value value) {
  const Milliseconds age = value.as(parse_age);
  if (age < 1s) value.fail("the least is 1s. To keep it for ever, write 100y.");
  return age;
}

Shard read_shard(Value value) {
  constexpr unsigned kMostShards = 1024;
  Shard shard;
  char extra = 0;
  if (std::sscanf(value.text().c_str(), "%4u /%4u %c", &shard.number, &shard.count, &extra) != 2 ||
      shard.number < 1 || shard.number > shard.count || shard.count > kMostShards) {
    value.fail(fmt::format("'{}' is not I/N with I from 1 to N, such as 2/3. The most N is {}.",
                           value.text(), kMostShards));
  }
  return shard;
}

void read_optional_counters(Value value, Settings& settings) {
  sweep::OptionalCounters& groups = settings.sweep.optional;
  groups = {.fec = false};
  for (const std::string& group : words(value)) {
    bool* chosen = group == "fec"                  ? &groups.fec
                   : group == "vl-wait"            ? &groups.vl_wait
                   : group == "congestion-control" ? &groups.congestion_control
                                                   : nullptr;
    if (chosen) {
      *chosen = true;
    } else if (group != "none") {
      value.fail(fmt::format("'{}' is not one of fec, vl-wait, congestion-control, none.", group));
    }
  }
}

void read_registers(Value value, Settings& settings) {
  using Groups = sweep::RegisterGroups;
  constexpr std::pair<std::string_view, bool Groups::*> kNames[] = {
      {"error-rates", &Groups::error_rates},
      {"histogram", &Groups::histogram},
      {"modules", &Groups::modules},
      {"drops", &Groups::drops},
      {"devices", &Groups::devices},
      {"sensors", &Groups::sensors},
      {"labels", &Groups::labels}};
  Groups& groups = settings.sweep.registers = Groups::none();
  for (const std::string& word : words(value)) {
    bool known = word == "none";
    for (const auto& [name, group] : kNames) {
      if (word == name || word == "all") known = groups.*group = true;
    }
    if (!known) {
      value.fail(fmt::format(
          "'{}' is not one of error-rates, histogram, modules, drops, devices, sensors, labels, "
          "all, none.",
          word));
    }
  }
}

void read_exclude(Value value, Settings& settings) {
  for (Value selector : value.items()) {
    selector.as([](const std::string& text) { return naming::match(text, {}, {}); });
    settings.recorder.exclude.push_back(selector.text());
  }
}

void read_labels(Value value, remote_write::Settings& settings) {
  if (value.is_keys()) {
    for (Value label : value.entries()) settings.labels[label.key()] = label.text();
    return;
  }
  for (const std::string& label : words(value)) {
    const size_t equals = label.find('=');
    if (equals == std::string::npos) value.fail(fmt::format("'{}' is not NAME=VALUE.", label));
    const std::string name = label.substr(0, equals), text = label.substr(equals + 1);
    if (settings.labels.emplace(name, text).first->second != text) {
      value.fail(fmt::format("the label '{}' is given twice, with different values.", name));
    }
  }
}

// A file may hold these for a --listen or --remote-write that is not given this time.
template <typename Part>
Part& part(std::optional<Part>& settings) {
  return settings ? *settings : settings.emplace();
}

// clang-format off
constexpr Key kKeys[] = {
  {"db", "FILE", kDefaultDatabase, "The history; created if it does not exist",
   [](Value v, Settings& s) { s.recorder.database = word(v); }},
  {"mode", "MODE", "profile", "Record every counter, or errors alone (profile, health)",
   [](Value v, Settings& s) { s.recorder.run.mode = Mode(v.choice({"profile", "health"})); }},
  {"interval", "DURATION", "10s", "Time from one sweep to the next, 100ms or more",
   [](Value v, Settings& s) { s.recorder.run.interval = duration_between(v, 100ms, 24h); }},
  {"sweeps", "N", "", "Exit after N sweeps, with everything committed",
   [](Value v, Settings& s) { s.sweeps = v.integer(1, UINT32_MAX); }},
  {"node-name-map", "FILE", "", "The switch map; by default that of ibnetdiscover or OpenSM",
   [](Value v, Settings& s) { s.recorder.node_name_map = word(v); }},
  // It is read after the health settings, which it becomes a part of.
  {"plan", "FILE", "", "A cabling plan to raise incidents for: CSV, or an ibnetdiscover dump",
   [](Value v, Settings&) { for (Value file : v.items()) word(file); }, true},
  {"verbose", "", "", "Log a line for each sweep",
   [](Value v, Settings& s) { s.verbose = v.boolean(); }},

  {"ca", "NAME", "", "The local device; by default the first with an active InfiniBand port",
   [](Value v, Settings& s) { s.access.polling.device = word(v); }},
  {"ca-port", "N", "", "The local port",
   [](Value v, Settings& s) { s.access.polling.number = int(v.integer(1, 254)); }},
  {"discovery-ca", "NAME", "", "Another local device for discovery, such as an SMI device",
   [](Value v, Settings& s) { s.access.discovering.device = word(v); }},
  {"discovery-ca-port", "N", "", "Its port",
   [](Value v, Settings& s) { s.access.discovering.number = int(v.integer(1, 254)); }},
  {"sl", "N", "", "Service level of counter queries; by default each path's own",
   [](Value v, Settings& s) { s.sweep.sl = v.integer(0, 15); }},
  {"p-key", "KEY", "0xffff", "Partition of counter queries",
   [](Value v, Settings& s) { s.access.p_key = v.integer(1, UINT16_MAX); }},
  {"m-key", "KEY", "0", "M_Key for discovery; other users can see a flag, so prefer the file",
   [](Value v, Settings& s) { s.sweep.m_key = v.integer(0, UINT64_MAX); }},
  {"vs-key", "KEY", "0", "Key of the vendor class, for registers; likewise prefer the file",
   [](Value v, Settings& s) { s.sweep.vs_key = v.integer(0, UINT64_MAX); }},

  {"max-outstanding", "N", "256", "Queries in flight",
   [](Value v, Settings& s) { s.sweep.max_outstanding = v.integer(1, sweep::kLargestWindow); }},
  {"max-per-device", "N", "4", "Counter queries in flight to one switch or adapter",
   [](Value v, Settings& s) { s.sweep.max_per_device = v.integer(1, 64); }},
  {"max-smps", "N", "4", "Discovery queries in flight",
   [](Value v, Settings& s) { s.sweep.max_smps = v.integer(1, 64); }},
  {"max-mads-per-second", "N", "0", "Cap on queries outside full scans; 0 is none",
   [](Value v, Settings& s) { s.sweep.max_mads_per_second = v.integer(0, 10'000'000); }},
  {"spread", "", "", "Spread each sweep over its interval",
   [](Value v, Settings& s) { s.sweep.spread = v.boolean(); }},
  {"timeout", "DURATION", "200ms", "Wait for an answer; it doubles on retries",
   [](Value v, Settings& s) { s.sweep.timeout = duration_between(v, 1ms, 1min); }},
  {"retries", "N", "2", "Tries after the first",
   [](Value v, Settings& s) { s.sweep.retries = v.integer(0, 10); }},
  {"rescan-interval", "DURATION", "5m", "Time between full scans; 0 for only on SIGHUP",
   [](Value v, Settings& s) { s.rescan_interval = v.duration(); }},
  {"skip-adapters", "", "", "Read switches alone",
   [](Value v, Settings& s) { s.recorder.adapters = !v.boolean(); }},
  {"exclude", "SELECTOR", "", "Nodes or ports not to read", read_exclude, true},
  {"shard", "I/N", "1/1", "Read the I-th of N even shares of the fabric",
   [](Value v, Settings& s) { s.recorder.run.shard = read_shard(v); }},
  {"optional-counters", "GROUPS", "fec", "Any of fec, vl-wait and congestion-control, or none",
   read_optional_counters, true},
  {"registers", "GROUPS", "all", "What to read of NVIDIA's cables and devices, or none",
   read_registers, true},
  {"optional-interval", "DURATION", "5m", "Time between readings of those, and of error rates",
   [](Value v, Settings& s) { s.sweep.optional.interval = v.duration(100ms); }},
  {"skip-routes", "", "", "Do not read the switches' forwarding tables",
   [](Value v, Settings& s) { s.sweep.routes = !v.boolean(); }},

  {"keep-samples", "DURATION", "7d", "How long every sample is kept",
   [](Value v, Settings& s) { s.recorder.retention.samples = read_age(v); }},
  {"keep-5m-rollups", "DURATION", "30d", "How long five-minute rollups are kept",
   [](Value v, Settings& s) { s.recorder.retention.minutes = read_age(v); }},
  {"keep-1h-rollups", "DURATION", "2y", "How long hourly rollups are kept",
   [](Value v, Settings& s) { s.recorder.retention.hours = read_age(v); }},
  {"keep-events", "DURATION", "2y", "How long events, incidents and past topologies are kept",
   [](Value v, Settings& s) { s.recorder.retention.events = read_age(v); }},
  {"max-size", "SIZE", "0", "Cap on the file, at which the oldest samples go; 0 is none",
   [](Value v, Settings& s) { s.recorder.retention.max_bytes = v.as(parse_size); }},
  {"min-free", "SIZE", "500MB", "With less free disk than this, the file stops growing",
   [](Value v, Settings& s) { s.recorder.retention.min_free_bytes = v.as(parse_size); }},
  {"confirm-deletion", "KEY=VALUE", "", "Let that setting delete much of the history at once",
   [](Value v, Settings& s) {
     for (Value item : v.items()) s.recorder.confirmed_deletions.push_back(item.text());
   }, true},

  {"listen", "HOST:PORT", "", "Serve the page, the API and /metrics; a bare port is on loopback",
   [](Value v, Settings& s) { part(s.http).address = v.as(http::parse_address); }},
  {"token-file", "FILE", "", "The token that clients must send; needed beyond loopback",
   [](Value v, Settings& s) { part(s.http).token_file = word(v); }},
  {"allowed-hosts", "NAMES", "", "More host names that clients may use",
   [](Value v, Settings& s) { part(s.http).allowed_hosts = words(v); }, true},
  {"job-owners", "", "", "Serve the owners and names of Slurm's jobs",
   [](Value v, Settings& s) { part(s.http).job_owners = v.boolean(); }},
  {"query-timeout", "DURATION", "30s", "The longest that an API query may take",
   [](Value v, Settings& s) { part(s.http).limits.query_timeout = v.duration(1ms); }},

  {"remote-write", "URL", "", "Send samples to a Prometheus remote-write receiver",
   [](Value v, Settings& s) { part(s.remote_write).endpoint.url = word(v); }},
  {"remote-write-token-file", "FILE", "", "Its bearer token",
   [](Value v, Settings& s) { part(s.remote_write).endpoint.token_file = word(v); }},
  {"remote-write-basic-auth-file", "FILE", "", "Its USER:PASSWORD",
   [](Value v, Settings& s) { part(s.remote_write).endpoint.basic_auth_file = word(v); }},
  {"remote-write-ca-file", "FILE", "", "The authority that signed its certificate",
   [](Value v, Settings& s) { part(s.remote_write).endpoint.ca_file = word(v); }},
  {"remote-write-tenant", "NAME", "", "Its X-Scope-OrgID",
   [](Value v, Settings& s) { part(s.remote_write).tenant = word(v); }},
  {"remote-write-labels", "NAME=VALUE", "", "Labels for every series",
   [](Value v, Settings& s) { read_labels(v, part(s.remote_write)); }, true},
  {"remote-write-collect", "GROUPS", "", "Send only these families",
   [](Value v, Settings& s) { part(s.remote_write).collect = metrics::parse_selection(words(v)); },
   true},

  {"simulate", "FABRIC", "", "Record fattree:RADIX:PODS or an ibnetdiscover dump, with no hardware",
   [](Value v, Settings& s) { s.access.simulate = word(v); }},
  {"backfill", "DURATION", "", "With --simulate, first record this much past history",
   [](Value v, Settings& s) {
     if (s.access.simulate.empty()) v.fail("only a simulated fabric has a past. Add --simulate.");
     s.access.backfill = duration_between(v, {}, 24h * 3650);
   }},
};
// clang-format on

}  // namespace

std::span<const Key> keys() { return kKeys; }

}  // namespace perfmgr::daemon
