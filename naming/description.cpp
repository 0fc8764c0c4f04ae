#include "naming/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "naming/host_list.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

constexpr auto kVendorPhrases = std::to_array<std::string_view>(
    {"mellanox technologies", "nvidia technologies", "aggregation node", "infiniband hca",
     "infiniscale", "qlogic 12200", "qlogic 12300", "isr9024"});
// Words of a switch's factory description, in lower case. A model's may end in a generation.
constexpr auto kVendorWords =
    std::to_array<std::string_view>({"mellanox", "nvidia", "voltaire", "qlogic", "dcs"});
constexpr auto kModelWords = std::to_array<std::string_view>(
    {"technologies", "guid", "sun", "36p", "qdr", "switchx", "switchib", "switch-ib", "quantum",
     "infiniscale-iii", "infiniscale-iv"});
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

bool is_managed(std::string_view text) {
  const size_t colon = text.rfind(':');
  return text.starts_with("MF") && colon != text.npos && text.find(';') < colon;
}

// "MF0;leaf07:MQM8700/U1" is "leaf07", the board "MF0;core1:MCS8500/L03/U1" is "core1/L03", and
// the router "MF0;leaf07:Q3400_RA/U1/RT" is "leaf07-router".
std::string unwrap_managed(std::string_view text, bool keep_first_chip) {
  const size_t semicolon = text.find(';'), colon = text.rfind(':');
  const std::string_view chassis = text.substr(semicolon + 1, colon - semicolon - 1);
  std::string_view slot = text.substr(std::min(text.find('/', colon), text.size()));
  const bool router = slot.ends_with("/RT");
  if (router) slot.remove_suffix(3);
  if (slot.ends_with("/U1") && !keep_first_chip) slot.remove_suffix(3);
  if (chassis.empty() || (slot.empty() && is_factory_switch_name(chassis))) return {};
  return fmt::format("{}{}{}", chassis, slot, router ? "-router" : "");
}

bool is_vendor_word(std::string_view word) {
  return std::ranges::count(kVendorWords, lower_case(word)) > 0;
}

bool is_guid_word(std::string_view word) { return parse_guid(word).has_value(); }

// "Quantum-2", "MT47396", "ISR9024D-M", and the IP address that some switches append.
bool is_model_word(std::string_view word) {
  const std::string text = lower_case(word);
  const auto is_generation_of = [&](std::string_view model) {
    return text.starts_with(model) && text.find_first_not_of("-2345", model.size()) == text.npos &&
           text.size() <= model.size() + 2;
  };
  const auto is_numbered = [&](std::string_view prefix) {
    return text.starts_with(prefix) && leading_digits(text.substr(prefix.size())).size() >= 4;
  };
  const bool is_address =
      std::ranges::count(text, '.') == 3 && text.find_first_not_of("0123456789.") == text.npos;
  return std::ranges::any_of(kModelWords, is_generation_of) || is_numbered("mt") ||
         is_numbered("isr") || is_address;
}

// "Voltaire 4036 # ibsw7" has the host name after the '#'. A director's board has its slot before
// it: "Voltaire sLB-4018 Line 3 Chip 1 4700 #core1" is "core1/L3/U1".
std::string label_after_hash(std::span<const std::string_view> before, std::string_view host) {
  std::string slot;
  bool factory = false;  // the model and the end of the GUID: "4036-8C9E"
  for (size_t i = 0; i < before.size(); ++i) {
    factory |=
        host.starts_with(std::string(before[i]) + '-') && host.size() == before[i].size() + 5;
    if (i + 1 == before.size() || !parse_number(before[i + 1])) continue;
    for (const auto& [word, letter] : {std::pair("Line", 'L'), {"Spine", 'S'}, {"Chip", 'U'}}) {
      if (before[i] == word) slot += fmt::format("/{}{}", letter, before[i + 1]);
    }
  }
  return host.empty() || (factory && slot.empty()) ? "" : std::string(host) + slot;
}

// What the site has added to a vendor's wording or a GUID, which may be nothing. None if the
// description has neither.
std::optional<std::string> embedded_label(std::string_view description) {
  const std::string text = plain_words(description, U"._-/[]");
  const std::vector<std::string_view> words = split_list(text, " ");
  const bool has_vendor = std::ranges::any_of(words, is_vendor_word);
  if (!has_vendor && std::ranges::none_of(words, is_guid_word)) return {};
  if (const size_t hash = description.find('#'); has_vendor && hash != description.npos) {
    return label_after_hash(words, plain_words(description.substr(hash), U"._-/"));
  }
  std::vector<std::string_view> label;
  for (size_t i = 0; i < words.size(); ++i) {
    // An unknown model is known by its place: "X Mellanox Technologies", or "QLogic 12300".
    const bool before_maker = i + 2 < words.size() && is_vendor_word(words[i + 1]) &&
                              lower_case(words[i + 2]) == "technologies";
    const bool after_maker =
        i > 0 && is_vendor_word(words[i - 1]) && leading_digits(words[i]).size() >= 4;
    const bool vendors = is_vendor_word(words[i]) || is_model_word(words[i]) || words[i] == "-";
    if (is_guid_word(words[i]) || (has_vendor && (vendors || before_maker || after_maker)))
      continue;
    label.push_back(words[i]);
  }
  return fmt::to_string(fmt::join(label, " "));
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

// A dump made with a switch map has that map's names, brackets and all, for descriptions.
std::string plain_name(const Node& node, std::string_view text) {
  return plain_words(text, node.is_switch() ? U"._-/[]" : U"._-/");
}

std::string read_name(const Node& node, bool keep_first_chip) {
  std::string text(trim(node.description.c_str()));
  if (is_managed(text) && (node.is_switch() || node.type == NodeType::Router)) {
    text = unwrap_managed(text, keep_first_chip);
  } else if (node.is_switch()) {
    text = embedded_label(text).value_or(text);
  }
  std::string name = plain_name(node, text);
  if (is_factory_default(name) || reads_as_address(host_in(name))) return {};
  return name;
}

}  // namespace

std::string described_name(const Node& node) { return read_name(node, false); }
std::string described_chip_name(const Node& node) { return read_name(node, true); }

std::string_view box_in(std::string_view description) {
  const size_t chip = description.rfind("/U");
  const bool has_chip = chip != description.npos && parse_number(description.substr(chip + 2));
  return has_chip && is_managed(description) ? description.substr(0, chip) : std::string_view();
}

bool is_name_from_description(const Node& node, std::string_view name) {
  return !name.empty() && (name == described_name(node) || name == described_chip_name(node) ||
                           name == plain_name(node, node.description.c_str()));
}

bool has_embedded_label(const Node& node) {
  return node.is_switch() && !is_managed(node.description) &&
         !embedded_label(node.description).value_or("").empty();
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
