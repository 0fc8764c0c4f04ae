#include "perfmgr/health/judge.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/health/counting.h"
#include "perfmgr/health/error_rules.h"
#include "perfmgr/health/flapping.h"
#include "perfmgr/health/replacement.h"
#include "perfmgr/health/switch_rules.h"

namespace perfmgr::health {
namespace {

// What was counted earlier than this before a silence ends is put down to the maintenance.
constexpr Milliseconds kStillGoingOn = std::chrono::minutes(5);

// The samples with anything to judge. On a healthy fabric this loop is nearly all the work.
std::vector<const Sample*> eventful_samples(const SweepRecord& record) {
  std::vector<const Sample*> found;
  for (const Sample& sample : record.samples) {
    uint64_t any = ((sample.cleared | sample.saturated) & kErrorCounters).bits();
    for (size_t i = index(Counter::SymbolErrors); i <= index(Counter::Qp1Dropped); ++i) {
      any |= sample.deltas.values[i];
    }
    if (any != 0) found.push_back(&sample);
  }
  return found;
}

void judge_monitor(Hearing& hearing, const Surroundings& surroundings) {
  const SweepStats& stats = hearing.record.stats;
  const auto observe = [&](Rule rule, std::string evidence) {
    hearing.observe(Subject::of(rule), rule, std::move(evidence));
  };
  if (stats.local_port_down) {
    observe(Rule::LocalPortDown, "the local port is down, so the fabric is not being watched");
  }
  if (stats.sweeps_dropped > 0) {
    observe(Rule::SweepsLate, "sweeps are being left out, because the disk cannot keep up");
  } else if (stats.late && !surroundings.first_sweep) {
    observe(Rule::SweepsLate,
            fmt::format("sweeps overrun the interval of {}; the latest took {}",
                        format_duration(surroundings.run.interval), format_duration(stats.took)));
  }
  // Once raised, it takes a tenth more to clear, since purging frees a little at a time.
  const bool raised = hearing.cases.open().contains(Subject::of(Rule::DiskNearlyFull).key);
  const uint64_t wanted = hearing.rules.settings().warn_free;
  if (surroundings.free_bytes < wanted + (raised ? wanted / 10 : 0)) {
    observe(Rule::DiskNearlyFull,
            fmt::format("the database's disk has {} left",
                        format_quantity(double(surroundings.free_bytes), "B")));
  }
  if (!surroundings.failing_routes.empty()) {
    observe(Rule::NotificationsFailing, surroundings.failing_routes);
  }
}

// An accepted absence lasts until the switch is back.
void forget_returned_switches(Notebook& notes) {
  for (const auto& [key, memory] : notes.all()) {
    if (key.number == 0 && memory.accepted_absence && !memory.state) {
      notes.edit(key).accepted_absence = false;
    }
  }
}

}  // namespace

Judge::Judge(Settings settings, Casebook cases, Notebook notes, const Ledger& ledger)
    : rules_(std::move(settings)),
      cases_(std::move(cases)),
      notes_(std::move(notes)),
      stuck_(ledger) {}

void Judge::reconfigure(Settings settings) {
  rules_ = Rulebook(std::move(settings));
  names_.reset();
}

Hearing Judge::hearing_for(const SweepRecord& record, const Surroundings& surroundings) {
  return {.record = record,
          .topology = *record.topology,
          .ledger = surroundings.ledger_before,
          .now = record.stats.started + record.stats.took,
          .shard = surroundings.run.shard,
          .from_cron = surroundings.first_sweep && surroundings.run.one_shot,
          .rules = rules_,
          .notes = notes_,
          .cases = cases_};
}

std::vector<std::string> Judge::follow_fabric(Hearing& hearing, const Topology& before) {
  const SweepRecord& record = hearing.record;
  if (record.topology == topology_ && record.names == names_) return {};
  survey_ = survey_links(before, *record.topology, *record.names, notes_);
  gone_ = gone_switches(*record.topology, *record.names);
  close_replaced(hearing, gone_);
  cases_.extend_silences(*record.names);
  std::vector<std::string> unmatched = rules_.resolve(*record.topology, *record.names);
  if (names_) unmatched.clear();
  topology_ = record.topology;
  names_ = record.names;
  return unmatched;
}

// Each step relies on what those before it noted.
void Judge::judge_fabric(Hearing& hearing) {
  const std::vector<const Sample*> eventful = eventful_samples(hearing.record);
  judge_switches(hearing, gone_);
  judge_drops(hearing, eventful);
  judge_links(hearing, survey_);
  judge_errors(hearing, eventful);
  stuck_.judge(hearing, eventful);
}

bool Judge::lapses(const Hearing& hearing, const Incident& incident, const Finding& finding) const {
  const Subject subject = Subject::of(incident);
  const SubjectKind scope = scope_of(finding.rule);
  if (!rules_.allows(finding, subject)) return true;
  if (finding.confirmed == hearing.now) return false;
  // What cannot be seen is not known to be better.
  if (finding.rule == Rule::RecordingFailing && refused_) return false;
  if (hearing.record.stats.local_port_down && scope != SubjectKind::Monitor) return false;
  if (scope == SubjectKind::Cable && hearing.at_gone_switch(subject)) return false;
  if (counts(finding.rule) && hearing.at_lost_switch(subject)) return false;

  const Milliseconds age = abs(hearing.now - finding.confirmed);
  const bool leaves_silence = incident.silenced_until && !incident.announced &&
                              !cases_.silenced_until(incident, hearing.now);
  if (counts(finding.rule)) return age >= (leaves_silence ? kStillGoingOn : finding.quiet);
  const bool recovering = finding.quiet <= hearing.recovery_time();
  return age >= finding.quiet || leaves_silence || (recovering && hearing.from_cron);
}

Remarks Judge::judge(const SweepRecord& record, const Surroundings& surroundings) {
  Hearing hearing = hearing_for(record, surroundings);
  std::vector<std::string> unmatched = follow_fabric(hearing, *surroundings.topology_before);
  judge_monitor(hearing, surroundings);
  if (!record.stats.local_port_down) judge_fabric(hearing);

  const auto retired = cases_.retire(hearing.now, [&](const auto& incident, const auto& finding) {
    return lapses(hearing, incident, finding);
  });
  for (const auto& [key, finding] : retired) notes_.forget(key, finding);
  cases_.announce(hearing.now);
  notes_.end_sweep(hearing.now, record.stats.local_port_down);
  forget_returned_switches(notes_);
  refused_ = false;
  return {std::move(hearing.events), std::move(unmatched)};
}

void Judge::judge_refusal(const SweepRecord& record, const Surroundings& surroundings,
                          std::string_view problem) {
  Hearing hearing = hearing_for(record, surroundings);
  hearing.observe(Subject::of(Rule::RecordingFailing), Rule::RecordingFailing,
                  fmt::format("sweeps cannot be stored ({})", printable(problem)),
                  surroundings.run.one_shot ? std::optional(Milliseconds()) : std::nullopt);
  cases_.announce(hearing.now);
  refused_ = true;
}

}  // namespace perfmgr::health
