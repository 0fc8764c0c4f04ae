#include "discovery/dump_records.h"

#include "base/error.h"
#include "base/text.h"
#include "discovery/text_cursor.h"

namespace perfmgr::discovery {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kLongestLine = 4096;

struct ParsedLine {
  DumpRecord record;
  bool whole = true;        // false if it ends early, so that the next line may hold the rest
  std::string_view damage;  // what is wrong if nothing completes it; empty if it can stand
};

ParsedLine damaged(std::string_view damage) { return {{}, false, damage}; }

constexpr std::string_view kCutShort = "the line is cut short. Paste it whole";

bool is_port_number(uint64_t number) { return number >= 1 && number <= UINT8_MAX; }

std::optional<Guid> take_port_guid(TextCursor& cursor) {
  const auto number = cursor.number_between("(", ")", 16);
  return number ? std::optional(Guid{*number}) : std::nullopt;
}

std::optional<ParsedLine> read_setting(TextCursor cursor) {
  for (const std::string_view key :
       {"vendid", "devid", "sysimgguid", "switchguid", "caguid", "hcaguids", "rtguid"}) {
    if (!cursor.take(key)) continue;
    if (!cursor.take("=")) return {};
    const auto value = cursor.number();
    const auto port_guid = take_port_guid(cursor);
    if (!value || !(cursor.rest().empty() || cursor.take("#"))) {
      return damaged("expected a number such as 0x2c9 after the '='");
    }
    return ParsedLine{SettingRecord{std::string(key), *value, port_guid}};
  }
  return {};
}

std::optional<ParsedLine> read_origin(TextCursor cursor) {
  if (!cursor.take("#")) return {};
  const auto node = cursor.number_between("Initiated from node", "", 16);
  const auto port = cursor.number_between("port", "", 16);
  if (!node) return {};
  return ParsedLine{OriginRecord{Guid{*node}, Guid{port.value_or(0)}}, port.has_value()};
}

// A description may hold anything, quotes included, but nothing after it holds a quote.
std::optional<std::string_view> take_description(TextCursor& cursor) {
  const std::string_view rest = cursor.rest();
  if (rest.starts_with('"')) {
    const size_t close = rest.rfind('"');
    if (close == 0) return {};
    cursor = TextCursor(rest.substr(close + 1));
    return rest.substr(1, close - 1);
  }
  size_t end = rest.starts_with("lid ") ? 0 : rest.size();  // old dumps have no quotes
  for (const std::string_view next : {" enhanced port ", " base port ", " lid "}) {
    end = std::min(end, rest.find(next));
  }
  cursor = TextCursor(rest.substr(end));
  return trim(rest.substr(0, end));
}

std::optional<NodeType> take_node_type(TextCursor& cursor) {
  if (cursor.take("Switch")) return NodeType::Switch;
  if (cursor.take("Ca") || cursor.take("Hca")) return NodeType::Adapter;
  if (cursor.take("Rt")) return NodeType::Router;
  return {};
}

std::optional<ParsedLine> read_node(TextCursor cursor) {
  const auto type = take_node_type(cursor);
  const auto ports = cursor.number();
  if (!type || !ports || !cursor.rest().starts_with('"')) return {};
  const auto id = cursor.quoted();
  if (!id) return damaged(kCutShort);
  if (!is_port_number(*ports)) return damaged("a node has between 1 and 255 ports");
  NodeRecord node{*type, uint8_t(*ports), std::string(*id), std::string(*id)};
  if (!cursor.take("#") || cursor.rest().empty()) return ParsedLine{node, false};
  const auto description = take_description(cursor);
  if (!description) return damaged(kCutShort);
  node.description = *description;
  if (cursor.skip_past("lid")) node.lid = to_lid(cursor.number());
  const auto lmc = cursor.number_between("lmc", "");
  node.lmc = to_lmc(lmc);
  return ParsedLine{node, *type != NodeType::Switch || lmc};
}

// The rest of one end, after its number: "[ext 3]" from grouping, a label, and the port's GUID.
LinkRecord::End take_end(TextCursor& cursor, uint64_t number) {
  LinkRecord::End end{uint8_t(number)};
  cursor.number_between("[ext", "]");
  end.guid = take_port_guid(cursor);
  const size_t close = cursor.rest().find(')');
  if (!end.guid && cursor.rest().starts_with('(') && close < cursor.rest().find('"')) {
    end.label = cursor.rest().substr(1, close - 1);
    cursor.skip_past(")");
  }
  // Of two numbers in parentheses, the first is a label.
  if (const auto guid = take_port_guid(cursor)) end.guid = guid;
  return end;
}

std::optional<ParsedLine> read_link(TextCursor cursor) {
  const auto number = cursor.number_between("[", "]");
  if (!number) return {};
  LinkRecord link{.near = take_end(cursor, *number)};
  const auto far_id = cursor.quoted();
  if (!far_id) {
    const bool is_prose = !cursor.rest().empty() && cursor.rest().find_first_of("\"(") != 0;
    return is_prose ? std::nullopt : std::optional(damaged(kCutShort));
  }
  link.far_id = *far_id;
  const uint64_t far_number = cursor.number_between("[", "]").value_or(1);
  if (cursor.rest().starts_with('[') && !cursor.rest().starts_with("[ext")) {
    return damaged(kCutShort);
  }
  link.far = take_end(cursor, far_number);
  if (!is_port_number(*number) || !is_port_number(far_number)) {
    return damaged("ports are numbered from 1 to 255");
  }
  if (!cursor.skip_past("#")) return ParsedLine{link, false};
  if (TextCursor own = cursor; own.take("lid")) {
    const Lid lid = to_lid(own.number());
    if (const auto lmc = own.number_between("lmc", "")) {
      link.near.lid = lid;
      link.near.lmc = to_lmc(lmc);
      cursor = own;
    }
  }
  if (!take_description(cursor)) return damaged(kCutShort);
  link.far.lid = to_lid(cursor.number_between("lid", ""));
  const std::string_view rate = cursor.word();
  link.rate = parse_link_rate(rate).value_or(LinkRate{});
  return ParsedLine{link, rate.find_first_of("x?") != kNone};
}

std::optional<ParsedLine> read_record(std::string_view line) {
  const TextCursor cursor(line);
  for (const auto read : {read_link, read_setting, read_node, read_origin}) {
    if (auto parsed = read(cursor)) return parsed;
  }
  if (TextCursor include = cursor; include.take("include") && include.quoted()) {
    return damaged("ibsim's include is not supported. Put that file's text in its place");
  }
  return {};
}

void replace_all(std::string& text, std::string_view from, char to) {
  for (size_t at = text.find(from); at != kNone; at = text.find(from, at + 1)) {
    text.replace(at, from.size(), 1, to);
  }
}

// Mail wraps long lines at a space. Gives the lines that were joined, if that made a whole record.
size_t join_wrapped(std::string line, std::string_view& text, ParsedLine& parsed) {
  constexpr size_t kMostPieces = 3;
  std::string_view ahead = text;
  for (size_t joined = 1; joined <= kMostPieces; ++joined) {
    const std::string piece = take_pasted_line(ahead);
    const bool is_remark = piece.starts_with('#') && piece.size() > 1 &&
                           !piece.starts_with("# \"") && !piece.starts_with("# lid");
    if (piece.empty() || is_remark || read_record(piece)) break;
    line += ' ' + piece;
    if (auto longer = read_record(line); longer && longer->whole) {
      parsed = std::move(*longer);
      text = ahead;
      return joined;
    }
  }
  return 0;
}

}  // namespace

