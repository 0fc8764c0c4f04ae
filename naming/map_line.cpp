#include "naming/map_line.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr::naming {
namespace {

constexpr std::string_view kNameEnds = "\"#";

// The other tools take any C integer, so decimal and octal too.
std::optional<Guid> parse_c_integer(const std::string& word) {
  char* end = nullptr;
  errno = 0;
  const uint64_t value = std::strtoull(word.c_str(), &end, 0);
  if (word.empty() || end != word.c_str() + word.size() || errno != 0) return {};
  return Guid{value};
}

void read_guid(const std::string& word, MapLine& line) {
  line.guid = parse_c_integer(word);
  if (line.guid) {
    if (lower_case(word).find('x') != word.npos) return;
    line.fault = fmt::format("without 0x, {:.40} is read as {}", word, to_string(*line.guid));
    return;
  }
  line.guid = parse_guid(word);
  const std::string advice = line.guid ? "write the GUID as " + to_string(*line.guid)
                                       : fmt::format("'{:.40}' is not a GUID", printable(word));
  line.fault = advice + "; ibnetdiscover and OpenSM reject the whole file for this line";
}

// As in the other tools, the name is the first stretch without a quote or '#', wherever that is.
std::string read_name(std::string_view rest, MapLine& line) {
  const size_t start = std::min(rest.find_first_not_of(kNameEnds), rest.size());
  const size_t end = std::min(rest.find_first_of(kNameEnds, start), rest.size());
  const std::string_view before = rest.substr(0, start), after = rest.substr(end);
  line.name = trim(printable(rest.substr(start, end - start)));
  line.comment = trim(after.substr(std::min(after.find('#'), after.size())));

  if (line.name.empty()) return "the name is missing";
  if (before.find('#') != before.npos) {
    return fmt::format("the text after '#' is read as the name '{}'", line.name);
  }
  const bool quoted = !before.empty();
  const std::string_view stray = trim(after.substr(quoted && after.starts_with('"')));
  if ((quoted && after.starts_with('#')) || (!stray.empty() && !stray.starts_with('#'))) {
    return fmt::format("a name ends at '\"' or '#', so this one is read as '{}'", line.name);
  }
  for (const std::string_view quote : {"'", "\u2018", "\u201C", "\u201E"}) {
    if (line.name.starts_with(quote)) return "these quotes become part of the name; use \"";
  }
  if (line.name.find("\uFFFD") != line.name.npos) return "the name is not UTF-8";
  return {};
}

// Mail and wikis turn the spaces before the name into no-break spaces.
std::string with_plain_spaces(std::string_view written) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string text;
  bool guid_seen = false, gap_seen = false;
  while (!written.empty()) {
    const bool no_break = written.starts_with(kNoBreakSpace);
    const bool space = no_break || written[0] == ' ' || written[0] == '\t';
    if (written[0] == '#' || (gap_seen && !space)) break;
    gap_seen = guid_seen && space;
    guid_seen |= !space;
    text += no_break ? ' ' : written[0];
    written.remove_prefix(no_break ? kNoBreakSpace.size() : 1);
  }
  return text.append(written);
}

}  // namespace

MapLine parse_map_line(std::string_view written) {
  MapLine line{std::string(written)};
  const std::string spaced = with_plain_spaces(written);
  const std::string_view text = spaced;
  const std::string_view content = trim(text);
  if (!content.empty() && !content.starts_with('#')) {
    const std::string_view word = content.substr(0, content.find_first_of(" \t\v\f\r#"));
    read_guid(std::string(word), line);
    if (!line.guid) return line;
    std::string_view rest = text.substr(word.data() + word.size() - text.data());
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\v\f\r"), rest.size()));
    const std::string fault = read_name(rest, line);
    if (line.fault.empty() || line.name.empty()) line.fault = fault;
  }
  if (line.fault.empty() && text != written) {
    line.fault =
        "a no-break space stands for a space; ibnetdiscover and OpenSM reject the whole file for "
        "it";
  }
  if (line.fault.empty() && written.size() > kLongestMapLine) {
    line.fault = fmt::format("ibnetdiscover and OpenSM misread a line of more than {} bytes",
                             kLongestMapLine);
  }
  return line;
}

std::vector<MapLine> parse_map_lines(std::string_view text) {
  std::vector<MapLine> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(parse_map_line(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string format_map_line(Guid guid, std::string_view name) {
  if (trim(name).empty()) throw UsageError("a name cannot be empty.");
  if (name.find_first_of(kNameEnds) != name.npos) {
    throw UsageError("a name cannot hold '\"' or '#': ibnetdiscover and OpenSM end it there.");
  }
  if (trim(printable(name)) != name) {
    throw UsageError("a name must be printable UTF-8, with no space at either end.");
  }
  std::string text = fmt::format("{} \"{}\"", to_string(guid), name);
  if (text.size() > kLongestMapLine) {
    throw UsageError("the name is too long for ibnetdiscover and OpenSM, by {} bytes.",
                     text.size() - kLongestMapLine);
  }
  if (const std::string fault = parse_map_line(text).fault; !fault.empty()) {
    throw UsageError("'{}' will not do: {}.", name, fault);
  }
  return text;
}

}  // namespace perfmgr::naming
