#include <algorithm>

#include "base/text.h"
#include "fabric/host.h"
#include "naming/host_list.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

// The best first.
enum class Fit : uint8_t { Exact, Host, NameStart, InName, InGuid, InDescription, None };

struct Found {
  Fit fit;
  bool derived;  // the name was made from those of its neighbours, which are meant more often
  const NodeListing* node;
  std::string name;
};

Fit fit_of(const std::string& text, std::optional<Guid> guid, const NodeListing& node,
           const std::string& name, const std::string& host) {
  std::vector<Guid> guids{node.guid};
  for (const PortAddress& address : node.addresses) guids.push_back(address.guid);
  const std::string lower_name = lower_case(name);
  if (lower_name == text || (guid && std::ranges::count(guids, *guid))) return Fit::Exact;
  if (lower_case(host) == text) return Fit::Host;
  if (lower_name.starts_with(text)) return Fit::NameStart;
  const auto holds = [&](const std::string& whole) { return whole.find(text) != whole.npos; };
  if (holds(lower_name)) return Fit::InName;
  constexpr size_t kFewestDigits = 4;  // fewer are in nearly every GUID
  if (text.size() >= kFewestDigits &&
      std::ranges::any_of(guids, [&](Guid one) { return holds(to_string(one)); })) {
    return Fit::InGuid;
  }
  return holds(lower_case(printable(node.description))) ? Fit::InDescription : Fit::None;
}

Report answer(Input& input) {
  const std::string text = lower_case(trim(input.arguments().get_or("text", "")));
  const std::optional<Guid> guid = parse_guid(text);
  const Time now = input.environment().now;
  const std::vector<NodeListing> nodes =
      input.source().reader().nodes({now, Period::everything().until});
  const PeriodNames names(input.source());
  std::vector<Found> found;
  for (const NodeListing& node : nodes) {
    std::string name = name_of(names.all(), node.guid);
    const Fit fit = fit_of(text, guid, node, name, host_of(names.all(), node.guid));
    if (fit == Fit::None) continue;
    const NodeName* known = names.find(node.guid);
    const bool derived = known && known->source() == NameSource::Cabling;
    found.push_back({fit, derived, &node, std::move(name)});
  }
  const size_t matched = found.size(), shown = std::min(matched, input.limit(20));
  std::ranges::partial_sort(found, found.begin() + std::ptrdiff_t(shown),
                            [](const Found& a, const Found& b) {
                              if (a.fit != b.fit) return a.fit < b.fit;
                              if (a.derived != b.derived) return b.derived;
                              return a.name == b.name ? a.node->present > b.node->present
                                                      : naming::natural_less(a.name, b.name);
                            });
  if (shown < matched) {
    input.source().note(
        fmt::format("These are the best {} of {}.", shown, count_of(matched, "node")));
  }
  Table table{.key = "nodes",
              .columns = {{"name"}, {"node_guid"}, {"type"}, {"present"}, {"description"}},
              .when_empty = "No name, GUID or description holds that."};
  for (const Found& one : std::span(found).first(shown)) {
    table.rows.push_back({one.name, one.node->guid, to_string(one.node->type), one.node->present,
                          one.node->description});
  }
  return {.facts = {{for_programs("matched"), matched}}, .tables = {std::move(table)}};
}

}  // namespace

Command search_command() {
  const Option text{.name = "text",
                    .value_name = "TEXT",
                    .help = "Part of a name, a node or port GUID, or a description, in any case",
                    .required = true};
  return {.spec = {.name = "search",
                   .summary = "Nodes by part of a name, GUID or description",
                   .positionals = {text},
                   .options = {limit_option("20")},
                   .examples = {{"perfmgr-query search 3a7f10", "Whose GUID is on this label?"}}},
          .answer = answer};
}

}  // namespace perfmgr::commands
