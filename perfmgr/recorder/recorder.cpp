#include "perfmgr/recorder/recorder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "discovery/merge.h"
#include "fabric/properties.h"
#include "naming/namer.h"
#include "naming/selector.h"
#include "perfmgr/recorder/manager_events.h"
#include "storage/retention_review.h"
#include "storage/series/property_table.h"
#include "storage/tables/event_table.h"
#include "storage/tables/manager_table.h"
#include "storage/tables/names_table.h"

namespace perfmgr::recorder {
namespace {

void log_events(const SweepRecord& record) {
  constexpr size_t kMostLines = 10;
  size_t lines = 0;
  for (const Event& event : record.events) {
    // A fabric can have these by the thousand, and needs nothing done about them.
    if (event.kind == EventKind::Saturated || event.kind == EventKind::Cleared ||
        event.kind == EventKind::Started || ++lines > kMostLines) {
      continue;
    }
    const auto& subject = event.subject;
    const std::string who = !subject          ? ""
                            : subject->number ? " " + name_of(*record.names, *subject)
                                              : " " + name_of(*record.names, subject->node);
    log::info("{}{}{}{}", to_string(event.kind), who, event.detail.empty() ? "" : ": ",
              event.detail);
  }
  if (lines > kMostLines) log::info("{} more events: see perfmgr-query events", lines - kMostLines);
}

Settings with_retention_reviewed(Settings settings) {
  const auto review = storage::review_retention(settings.database, settings.retention,
                                                settings.confirmed_deletions);
  for (const std::string& sentence : review.held_back) log::warning("{}", sentence);
  settings.retention = review.in_force;
  return settings;
}

std::optional<SlowReading> last_reading(const storage::Store& store, PortKey port,
                                        uint16_t source) {
  std::optional<SlowReading> last = store.last_reading(port, source);
  if (last && last->instant == Instant())
    last->time = store.clock_history().by_present_clock(last->time);
  return last;
}

}  // namespace

void commit_sweep(storage::Store& store, health::Monitor& monitor, const SweepRecord& record) {
  try {
    store.commit(record,
                 [&](storage::Database& database) { monitor.judge_and_save(database, record); });
  } catch (const Error& error) {
    monitor.commit_failed(record, error.what());
    throw;
  }
  monitor.committed();
}

Recorder::Recorder(Settings settings)
    : settings_(with_retention_reviewed(std::move(settings))),
      store_(settings_.database, settings_.run, settings_.retention),
      monitor_(store_, settings_.run, settings_.health),
      differ_(store_.ledger(), std::bind_front(last_reading, std::cref(store_)), *store_.topology(),
              settings_.run.shard,
              [this](Time then) { return store_.clock_history().by_present_clock(then); }),
      names_(store_.names()) {
  if (auto latest = storage::latest_managers(store_.database())) {
    managers_ = std::move(latest->managers);
  }
  for (const auto& span : storage::read_properties(store_.database(), Property::PortLabel, {})) {
    if (const auto* label = std::get_if<std::string>(&span.value)) labels_[span.subject] = *label;
  }
  update_scope();
}

void Recorder::reconfigure(Settings settings) {
  places_changed_ |= settings.racks != settings_.racks;
  racks_checked_ &= settings.racks == settings_.racks;
  exclude_checked_ &= settings.exclude == settings_.exclude;
  settings_ = with_retention_reviewed(std::move(settings));
  update_scope();
  monitor_.reconfigure(settings_.run, settings_.health);
  try {
    store_.reconfigure(settings_.run, settings_.retention);
  } catch (const Error& error) {
    report_failure(error.what());
  }
}

std::unique_ptr<sweep::Sweeper> Recorder::start(const Topology& scan, sweep::Settings sweep) {
  sweep.mode = settings_.run.mode;
  sweep.interval = settings_.run.interval;
  auto merged = discovery::merge(*store_.topology(), scan);
  auto known = merged ? std::make_shared<const Topology>(std::move(*merged)) : store_.topology();
  // Otherwise the first sweep need not wait for names.
  if (!settings_.exclude.empty()) update_names(known, wall_time());
  return std::make_unique<sweep::Sweeper>(sweep, known, scan, store_.ledger(), scope_);
}

void Recorder::update_names(const std::shared_ptr<const Topology>& topology, Time now) {
  if (!map_.refresh(settings_.node_name_map) && topology == named_ && !places_changed_) return;
  const std::shared_ptr<const Topology> earlier = named_ ? named_ : store_.topology();
  naming::Naming naming = naming::assign_names(*topology, *names_, map_.map(), now, earlier.get());
  const auto unmatched = naming::assign_places(*topology, labels_, settings_.racks, naming.names);
  if (!std::exchange(racks_checked_, true) && !unmatched.empty()) {
    log::warning("racks: '{}' matches nothing in the fabric{}", printable(unmatched[0]),
                 unmatched.size() > 1 ? fmt::format(", nor do {} more", unmatched.size() - 1) : "");
  }
  named_ = topology;
  places_changed_ = false;
  if (naming.names != *names_) names_ = std::make_shared<const Names>(std::move(naming.names));
  events_.insert(events_.end(), naming.events.begin(), naming.events.end());
  if (!settings_.exclude.empty()) update_scope();
}

void Recorder::take_labels(std::span<const SlowReading> readings) {
  for (const SlowReading& reading : readings) {
    for (const PropertyValue& each : reading.properties) {
      if (each.property != Property::PortLabel) continue;
      const auto* label = std::get_if<std::string>(&each.value);
      const std::string text = label ? *label : "";
      places_changed_ |= std::exchange(labels_[reading.subject], text) != text;
    }
  }
}

void Recorder::update_scope() {
  const auto scope = std::make_shared<sweep::PortFilter>();
  scope_ = scope;
  scope->shard = settings_.run.shard;
  scope->adapters = settings_.adapters;
  if (settings_.exclude.empty() || !named_) return;
  scope->judged = named_;
  const std::vector<NodeListing> nodes = list_nodes(*named_);
  for (const std::string& selector : settings_.exclude) {
    const naming::Matches matches = naming::match(selector, nodes, *names_);
    if (matches.found.empty() && !exclude_checked_) {
      log::warning("exclude: '{}' matches nothing in the fabric", selector);
    }
    for (const auto& [node, port] : matches.found) scope->excluded.insert({node, port.value_or(0)});
  }
  exclude_checked_ = true;
}

SweepRecord Recorder::make_record(const sweep::Result& result) {
  const Time now = result.stats.started;
  SweepRecord record{result.stats, result.topology, names_};
  record.stats.sweeps_dropped = result.number - last_committed_ - 1;
  record.silent = result.silent;
  record.managers = result.managers;
  record.smps_ignored = result.smps_ignored;
  // A run from cron starts every few minutes, which is no news.
  if (last_committed_ == 0 && !settings_.run.one_shot) {
    record.events.push_back(
        {now,
         EventKind::Started,
         {},
         {},
         fmt::format("perfmgrd {} in {} mode, every {}", version(), to_string(settings_.run.mode),
                     format_duration(settings_.run.interval))});
  }
  if (failing_) {
    record.events.push_back({now,
                             EventKind::RecordingResumed,
                             {},
                             {},
                             fmt::format("after {} sweeps that could not be stored: {}",
                                         record.stats.sweeps_dropped, problem_)});
  }
  if (result.topology != store_.topology()) {
    const auto changes = discovery::changes(*store_.topology(), *result.topology, now);
    record.events.insert(record.events.end(), changes.begin(), changes.end());
  }
  if (managers_ && result.managers) {
    const auto changes = manager_changes(*managers_, *result.managers, now);
    record.events.insert(record.events.end(), changes.begin(), changes.end());
  }
  record.events.insert(record.events.end(), events_.begin(), events_.end());
  differ_.difference(result, settings_.run, record);
  return record;
}

void Recorder::follow_clock(const sweep::Result& result) {
  const Milliseconds step = store_.follow_clock(*result.boot, result.stats);
  if (step.count() == 0) return;
  monitor_.follow_clock(step);
  if (last_committed_ > 0 || failing_) return;  // the sweep has reported it
  events_.push_back(
      {result.stats.started,
       EventKind::ClockStepped,
       {},
       {},
       fmt::format(
           "the system clock went {} {} between runs", step.count() > 0 ? "ahead" : "back",
           format_duration(std::chrono::round<std::chrono::seconds>(std::chrono::abs(step))))});
}

std::optional<SweepStats> Recorder::record(const sweep::Result& result) {
  if (result.boot) follow_clock(result);
  monitor_.follow_routes(result.routes);
  monitor_.set_ignoring_smps(result.ignoring_smps);
  take_labels(result.details);
  update_names(result.topology, result.stats.started);
  sweep::append_bounded(events_, result.events);
  const SweepRecord record = make_record(result);
  try {
    commit_sweep(store_, monitor_, record);
  } catch (const Error& error) {
    failing_ = true;
    report_failure(error.what());
    return {};
  }
  differ_.committed(result);
  last_committed_ = result.number;
  events_.clear();
  if (record.managers) managers_ = record.managers;
  stored_details_ = record.details;
  routes_.take(result.routes);
  if (std::exchange(failing_, false)) problem_.clear();
  log_events(record);
  return record.stats;
}

bool Recorder::maintain() {
  try {
    const bool more = store_.maintain();
    if (last_committed_ > 0) storage::write_switch_map_path(store_.database(), map_.path());
    return routes_.work() || more;
  } catch (const Error& error) {
    if (!failing_) report_failure(error.what());
    return false;
  }
}

void Recorder::close(Time now) {
  try {
    while (routes_.work()) continue;
    if (!settings_.run.one_shot && last_committed_ > 0) {
      storage::write_event(store_.database(),
                           {now, EventKind::Stopped, {}, {}, "perfmgrd was told to stop"});
    }
    store_.close();
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

void Recorder::report_failure(std::string_view problem) {
  if (problem == problem_) return;
  problem_ = problem;
  log::error("Cannot write the history; sweeps go on and no count is lost: {}", problem);
}

}  // namespace perfmgr::recorder
