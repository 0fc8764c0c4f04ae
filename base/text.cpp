#include "base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace perfmgr {
namespace {

constexpr utf8proc_int32_t kInvalid = -1;

// Calls visit(code point or kInvalid, its bytes).
template <typename Visit>
void for_each_character(std::string_view bytes, Visit visit) {
  while (!bytes.empty()) {
    utf8proc_int32_t code = kInvalid;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                         std::ssize(bytes), &code);
    const size_t taken = length > 0 ? length : 1;
    visit(length > 0 ? code : kInvalid, bytes.substr(0, taken));
    bytes.remove_prefix(taken);
  }
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_control(utf8proc_int32_t code) {
  const auto category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

}  // namespace

std::string printable(std::string_view bytes) {
  if (is_plain_ascii(bytes)) return std::string(bytes);
  std::string text;
  for_each_character(bytes, [&](utf8proc_int32_t code, std::string_view encoded) {
    text += code == kInvalid ? "\uFFFD" : is_control(code) ? " " : encoded;
  });
  return text;
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  for_each_character(text, [&](utf8proc_int32_t code, std::string_view) {
    width += code == kInvalid ? 1 : utf8proc_charwidth(code);
  });
  return width;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lowered;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  const std::string from = lower_case(a), to = lower_case(b);
  std::vector<size_t> older(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= from.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t changed = previous[j - 1] + (from[i - 1] != to[j - 1]);
      row[j] = std::min({changed, previous[j] + 1, row[j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> choices) {
  constexpr size_t kLongestWord = 256;
  if (choices.empty() || word.size() > kLongestWord) return {};
  const auto distance = [&](std::string_view choice) { return edit_distance(word, choice); };
  const std::string_view nearest = std::ranges::min(choices, {}, distance);
  if (distance(nearest) > 1 + word.size() / 4) return {};
  return fmt::format(" Did you mean '{}'?", nearest);
}

}  // namespace perfmgr
