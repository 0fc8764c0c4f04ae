#include "perfmgr/history/selection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "naming/host_list.h"
#include "perfmgr/history/quick_select.h"
#include "perfmgr/history/stored_names.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::history {
namespace {

// It errs towards yes.
bool may_have_address(std::string_view selector) {
  return std::ranges::any_of(naming::split_list(selector, ",\n"), [](std::string_view item) {
    const std::string text = lower_case(item);
    return text.starts_with("0x") || text.starts_with("lid:") ||
           text.find_first_not_of("0123456789abcdef:[]-, ") == text.npos;
  });
}

Selected resolve(Source& source, naming::Matcher matcher, std::string_view selector,
                 Period period) {
  const PeriodNames names(source, period);
  if (!source.stored_names()->has_map()) {
    auto found = quick_select(source.reader(), selector, period, names.moves());
    if (!found.empty()) return {std::move(found), {}, names};
  }
  naming::DatedMatches dated = naming::match_as_of(
      period, matcher, selector,
      source.reader().nodes(period, {.former_addresses = may_have_address(selector)}), names.all(),
      names.moves());
  return {std::move(dated.matches.found), std::move(dated.matches.missed),
          names.with_picked(std::move(dated.in_part))};
}

void check_port_numbers(storage::Reader& reader, std::span<const naming::Selection> selections,
                        const PeriodNames& names) {
  uint8_t count = 0;
  std::optional<Guid> previous;
  for (const naming::Selection& selection : selections) {
    if (!selection.port) return;
    if (std::exchange(previous, selection.node) == selection.node) continue;  // its lowest will do
    const Topology topology = reader.topology(Period::everything().until, {&selection.node, 1});
    count = topology.nodes().empty() ? 0 : topology.nodes()[0].port_count;
    if (count == 0 || *selection.port <= count) return;
  }
  throw UsageError("{} has no port {}, only {}.", names.text(selections.back().node),
                   *selections.back().port, reports::count_of(count, "port"));
}

void note_moves(Source& source, const Selected& selected) {
  constexpr size_t kMostNamed = 3;
  const PeriodNames& names = selected.names;
  size_t moved = 0;
  for (const Guid node : nodes_of(selected.ports)) {
    const auto found = names.moves().find(node);
    if (found == names.moves().end() || ++moved > kMostNamed) continue;
    const std::vector<naming::Tenure>& tenures = found->second;
    source.note(fmt::format("{} was '{}' until {}, and then '{}'.{}", to_string(node),
                            tenures[0].name.text(), format_local(tenures[0].period.until),
                            tenures[1].name.text(),
                            names.tenure(node) == Periods::everything()
                                ? ""
                                : " Only its time under the name given counts."));
  }
  if (moved > kMostNamed)
    source.note(fmt::format("{} more changed their host's name.", moved - kMostNamed));
}

}  // namespace

Selected select(Source& source, std::span<const std::string> selectors, Period period,
                bool skip_unknown) {
  if (selectors.empty()) {
    PeriodNames names(source, period);
    const size_t moves = std::ranges::count_if(names.moves(), [&](const auto& entry) {
      return entry.second[0].period.until < period.until;
    });
    if (moves > 0) {
      source.note(fmt::format("The host of {} changed in this period. Totals go by the later name.",
                              reports::count_of(moves, "adapter")));
    }
    return {.names = std::move(names)};
  }
  const std::string all = fmt::to_string(fmt::join(selectors, "\n"));
  Selected selected =
      resolve(source, skip_unknown ? naming::match : naming::match_strictly, all, period);
  // With nothing found, this says why and suggests a name.
  if (skip_unknown && selected.ports.empty()) return select(source, selectors, period);
  check_port_numbers(source.reader(), selected.ports, selected.names);
  if (!selected.missed.empty()) {
    source.note(
        fmt::format("Not in the fabric: {:.300}.", naming::compress_host_list(selected.missed)));
  }
  note_moves(source, selected);
  return selected;
}

Selected match(Source& source, std::string_view selector, Period period) {
  Selected selected = resolve(source, naming::match, selector, period);
  note_moves(source, selected);
  return selected;
}

std::vector<Guid> nodes_of(std::span<const naming::Selection> ports) {
  std::vector<Guid> nodes;
  for (const naming::Selection& selection : ports) {
    if (nodes.empty() || nodes.back() != selection.node) nodes.push_back(selection.node);
  }
  return nodes;
}

}  // namespace perfmgr::history
