#include "naming/numbered.h"

#include <algorithm>
#include <charconv>

namespace perfmgr::naming {

std::vector<Numbered> numbers_in(std::string_view name) {
  std::vector<Numbered> cuts;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view digits = leading_digits(name.substr(at));
    if (const auto value = parse_number(digits)) {
      cuts.push_back({name.substr(0, at), digits, name.substr(at + digits.size()), *value});
    }
    at += digits.size();
  }
  return cuts;
}

std::string_view leading_digits(std::string_view text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  return text.substr(0, end - text.begin());
}

std::optional<uint64_t> parse_number(std::string_view text) {
  constexpr size_t kMostDigits = 18;
  if (text.empty() || text.size() > kMostDigits || leading_digits(text) != text) return {};
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace perfmgr::naming
