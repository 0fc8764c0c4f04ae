#include "perfmgr/commands/health/incident_tables.h"

#include <fmt/core.h>

#include "base/units.h"
#include "perfmgr/health/wording.h"

namespace perfmgr::commands {
namespace {

using namespace health;
using namespace reports;

Cell named(const Names& names, std::optional<PortKey> port) {
  return port ? Cell(NamedPort{*port, name_of(names, port->node)}) : Cell();
}

std::string_view state_of(const Incident& incident, Time now) {
  if (incident.closed) return incident.resolution;
  return incident.silenced(now) ? "silenced" : "open";
}

Cell headline(const Incident& incident, Time now) {
  std::string text = fmt::format("{}: {} {}", incident.id, to_string(incident.severity()),
                                 to_string(incident.rule()));
  if (incident.closed) {
    text += fmt::format(", {} at {}", incident.resolution, format_local(*incident.closed));
  } else if (incident.silenced(now)) {
    text += ", silenced until " + format_local(*incident.silenced_until);
  }
  if (incident.recovering()) text += ", recovering";
  const Tone loud = incident.severity() == Severity::Critical ? Tone::Bad : Tone::Warning;
  return Cell(text).with(state_of(incident, now) == "open" ? loud : Tone::Faint);
}

}  // namespace

Table incidents_table(std::span<const Incident> incidents, const Names& names, Time now) {
  Table table{.key = "incidents",
              .columns = {{"id"},
                          {"state"},
                          {"severity"},
                          {"scope"},
                          {"rule"},
                          {"", Unit::Port},
                          {"far", Unit::Port},
                          {"since"},
                          {"opened"},
                          {"closed"},
                          {"silenced_until"},
                          {"where"},
                          {"evidence"},
                          {"advice"},
                          {"recovering"}},
              .audience = Audience::Programs};
  for (const Incident& incident : incidents) {
    table.rows.push_back(
        {incident.id, state_of(incident, now), to_string(incident.severity()),
         to_string(incident.scope()), to_string(incident.rule()), named(names, incident.subject),
         named(names, incident.other), incident.since, incident.opened, incident.closed,
         incident.silenced(now) ? incident.silenced_until : std::nullopt, where(incident, names),
         evidence(incident, names), advice(incident, names), incident.recovering()});
  }
  return table;
}

Table findings_table(std::span<const Incident> incidents, const Names& names) {
  Table table{.key = "findings",
              .columns = {{"incident"},
                          {"severity"},
                          {"rule"},
                          {"", Unit::Port},
                          {"since"},
                          {"confirmed"},
                          {"evidence"}},
              .audience = Audience::Programs};
  for (const Incident& incident : incidents) {
    for (const Finding* finding : main_findings(incident)) {
      table.rows.push_back({incident.id, to_string(finding->severity), to_string(finding->rule),
                            named(names, finding->port), finding->since, finding->confirmed,
                            evidence(incident, *finding, names)});
    }
  }
  return table;
}

Table incident_blocks(std::span<const Incident> incidents, const Names& names, Time now) {
  Table table{.key = "descriptions",
              .columns = {{"incident"}, {"where"}, {"since"}, {"evidence"}, {"try"}},
              .audience = Audience::People,
              .as_blocks = true};
  for (const Incident& incident : incidents) {
    table.rows.push_back({headline(incident, now), without_pipes(where(incident, names)),
                          incident.since, without_pipes(evidence(incident, names)),
                          incident.closed ? "" : without_pipes(advice(incident, names))});
  }
  return table;
}

Table silences_table(std::span<const Silence> silences) {
  Table table{.key = "silences",
              .columns = {{"id", Unit::None, "silence"},
                          {"selector", Unit::None, "", Audience::Programs},
                          {"incident", Unit::None, "", Audience::Programs},
                          {"covers", Unit::None, "", Audience::People},
                          {"since"},
                          {"until"},
                          {"comment", Unit::None, "", Audience::Programs},
                          {"why", Unit::None, "comment", Audience::People}},
              .audience = silences.empty() ? Audience::Programs : Audience::All};
  for (const Silence& silence : silences) {
    table.rows.push_back({silence.id, silence.incident ? Cell() : silence.selector,
                          silence.incident,
                          silence.incident ? fmt::format("incident {}", *silence.incident)
                                           : without_pipes(silence.selector),
                          silence.period.since, silence.period.until, silence.comment,
                          without_pipes(silence.comment)});
  }
  return table;
}

std::string without_pipes(std::string text) {
  for (size_t at = text.find('|'); at != text.npos; at = text.find('|', at))
    text.replace(at, 1, "¦");
  return text;
}

}  // namespace perfmgr::commands
