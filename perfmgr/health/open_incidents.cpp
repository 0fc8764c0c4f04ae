#include "perfmgr/health/open_incidents.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "naming/unique_names.h"

namespace perfmgr::health {
namespace {

auto rank(const Finding& finding) {
  return std::tuple(finding.severity != Severity::Critical, finding.rule, finding.port);
}

// Puts the finding in its place by rank, instead of any that has the same.
void insert_by_rank(std::vector<Finding>& findings, Finding finding) {
  const auto place = std::ranges::lower_bound(findings, rank(finding), {}, rank);
  if (place != findings.end() && rank(*place) == rank(finding)) {
    *place = std::move(finding);
  } else {
    findings.insert(place, std::move(finding));
  }
}

// A finding that only goes on holding is stored once a minute.
bool worth_storing(const Finding& before, const Finding& after) {
  using std::chrono::floor, std::chrono::minutes;
  return before.evidence != after.evidence || before.related != after.related ||
         floor<minutes>(before.confirmed) != floor<minutes>(after.confirmed);
}

}  // namespace

OpenIncidents::OpenIncidents(std::vector<Incident> open, std::vector<Silence> silences,
                             int64_t next_id)
    : next_id_(next_id) {
  for (Incident& incident : open) {
    const PortKey key = Subject::of(incident).key;
    open_.emplace(key, std::move(incident));
  }
  for (const Silence& silence : silences) add_silence(silence);
}

void OpenIncidents::add_silence(const Silence& silence) {
  silences_.emplace_back(silence, Targets(silence.targets));
}

void OpenIncidents::follow_clock(Milliseconds step) {
  for (auto& [key, incident] : open_) {
    incident.since += step;
    for (auto* findings : {&incident.findings, &incident.lapsed}) {
      for (Finding& finding : *findings) {
        finding.since += step;
        finding.confirmed += step;
      }
    }
    altered_.add(key);
  }
}

const Finding* OpenIncidents::find(PortKey key, Rule rule, std::optional<PortKey> port) const {
  const auto found = open_.find(key);
  if (found == open_.end()) return nullptr;
  for (const Finding& finding : found->second.findings) {
    if (finding.rule == rule && finding.port == port) return &finding;
  }
  return nullptr;
}

void OpenIncidents::confirm(const Subject& subject, Finding finding) {
  const auto [entry, added] = open_.try_emplace(subject.key);
  Incident& incident = entry->second;
  if (added) {
    incident = {.id = next_id_++, .since = finding.since, .opened = finding.confirmed};
    const SubjectKind scope = subject_kind_of(finding.rule);
    if (scope == SubjectKind::Cable || scope == SubjectKind::Switch) incident.subject = subject.key;
  }
  if (subject.other) incident.other = subject.other;
  const auto known = std::ranges::find(incident.findings, rank(finding), rank);
  if (known == incident.findings.end()) {
    incident.since = std::min(incident.since, finding.since);
    altered_.add(subject.key);
  } else {
    finding.since = known->since;
    if (subject_kind_of(finding.rule) == SubjectKind::Cable) finding.related = known->related;
    finding.recovering = known->recovering;  // so that mark_recovering() sees the change
    if (worth_storing(*known, finding)) refreshed_.add(subject.key);
  }
  insert_by_rank(incident.findings, std::move(finding));
}

void OpenIncidents::amend(PortKey key, Rule rule, const std::function<void(Finding&)>& change) {
  const auto found = open_.find(key);
  if (found == open_.end()) return;
  for (Finding& finding : found->second.findings) {
    if (finding.rule != rule) continue;
    const Finding before = finding;
    change(finding);
    if (finding != before) refreshed_.add(key);
  }
}

std::vector<std::pair<PortKey, Finding>> OpenIncidents::expire(
    Time now, const std::function<bool(const Incident&, const Finding&)>& has_expired) {
  std::vector<std::pair<PortKey, Finding>> expired;
  for (auto entry = open_.begin(); entry != open_.end();) {
    const PortKey key = entry->first;
    Incident& incident = entry->second;
    std::vector<Finding> gone;
    for (const Finding& finding : incident.findings) {
      if (has_expired(incident, finding)) gone.push_back(finding);
    }
    for (const Finding& finding : gone) {
      std::erase(incident.findings, finding);
      insert_by_rank(incident.lapsed, finding);
      if (!find(key, finding.rule, finding.port)) expired.emplace_back(key, finding);
      altered_.add(key);
    }
    if (incident.findings.empty()) {
      cleared_[key] = now;
      archive(std::move(incident), now, "cleared");
      entry = open_.erase(entry);
    } else {
      ++entry;
    }
  }
  return expired;
}

void OpenIncidents::mark_recovering(
    const std::function<bool(const Incident&, const Finding&)>& is_recovering) {
  for (auto& [key, incident] : open_) {
    for (Finding& finding : incident.findings) {
      const bool recovering = is_recovering(incident, finding);
      if (std::exchange(finding.recovering, recovering) != recovering) altered_.add(key);
    }
  }
}

void OpenIncidents::close(PortKey key, Time now, std::string_view resolution) {
  archive(std::move(open_.extract(key).mapped()), now, resolution);
}

std::optional<Time> OpenIncidents::last_cleared(PortKey key) const {
  const auto found = cleared_.find(key);
  return found == cleared_.end() ? std::nullopt : std::optional(found->second);
}

void OpenIncidents::archive(Incident incident, Time now, std::string_view resolution) {
  for (Finding& finding : incident.findings) insert_by_rank(incident.lapsed, std::move(finding));
  incident.findings = std::exchange(incident.lapsed, {});
  for (Finding& finding : incident.findings) finding.recovering = false;
  incident.opened = std::min(incident.opened, now);
  incident.since = std::min(incident.since, now);
  incident.closed = now;
  incident.resolution = resolution;
  incident.silenced_until.reset();
  if (incident.announced) {
    changes_.notices.push_back({incident.id, Change::Resolved, *incident.announced, now});
  }
  changes_.incidents.push_back(std::move(incident));
}

std::optional<Time> OpenIncidents::silenced_until(const Incident& incident, Time now) const {
  std::optional<Time> until;
  for (const auto& [silence, targets] : silences_) {
    if (!silence.period.contains(now)) continue;
    if (silence.incident == incident.id || targets.covers(Subject::of(incident))) {
      until = std::max(until.value_or(now), silence.period.until);
    }
  }
  return until;
}

void OpenIncidents::extend_silences(const Names& names) {
  for (auto& [silence, targets] : silences_) {
    for (const PortKey target : silence.targets) {
      targets.add({naming::successor_of(names, target.node), target.number});
    }
  }
}

void OpenIncidents::mark_silenced(Time now) {
  std::vector<PortKey> over;
  for (auto& [key, incident] : open_) {
    const std::optional<Time> until = silenced_until(incident, now);
    if (!until && !incident.silenced(now)) continue;
    incident.silenced_until = until.value_or(now);
    altered_.add(key);
    if (!until && !incident.announced && incident.recovering()) over.push_back(key);
  }
  for (const PortKey key : over) close(key, now, "cleared");
}

void OpenIncidents::announce(Time now) {
  for (auto& [key, incident] : open_) {
    const std::optional<Time> until = silenced_until(incident, now);
    if (std::exchange(incident.silenced_until, until) != until) altered_.add(key);
    if (until || incident.announced >= incident.severity()) continue;
    const Change change = incident.announced ? Change::Escalated : Change::Opened;
    changes_.notices.push_back({incident.id, change, incident.severity(), now});
    incident.announced = incident.severity();
    altered_.add(key);
  }
}

OpenIncidents::Changes OpenIncidents::take_changes(size_t most_refreshed) {
  for (const PortKey key : refreshed_.take(most_refreshed)) altered_.add(key);
  for (const PortKey key : altered_.take(SIZE_MAX)) {
    if (const auto found = open_.find(key); found != open_.end()) {
      changes_.incidents.push_back(found->second);
    }
  }
  std::ranges::stable_sort(changes_.notices, {}, &Notice::incident);
  return std::exchange(changes_, {});
}

}  // namespace perfmgr::health