uint8_t to_lmc(std::optional<uint64_t> number) { return number > 7U ? 0 : number.value_or(0); }

Lid to_lid(std::optional<uint64_t> number) {
  return number && *number <= UINT16_MAX && is_unicast(Lid(*number)) ? Lid(*number) : Lid{};
}

std::string take_pasted_line(std::string_view& text) {
  const std::string_view raw = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(raw.size() + 1, text.size()));
  std::string line(raw.substr(0, kLongestLine));
  for (size_t at = 0; (at = line.find("\x1b[", at)) != kNone;) {  // a terminal's colours
    const size_t end = line.find_first_not_of("0123456789;", at + 2);
    if (end != kNone && line[end] == 'm') {
      line.erase(at, end + 1 - at);
    } else {
      ++at;
    }
  }
  replace_all(line, "\u00A0", ' ');
  if (line.find('"') == kNone) {
    for (const std::string_view curled : {"\u201C", "\u201D"}) replace_all(line, curled, '"');
  }
  line.erase(0, line.find_first_not_of("> \t"));
  return std::string(trim(line));
}

void for_each_record(std::string_view text, size_t& line,
                     const std::function<void(DumpRecord)>& visit) {
  for (line = 1; !text.empty(); ++line) {
    const std::string content = take_pasted_line(text);
    auto parsed = read_record(content);
    if (!parsed) continue;
    const size_t joined = parsed->whole ? 0 : join_wrapped(content, text, *parsed);
    if (!parsed->damage.empty()) throw Error("{}.", parsed->damage);
    visit(std::move(parsed->record));
    line += joined;
  }
}

}  // namespace perfmgr::discovery
