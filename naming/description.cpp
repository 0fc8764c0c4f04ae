#include "naming/description.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

constexpr auto kVendorPhrases = std::to_array<std::string_view>(
    {"mellanox technologies", "nvidia technologies", "aggregation node", "infiniband hca",
     "infiniscale", "qlogic 12200", "qlogic 12300", "isr9024"});
constexpr auto kUnsetHosts = std::to_array<std::string_view>({"localhost", "none", "unknown"});
// What is left of "HOST DEVICE" when the host has no name yet.
constexpr auto kDevicePrefixes = std::to_array<std::string_view>({"hca-", "mlx4_", "mlx5_"});

// Of any script, accents included.
bool is_letter_or_digit(utf8proc_int32_t code) {
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

// Letters, digits and, after the first of those, `marks`. Anything else parts words.
std::string plain_words(std::string_view bytes, std::u32string_view marks) {
  const std::string text = printable(bytes);
  std::string words;
  bool parted = false;
  for (std::string_view rest = text; !rest.empty();) {
    utf8proc_int32_t code = 0;
    const size_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                                           std::ssize(rest), &code);
    const bool kept =
        is_letter_or_digit(code) || (!words.empty() && marks.find(code) != marks.npos);
    if (kept) words.append(parted ? " " : "").append(rest.substr(0, length));
    parted = !kept && !words.empty();
    rest.remove_prefix(length);
  }
  return words;
}

// A managed switch starts out as "switch", or that and the end of its MAC address.
bool is_factory_switch_name(std::string_view name) {
  constexpr std::string_view kPrefix = "switch-";
  constexpr size_t kDigits = 6;
  return name == "switch" ||
         (name.starts_with(kPrefix) && name.size() == kPrefix.size() + kDigits &&
          name.find_first_not_of("0123456789abcdef", kPrefix.size()) == name.npos);
}

// "MF0;leaf07:MQM8700/U1" is "leaf07", and the board "MF0;core1:MCS8500/L03/U1" is "core1/L03".
std::string unwrap_managed_switch(std::string_view text) {
  const size_t semicolon = text.find(';'), colon = text.rfind(':');
  if (!text.starts_with("MF") || colon == text.npos || semicolon > colon) return std::string(text);
  const std::string_view chassis = text.substr(semicolon + 1, colon - semicolon - 1);
  std::string_view slot = text.substr(std::min(text.find('/', colon), text.size()));
  if (slot.ends_with("/U1")) slot.remove_suffix(3);
  if (chassis.empty() || (slot.empty() && is_factory_switch_name(chassis))) return {};
  return std::string(chassis).append(slot);
}

bool is_factory_default(std::string_view name) {
  const std::string text = lower_case(name);
  const auto mentioned = [&](std::string_view phrase) { return text.find(phrase) != text.npos; };
  const auto is_device = [&](std::string_view prefix) {
    return text.starts_with(prefix) && parse_number(text.substr(prefix.size()));
  };
  return std::ranges::any_of(kVendorPhrases, mentioned) ||
         std::ranges::count(kUnsetHosts, host_in(text)) > 0 ||
         std::ranges::any_of(kDevicePrefixes, is_device);
}

}  // namespace

std::string described_name(const Node& node) {
  const std::string_view text = node.description.c_str();
  // A dump made with a switch map has that map's names, brackets and all, for descriptions.
  std::string name = node.is_switch() ? plain_words(unwrap_managed_switch(trim(text)), U"._-/[]")
                                      : plain_words(text, U"._-/");
  if (is_factory_default(name) || reads_as_address(host_in(name))) return {};
  return name;
}

bool reads_as_address(std::string_view name) {
  const std::string text = lower_case(name);
  return parse_guid(text) || text == "lid" || text.starts_with("lid:");
}

std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

std::string_view host_in(std::string_view adapter_name) {
  const std::string_view word = first_word(adapter_name);
  const std::string_view label = word.substr(0, word.find('.'));
  const bool is_address = leading_digits(label) == label;
  return is_address ? word : label;
}

}  // namespace perfmgr::naming
