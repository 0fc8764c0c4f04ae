#include <algorithm>
#include <map>

#include "base/text.h"
#include "fabric/host.h"
#include "fabric/properties.h"
#include "naming/host_list.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr size_t kShown = 20;

// The best first.
enum class Fit : uint8_t { Exact, Host, NameStart, InName, InGuid, InSerial, InDescription, None };

// Fewer are in nearly every GUID and serial number.
constexpr size_t kFewestDigits = 4;

struct Found {
  Fit fit;
  bool derived;  // the name was made from those of its neighbours, which are meant more often
  const NodeListing* node;
  std::string name;
};

Fit fit_of(const std::string& text, std::optional<Guid> guid, const NodeListing& node,
           const std::string& name, const std::string& host, bool in_serial) {
  std::vector<Guid> guids{node.guid};
  for (const PortAddress& address : node.addresses) guids.push_back(address.guid);
  const std::string lower_name = lower_case(name);
  if (lower_name == text || (guid && std::ranges::count(guids, *guid))) return Fit::Exact;
  if (lower_case(host) == text) return Fit::Host;
  if (lower_name.starts_with(text)) return Fit::NameStart;
  const auto holds = [&](const std::string& whole) { return whole.find(text) != whole.npos; };
  if (holds(lower_name)) return Fit::InName;
  if (text.size() >= kFewestDigits &&
      std::ranges::any_of(guids, [&](Guid one) { return holds(to_string(one)); })) {
    return Fit::InGuid;
  }
  if (in_serial) return Fit::InSerial;
  return holds(lower_case(printable(node.description))) ? Fit::InDescription : Fit::None;
}

// The values that hold the text, whether present or former.
std::vector<storage::PropertySpan> serials_with(Input& input, Property property,
                                                const std::string& text) {
  if (text.size() < kFewestDigits) return {};
  auto spans = input.source().reader().properties(property, {.period = Period::everything()});
  std::erase_if(spans, [&](const storage::PropertySpan& span) {
    const auto* serial = std::get_if<std::string>(&span.value);
    return !serial || lower_case(*serial).find(text) == serial->npos;
  });
  return spans;
}

// Each cable once: at a port where it is, or else at the last where it was.
Table cables_with(Input& input, const std::string& text, const PeriodNames& names, Report& report) {
  const auto left = [](const storage::PropertySpan& span) {
    return span.until.value_or(Time::max());
  };
  std::map<std::string, storage::PropertySpan> cables;
  for (const storage::PropertySpan& span : serials_with(input, Property::ModuleSerial, text)) {
    auto& kept = cables.try_emplace(std::get<std::string>(span.value), span).first->second;
    if (left(span) > left(kept)) kept = span;
  }
  report.add_fact(for_programs("matched_cables"), cables.size());
  Table table{.key = "cables",
              .columns = {{"serial"}, {"", Unit::Port}, {"removed"}},
              .title = "Cables",
              .audience = cables.empty() ? Audience::Programs : Audience::All};
  const size_t limit = input.limit(kShown);
  for (const auto& [serial, span] : cables) {
    if (table.rows.size() < limit)
      table.rows.push_back({serial, names.named(span.subject), span.until});
  }
  note_if_cut(input.source(), limit, cables.size(), "cable");
  return table;
}

Report answer(Input& input) {
  const std::string text = lower_case(trim(input.arguments().get_or("text", "")));
  const std::optional<Guid> guid = parse_guid(text);
  const Time now = input.environment().now;
  const std::vector<NodeListing> nodes =
      input.source().reader().nodes({now, Period::everything().until});
  const PeriodNames names(input.source());
  std::map<Guid, std::string> serials;
  for (const storage::PropertySpan& span : serials_with(input, Property::SerialNumber, text))
    serials[span.subject.node] = std::get<std::string>(span.value);
  std::vector<Found> found;
  for (const NodeListing& node : nodes) {
    std::string name = name_of(names.all(), node.guid);
    const Fit fit = fit_of(text, guid, node, name, host_of(names.all(), node.guid),
                           serials.contains(node.guid));
    if (fit == Fit::None) continue;
    const NodeName* known = names.find(node.guid);
    const bool derived = known && known->source() == NameSource::Cabling;
    found.push_back({fit, derived, &node, std::move(name)});
  }
  const size_t matched = found.size(), shown = std::min(matched, input.limit(kShown));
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
  Table table{
      .key = "nodes",
      .columns =
          {{"name"}, {"node_guid"}, {"type"}, {"present"}, {"description"}, for_programs("host")},
      .when_empty = "No node's name, GUID, serial number or description holds that."};
  for (const Found& one : std::span(found).first(shown)) {
    table.rows.push_back({one.name, one.node->guid, to_string(one.node->type), one.node->present,
                          one.node->description,
                          host_cell(one.node->type, names.find(one.node->guid), one.node->guid)});
  }
  Report report{.facts = {{for_programs("matched"), matched}}, .tables = {std::move(table)}};
  report.tables.push_back(cables_with(input, text, names, report));
  return report;
}

}  // namespace

Command search_command() {
  const Option text{.name = "text",
                    .value_name = "TEXT",
                    .help = "Part of a name, GUID, serial number or description, in any case",
                    .required = true};
  return {.spec = {.name = "search",
                   .summary = "Nodes and cables by part of a name, GUID or serial number",
                   .positionals = {text},
                   .options = {limit_option(std::to_string(kShown))},
                   .examples = {{"perfmgr-query search 3a7f10", "Whose GUID is on this label?"}}},
          .answer = answer};
}

}  // namespace perfmgr::commands
