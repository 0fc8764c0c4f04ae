#include "naming/suggest.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "naming/host_list.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

bool finds_any(const std::vector<std::string>& words, const Directory& directory) {
  return std::ranges::any_of(directory.look_up(words),
                             [](const Found& found) { return !found.selections.empty(); });
}

// With the numbers of its last range, or else its last number, padded to that width.
std::string repadded(std::string_view text, size_t width) {
  const std::vector<Numbered> numbers = numbers_in(text);
  const size_t open = text.rfind('['), close = text.rfind(']');
  std::string padded;
  size_t done = 0;
  for (const Numbered& number : numbers) {
    const size_t at = number.prefix.size();
    if (open == text.npos ? &number != &numbers.back() : at < open || at > close) continue;
    padded += fmt::format("{}{:0{}}", text.substr(done, at - done), number.value, width);
    done = at + number.digits.size();
  }
  return padded.append(text.substr(done));
}

// Other tools write a port as "leaf07/12", "leaf07 12" or "leaf07/P12".
std::optional<std::string> with_port(std::string_view item, const Directory& directory) {
  const size_t mark = item.find_last_of("/ ");
  if (mark == item.npos) return {};
  std::string_view port = item.substr(mark + 1);
  if (port.starts_with('p') || port.starts_with('P')) port.remove_prefix(1);
  const std::string node(item.substr(0, mark));
  if (!parse_number(port) || !finds_any({node}, directory)) return {};
  return fmt::format("{}:{}", node, port);
}

std::optional<std::string> with_commas(std::string_view item, const Directory& directory) {
  const std::vector<std::string_view> parts = split_list(item, " \t");
  const auto matches = [&](std::string_view part) {
    return finds_any(expand_ranges(part), directory);
  };
  if (parts.size() < 2 || !matches(parts[0]) || !matches(parts[1])) return {};
  return fmt::format("{:.80}", fmt::to_string(fmt::join(parts, ",")));
}

}  // namespace

std::vector<std::string> suggest(std::string_view item, const Directory& directory) {
  constexpr size_t kWidestNumber = 8;
  if (const std::string lid = fmt::format("lid:{}", item); finds_any({lid}, directory))
    return {lid};
  if (parse_guid(item) || parse_lid(item)) return {};
  if (item.find_first_of("*?") != item.npos) return directory.nearest(item);
  if (auto other = with_port(item, directory)) return {std::move(*other)};
  if (auto other = with_commas(item, directory)) return {std::move(*other)};
  for (size_t width = 1; width <= kWidestNumber; ++width) {
    const std::string other = repadded(item, width);
    if (finds_any(expand_ranges(other), directory)) return {other};
  }
  return directory.nearest(expand_ranges(item)[0]);
}

}  // namespace perfmgr::naming
