#pragma once

#include <functional>
#include <unordered_map>

#include "fabric/names.h"
#include "perfmgr/health/subject.h"

namespace perfmgr::health {

// The open incidents, and their life: opened, announced, escalated, closed.
class OpenIncidents {
 public:
  struct Changes {
    std::vector<Incident> incidents;
    std::vector<Notice> notices;
  };

  OpenIncidents(std::vector<Incident> open, std::vector<Silence> silences, int64_t next_id);

  const std::unordered_map<PortKey, Incident>& open() const { return open_; }
  int64_t next_id() const { return next_id_; }
  // The subject's finding of that rule at that port, or null.
  const Finding* find(PortKey key, Rule rule, std::optional<PortKey> port = {}) const;

  // Adds the finding to the subject's incident, which it may open, or brings it up to date.
  void confirm(const Subject& subject, Finding finding);
  // Lets `change` edit the subject's findings of that rule.
  void amend(PortKey key, Rule rule, const std::function<void(Finding&)>& change);

  // Expires the findings that `has_expired` picks, and closes incidents left with none. Returns
  // each that was the last of its rule at its port.
  std::vector<std::pair<PortKey, Finding>> expire(
      Time now, const std::function<bool(const Incident&, const Finding&)>& has_expired);
  // Sets each finding's `recovering`.
  void mark_recovering(const std::function<bool(const Incident&, const Finding&)>& is_recovering);
  // Closes the subject's incident, which must be open.
  void close(PortKey key, Time now, std::string_view resolution);
  // When the subject's last incident cleared, if that was since this object was made.
  std::optional<Time> last_cleared(PortKey key) const;

  // Moves the times of the evidence by a step of the clock, so that its ages stay true. The time of
  // opening stays, since alerts are known by it.
  void follow_clock(Milliseconds step);

  void add_silence(const Silence& silence);
  std::optional<Time> silenced_until(const Incident& incident, Time now) const;
  // Makes the silences on a device cover the one that has taken its place.
  void extend_silences(const Names& names);
  // Marks the incidents that are silenced now. Alerts for the others wait for the next sweep, and
  // one that came and went within its silence is closed.
  void mark_silenced(Time now);
  // Applies the silences, and gives notice of what is new or worse.
  void announce(Time now);

  // Every incident that opened, closed or gained or lost a finding, and up to `most_refreshed`
  // in which only the evidence or the time of confirmation changed.
  Changes take_changes(size_t most_refreshed);

 private:
  void archive(Incident incident, Time now, std::string_view resolution);

  std::unordered_map<PortKey, Incident> open_;
  std::vector<std::pair<Silence, Targets>> silences_;
  std::unordered_map<PortKey, Time> cleared_;
  int64_t next_id_;
  ChangedKeys altered_;
  ChangedKeys refreshed_;
  Changes changes_;
};

}  // namespace perfmgr::health
