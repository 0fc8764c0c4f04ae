#include "perfmgr/commands/tables/event_rows.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

Tone tone_of(EventKind kind) {
  using enum EventKind;
  switch (kind) {
    case LinkDown:
    case NodeGone:
    case LocalPortDown:
    case DamagedChunk:
      return Tone::Bad;
    case Silent:
    case Saturated:
    case ManagerChanged:
    case RateChanged:
    case HistoryTrimmed:
      return Tone::Warning;
    default:
      return Tone::Plain;
  }
}

}  // namespace

Table events_table() {
  return {.key = "events",
          .columns = {{"time"},
                      {"kind", Unit::None, "event"},
                      {"", Unit::Port, "where"},
                      {"other", Unit::Port},
                      {"detail"}}};
}

std::string detail_of(const Event& event, const PeriodNames& names) {
  const std::string& text = event.detail;
  const size_t start = text.rfind(" 0x") + 1, end = text.rfind(':');
  if (event.kind != EventKind::Recabled || start == 0 || end == text.npos || end < start)
    return text;
  const std::optional<Guid> node = parse_guid(text.substr(start, end - start));
  if (!node) return text;
  return text.substr(0, start) + names.named(PortKey{*node, 0}, event.time)->name +
         text.substr(end);
}

void write_events(const PeriodNames& names, std::span<const Event> events, RowSink& sink) {
  for (const Event& event : events) {
    sink.add(Row{event.time, Cell(to_string(event.kind)).with(tone_of(event.kind)),
                 names.named(event.subject, event.time), names.named(event.other, event.time),
                 detail_of(event, names)});
  }
}

}  // namespace perfmgr::commands
