#include "fabric/identity.h"

#include <fmt/core.h>

#include <charconv>

namespace perfmgr {

std::string to_string(Guid guid) { return fmt::format("0x{:016x}", raw(guid)); }

std::optional<Guid> parse_guid(std::string_view text) {
  constexpr size_t kDigits = 16;
  const bool prefixed = text.starts_with("0x") || text.starts_with("0X");
  std::string digits(text.substr(prefixed ? 2 : 0));
  if (!prefixed) std::erase(digits, ':');
  if (prefixed ? digits.size() > kDigits : digits.size() != kDigits) return {};
  uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value, 16);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  return Guid{value};
}

}  // namespace perfmgr
