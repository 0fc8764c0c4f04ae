#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace perfmgr::discovery {

// Takes tokens from the front of a line, with any amount of space between them, even none.
// A token that is not there takes nothing.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) { advance(0); }

  std::string_view rest() const { return rest_; }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    advance(token.size());
    return true;
  }

  // In the given base, or in hex after "0x".
  std::optional<uint64_t> number(int base = 10) {
    const bool prefixed = rest_.starts_with("0x") || rest_.starts_with("0X");
    uint64_t value = 0;
    const auto parsed = std::from_chars(rest_.data() + (prefixed ? 2 : 0),
                                        rest_.data() + rest_.size(), value, prefixed ? 16 : base);
    if (parsed.ec != std::errc()) return {};
    advance(parsed.ptr - rest_.data());
    return value;
  }

  // Such as "[7]" or "lid 7".
  std::optional<uint64_t> number_between(std::string_view open, std::string_view close,
                                         int base = 10) {
    TextCursor ahead = *this;
    const auto value = ahead.take(open) ? ahead.number(base) : std::nullopt;
    if (!value || !ahead.take(close)) return {};
    *this = ahead;
    return value;
  }

  std::optional<std::string_view> quoted() {
    const size_t close = rest_.starts_with('"') ? rest_.find('"', 1) : std::string_view::npos;
    if (close == std::string_view::npos) return {};
    const std::string_view text = rest_.substr(1, close - 1);
    advance(close + 1);
    return text;
  }

  std::string_view word() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(kSpace));
    advance(text.size());
    return text;
  }

  // Moves past the next `token`, if there is one.
  bool skip_past(std::string_view token) {
    const size_t found = rest_.find(token);
    if (found == std::string_view::npos) return false;
    advance(found + token.size());
    return true;
  }

 private:
  static constexpr std::string_view kSpace = " \t";

  void advance(size_t length) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace, length), rest_.size()));
  }

  std::string_view rest_;
};

}  // namespace perfmgr::discovery
