#include "perfmgr/health/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {
namespace {

constexpr size_t kRelatedShown = 4;

std::string subject_name(const Names& names, PortKey key) {
  return key.number == 0 ? name_of(names, key.node) : name_of(names, key);
}

std::string listed(std::span<const PortKey> places, const Names& names) {
  const size_t shown = std::min(places.size(), kRelatedShown);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    text += (i == 0                   ? ""
             : i + 1 == places.size() ? " and "
                                      : ", ") +
            subject_name(names, places[i]);
  }
  return shown < places.size() ? fmt::format("{} and {} more", text, places.size() - shown) : text;
}

// Commands in advice get pasted into a shell, and a host's root chooses its name.
std::string selector_for(const Incident& incident, const Names& names) {
  const std::string name = subject_name(names, *incident.subject);
  const auto has_only = [&](const std::string& more) {
    const std::string allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-.:/" + more;
    return name.front() != '-' && lower_case(name).find_first_not_of(allowed) == name.npos;
  };
  if (has_only("")) return name;
  if (has_only("[], ")) return "'" + name + "'";
  return subject_name({}, *incident.subject);
}

}  // namespace

std::vector<Guid> nodes_in(const Incident& incident) {
  std::vector<Guid> nodes;
  if (incident.subject) nodes.push_back(incident.subject->node);
  if (incident.other) nodes.push_back(incident.other->node);
  for (const Finding& finding : incident.findings) {
    if (finding.port) nodes.push_back(finding.port->node);
    for (const PortKey port : finding.related) nodes.push_back(port.node);
  }
  return nodes;
}

std::string where(const Incident& incident, const Names& names) {
  if (!incident.subject) return fmt::format("the {}", to_string(incident.scope()));
  const std::string subject = subject_name(names, *incident.subject);
  if (incident.scope() == SubjectKind::Switch) return "switch " + subject;
  return incident.other ? subject + " <-> " + name_of(names, *incident.other) : subject;
}

std::vector<const Finding*> main_findings(const Incident& incident) {
  std::vector<const Finding*> found;
  for (const Finding& finding : incident.findings) {
    const auto same = [&](auto* x) { return x->rule == finding.rule && x->port == finding.port; };
    if (std::ranges::none_of(found, same)) found.push_back(&finding);
  }
  return found;
}

std::string evidence(const Incident& incident, const Finding& finding, const Names& names) {
  const bool of_switch = incident.scope() == SubjectKind::Switch;
  std::string text = finding.evidence + ".";
  if (const auto speaker = of_switch ? incident.subject : finding.port) {
    text = subject_name(names, *speaker) + " " + text;
  } else if (!finding.recovering && text[0] >= 'a' && text[0] <= 'z') {
    text[0] = char(text[0] - 'a' + 'A');
  }
  if (finding.recovering) return "No longer so: " + text;
  if (finding.related.empty()) return text;
  const std::string others = listed(finding.related, names);
  if (!incident.subject) return fmt::format("{} Among them: {}.", text, others);
  return of_switch
             ? fmt::format("{} Lost with it: {}.", text, others)
             : fmt::format("{} The remote physical errors at {} only echo this.", text, others);
}

std::string evidence(const Incident& incident, const Names& names) {
  std::string text;
  bool echo_told = false;
  for (const Finding* main : main_findings(incident)) {
    Finding finding = *main;
    if (echo_told) finding.related.clear();
    echo_told |= !finding.related.empty();
    text += (text.empty() ? "" : " ") + evidence(incident, finding, names);
  }
  return text;
}

std::string advice(const Incident& incident, const Names& names) {
  if (incident.recovering()) return "Nothing: if all stays well, it closes within a minute.";
  if (incident.findings.front().evidence.starts_with(kBackInInit)) {
    return "Leave the cable as it is. Start a subnet manager, or if one runs, look in its log.";
  }
  const std::string_view pattern = rule_info(incident.rule()).advice;
  if (!incident.subject) return std::string(pattern);
  const PortKey near = incident.findings.front().port.value_or(*incident.subject);
  const std::optional<PortKey> far = near == incident.subject ? incident.other : incident.subject;
  return fmt::format(fmt::runtime(pattern), name_with_place(names, near),
                     far ? name_with_place(names, *far) : "its far end",
                     selector_for(incident, names));
}

}  // namespace perfmgr::health
