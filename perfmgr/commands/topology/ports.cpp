#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/history/groups.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

const Place& place_in(const PeriodNames& names, Guid node) {
  static const Place kUnknown;
  const NodeName* name = names.find(node);
  return name ? name->place : kUnknown;
}

Row row_of(const PeriodNames& names, const Node& node, const Port& port) {
  const Place& place = place_in(names, node.guid);
  const auto& far = port.far_end;
  const Tone tone = port.state == PortState::Active ? Tone::Plain
                    : port.up()                     ? Tone::Warning
                                                    : Tone::Bad;
  const auto if_known = [&](Cell cell) { return port.rate.known() ? std::move(cell) : Cell(); };
  return {names.named(PortKey{node.guid, port.number}),
          to_string(node.type),
          names.named(port.far_end),
          if_known(fmt::format("{}x", port.rate.lanes)),
          if_known(to_string(port.rate.speed)),
          Cell(to_string(port.state)).with(tone),
          is_unicast(port.lid) ? Cell(raw(port.lid)) : Cell(),
          node.guid,
          if_known(uint64_t(port.rate.data_bytes_per_second())),
          port.guid,
          node.description,
          text_cell(place.label(port.number)),
          far ? text_cell(place_in(names, far->node).label(far->number)) : Cell(),
          text_cell(place.rack),
          text_cell(place.height),
          host_cell(node.type, names.find(node.guid), node.guid),
          is_unicast(port.lid) ? Cell(unsigned{port.lmc}) : Cell()};
}

Report answer(Input& input) {
  const Period period = input.moment();
  note_if_before_recording(input.source(), period.until - Milliseconds(1));
  const size_t limit = input.limit(0);
  const auto scope = std::make_shared<Scope>(input.scope(period));
  std::vector<size_t> positions = positions_by_name(*scope);
  if (const auto state = input.arguments().get("state")) {
    std::erase_if(positions, [&](size_t i) { return to_string(scope->port(i).state) != *state; });
  }
  const size_t matched = positions.size();
  positions.resize(std::min(matched, limit));
  note_if_cut(input.source(), limit, matched, "port");
  input.source().check_rows(positions.size());
  // People see these columns only where there is something in them.
  const auto shown_if = [&](std::string key, const auto& is_known) {
    const bool known = std::ranges::any_of(positions, [&](size_t i) {
      return is_known(place_in(scope->names(), scope->node(i).guid));
    });
    return known ? Column{std::move(key)} : for_programs(std::move(key));
  };
  const bool has_lmc =
      std::ranges::any_of(positions, [&](size_t i) { return scope->port(i).lmc > 0; });
  Table table{
      .key = "ports",
      .columns = {{"", Unit::Port},
                  {"type"},
                  {"far", Unit::Port, "far end"},
                  {"width"},
                  {"speed"},
                  {"state"},
                  {"lid"},
                  for_people("node guid"),
                  for_programs("link_bytes_per_second"),
                  for_programs("port_guid"),
                  for_programs("description"),
                  shown_if("label", [](const Place& place) { return !place.labels.empty(); }),
                  for_programs("far_label"),
                  shown_if("rack", [](const Place& place) { return !place.rack.empty(); }),
                  shown_if("height", [](const Place& place) { return !place.height.empty(); }),
                  for_programs("host"),
                  has_lmc ? Column{"lmc"} : for_programs("lmc")},
      .when_empty = "No ports."};
  table.stream = [scope, positions = std::move(positions)](RowSink& sink) {
    for (const size_t i : positions)
      sink.add(row_of(scope->names(), scope->node(i), scope->port(i)));
  };
  return {.facts = {{for_programs("at"), period.until - Milliseconds(1)},
                    {for_programs("matched"), matched}},
          .tables = {std::move(table)}};
}

}  // namespace

Command ports_command() {
  return {.spec = {.name = "ports",
                   .summary = "Each port: name, far end, width, speed, state",
                   .positionals = {selector_argument()},
                   .options = {at_option(),
                               since_option("now"),
                               until_option(),
                               type_option(),
                               {.name = "state",
                                .value_name = "STATE",
                                .help = "Only the ports in this state",
                                .choices = {"active", "armed", "init", "down"}},
                               limit_option("0")},
                   .examples = {{"perfmgr-query ports leaf07", "What is cabled to a switch"},
                                {"perfmgr-query ports --state down", "Cables that were up once"}},
                   .details = "Lists every port that has had a cable, as it was at the end of the "
                              "period. One that is down shows its last far end and speed."},
          .answer = answer};
}

}  // namespace perfmgr::commands
