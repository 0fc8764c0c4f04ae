#include "discovery/port_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "discovery/text_cursor.h"

namespace perfmgr::discovery {
namespace {

// SW 142 32 0x0008f10500108c9e
struct End {
  NodeType type{};
  Lid lid{};
  uint8_t number = 0;
  Guid guid{};
  std::string description;
};

// END 4x QDR - END ( 'leaf' - 'node001 HCA-1' ), or END 4x SDR 'leaf' for a port with no link.
struct Row {
  End near;
  std::optional<End> far;
  LinkRate rate;
  size_t line = 0;
};

std::optional<End> take_end(TextCursor& cursor) {
  const std::string_view word = cursor.word();
  if (word != "SW" && word != "CA" && word != "RT") return {};
  const auto lid = cursor.number(), number = cursor.number();
  if (!lid) return {};
  const auto guid = parse_guid(cursor.word());
  if (!number || !guid) throw Error("expected a LID, a port and a GUID after '{}'.", word);
  if (*number > UINT8_MAX) throw Error("ports are numbered from 1 to 255.");
  const NodeType type = word == "SW"   ? NodeType::Switch
                        : word == "CA" ? NodeType::Adapter
                                       : NodeType::Router;
  return End{type, to_lid(lid), uint8_t(*number), *guid};
}

std::optional<Row> read_row(std::string_view text) {
  const size_t open = text.find('\''), close = text.rfind('\'');
  TextCursor cursor(text.substr(0, open));
  const auto near = take_end(cursor);
  if (!near) return {};
  Row row{*near};
  const std::string width(cursor.word());
  row.rate = parse_link_rate(width + std::string(cursor.word())).value_or(LinkRate{});
  const bool linked = cursor.skip_past("- ");
  if (linked) row.far = take_end(cursor);
  const std::string_view names = open < close ? text.substr(open + 1, close - open - 1) : "";
  constexpr std::string_view kBetween = "' - '";
  const size_t between = linked ? names.find(kBetween) : names.size();
  if (open == close || between == names.npos || (linked && !row.far)) {
    throw Error("the line is cut short. Paste it whole.");
  }
  row.near.description = names.substr(0, between);
  if (linked) row.far->description = names.substr(between + kBetween.size());
  return row;
}

// Works out which ports are of one node.
class NodeFinder {
 public:
  // DR path slid 0; dlid 0; 0,1 -> new Switch {000b8cffff004939} portnum 0 ...
  void read_progress(TextCursor cursor) {
    if (!cursor.take("DR path") || !cursor.skip_past("{")) return;
    if (const auto guid = cursor.number(16)) shown_.insert(Guid{*guid});
  }

  void add(const End& end) {
    if (end.number == 1) first_ports_[end.guid] = end.description;
  }

  // Older adapters number their ports' GUIDs on from the node's.
  Guid node_of(const End& end) const {
    if (end.type == NodeType::Switch || shown_.contains(end.guid)) return end.guid;
    const Guid node{raw(end.guid) - end.number}, first{raw(node) + 1};
    if (shown_.contains(node)) return node;
    const auto sibling = first_ports_.find(first);
    return sibling != first_ports_.end() && sibling->second == end.description ? first : end.guid;
  }

 private:
  std::unordered_set<Guid> shown_;
  std::unordered_map<Guid, std::string> first_ports_;  // their descriptions
};

std::string id_of(Guid node) { return fmt::format("N-{:016x}", raw(node)); }

}  // namespace

void for_each_port_record(std::string_view text, size_t& line,
                          const std::function<void(DumpRecord)>& visit) {
  std::vector<Row> rows;
  NodeFinder finder;
  for (line = 1; !text.empty(); ++line) {
    const std::string content = take_pasted_line(text);
    finder.read_progress(TextCursor(content));
    auto row = read_row(content);
    if (!row || row->near.number == 0) continue;
    if (row->far && row->far->number == 0) throw Error("ports are numbered from 1 to 255.");
    row->line = line;
    finder.add(row->near);
    if (row->far) finder.add(*row->far);
    rows.push_back(std::move(*row));
  }

  std::map<Guid, std::pair<NodeRecord, std::vector<const Row*>>> nodes;
  const auto add_node = [&](const End& end) -> std::vector<const Row*>& {
    const Guid guid = finder.node_of(end);
    const NodeRecord record{end.type, end.number, id_of(guid), end.description,
                            end.type == NodeType::Switch ? end.lid : Lid{}};
    auto& entry = nodes.try_emplace(guid, record, std::vector<const Row*>()).first->second;
    entry.first.port_count = std::max(entry.first.port_count, end.number);
    return entry.second;
  };
  for (const Row& row : rows) {
    add_node(row.near).push_back(&row);
    // The lines of switches are often all that is kept. A switch without any is a sign of a cut.
    if (row.far && row.far->type != NodeType::Switch) add_node(*row.far);
  }
  for (const auto& entry : nodes) {
    visit(entry.second.first);
    for (const Row* row : entry.second.second) {
      if (!row->far) continue;
      line = row->line;
      const End &near = row->near, &far = *row->far;
      visit(LinkRecord{{near.number, near.guid, near.lid},
                       {far.number, far.guid, far.lid},
                       id_of(finder.node_of(far)),
                       row->rate});
    }
  }
}

}  // namespace perfmgr::discovery
