#include "naming/selector.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "naming/directory.h"
#include "naming/host_list.h"
#include "naming/numbered.h"
#include "naming/places.h"
#include "naming/suggest.h"

namespace perfmgr::naming {
namespace {

constexpr size_t kLongestSelector = size_t{1} << 20;
constexpr size_t kMostGlobs = 256;

// One of a selector's comma-separated items.
struct Item {
  std::string_view text;
  std::string_view node;           // without the ports
  std::string_view ports;          // numbers or a label; empty for all of them
  std::vector<std::string> words;  // what `node` expands to
  std::vector<Found> found;        // for each word

  bool by_label() const { return is_port_label(ports) && !parse_number(ports); }
  bool matched() const {
    return std::ranges::any_of(found, [](const Found& each) { return !each.selections.empty(); });
  }
};

// Names and GUIDs have colons too, so only "12", "[1-4]" or "1/8/2" after the last can be ports.
Item split_ports(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool is_grouped_guid = std::ranges::count(text, ':') >= 3 && parse_guid(text);
  if (colon == text.npos || colon == 0 || is_grouped_guid) return {text, text};
  const std::string_view node = trim(text.substr(0, colon)), ports = trim(text.substr(colon + 1));
  const bool is_label = is_port_label(ports) && node.find(';') == node.npos;
  const bool are_ports =
      parse_number(ports) || is_label || (ports.starts_with('[') && ports.ends_with(']'));
  if (!are_ports || lower_case(node) == "lid" || lower_case(node) == "rack") return {text, text};
  return {text, node, ports};
}

std::vector<uint8_t> parse_ports(const Item& item) {
  constexpr uint64_t kLastPort = 254;
  std::vector<uint8_t> ports;
  if (item.ports.empty() || item.by_label()) return ports;
  for (const std::string& word : expand_ranges(item.ports)) {
    const uint64_t port = parse_number(word).value_or(0);
    if (port < 1 || port > kLastPort || ports.size() == kLastPort) {
      throw UsageError("ports go from 1 to {}, unlike those in '{:.80}'.", kLastPort, item.text);
    }
    ports.push_back(port);
  }
  return ports;
}

// A name may look like a list, a range or a port, so each item is first tried as it stands.
void look_up_literally(std::span<Item> items, const Directory& directory) {
  std::vector<std::string> words;
  for (const Item& item : items)
    words.insert(words.end(), {std::string(item.text), std::string(item.node)});
  std::vector<Found> found = directory.look_up(words);
  for (size_t i = 0; i < items.size(); ++i) {
    Item& item = items[i];
    const bool whole = !found[2 * i].selections.empty();
    if (whole) item = {item.text, item.text};
    item.words = {std::string(item.node)};
    item.found = {std::move(found[2 * i + !whole])};
  }
}

// Brackets in a glob are ranges of numbers or else sets of characters, and may be part of a name.
std::vector<std::string> glob_patterns(std::string_view text) {
  bool bracketed = false, has_set = false;
  std::string literal;
  for (const char c : text) {
    if (c == '[' || c == ']') {
      bracketed = c == '[';
      literal += '\\';
    } else if (bracketed && std::string_view("0123456789,- ").find(c) == text.npos) {
      has_set = true;
    }
    literal += c;
  }
  std::vector<std::string> patterns =
      has_set ? std::vector{std::string(text)} : expand_ranges(text);
  if (literal != text) patterns.push_back(literal);
  return patterns;
}

void check_address(std::string_view word) {
  if (lower_case(word.substr(0, 4)) == "lid:" && !parse_lid(word)) {
    throw UsageError("'{:.80}' is not a LID, which goes from lid:1 to lid:49151.", word);
  }
}

void look_up_patterns(std::span<Item> items, const Directory& directory) {
  std::vector<Item*> lists;
  std::vector<std::string> hosts;
  size_t globs = 0, globbed = 0;
  for (Item& item : items) {
    if (item.matched()) continue;
    if (item.node.find_first_of("*?") != item.node.npos) {
      const auto patterns = glob_patterns(item.node);
      if ((globs += patterns.size()) > kMostGlobs) {
        throw UsageError("the selector expands to more than {} globs. Use fewer.", kMostGlobs);
      }
      item.found = {directory.glob(patterns)};
      check_selection_size(globbed += item.found[0].selections.size());
      continue;
    }
    item.words = expand_ranges(item.node);
    std::ranges::for_each(item.words, check_address);
    if (item.words[0] == item.node) continue;
    hosts.insert(hosts.end(), item.words.begin(), item.words.end());
    if (hosts.size() > kMostHosts) {
      throw UsageError("the selector names more than {} hosts. Narrow its ranges.", kMostHosts);
    }
    lists.push_back(&item);
  }
  std::vector<Found> found = directory.look_up(hosts);
  auto next = std::make_move_iterator(found.begin());
  for (Item* item : lists) {
    item->found.assign(next, next + std::ssize(item->words));
    next += std::ssize(item->words);
  }
}

std::vector<Item> resolve(std::string_view selector, const Directory& directory) {
  if (selector.size() > kLongestSelector) {
    throw UsageError("the selector is longer than {} bytes. Use ranges.", kLongestSelector);
  }
  // The whole goes first, since a name in the map may hold commas.
  std::vector<Item> items{split_ports(trim(selector))};
  for (const std::string_view text : split_list(selector, ",\n"))
    items.push_back(split_ports(text));
  if (items.size() == 1) throw UsageError("the selector is empty. Give a name, host list or GUID.");
  look_up_literally(items, directory);
  if (items[0].matched()) return {items[0]};
  items.erase(items.begin());
  look_up_patterns(items, directory);
  return items;
}

// The label of a cage, "1/8", stands for the ports in it.
void add_labelled(Guid node, std::string_view label, const Names& names,
                  std::vector<Selection>& found) {
  const auto name = names.find(node);
  if (name == names.end()) return;
  const std::string wanted = lower_case(label) + '/';
  const std::vector<std::string>& labels = name->second.place.labels;
  for (size_t i = 0; i < labels.size(); ++i) {
    if ((lower_case(labels[i]) + '/').starts_with(wanted)) found.push_back({node, uint8_t(i + 1)});
  }
}

Matches gather(std::span<const Item> items, const Names& names) {
  Matches matches;
  for (const Item& item : items) {
    const std::vector<uint8_t> ports = parse_ports(item);
    for (size_t i = 0; i < item.words.size(); ++i) {
      const size_t before = matches.found.size();
      std::vector<Selection> nodes = item.found[i].selections;
      // Each chip numbers its own ports, so "leaf1:3" means one port even if "leaf1" is a box.
      const std::vector<Selection>& chips = item.found[i].chips;
      if (ports.empty()) nodes.insert(nodes.end(), chips.begin(), chips.end());
      for (const Selection& selection : nodes) {
        if (item.by_label()) add_labelled(selection.node, item.ports, names, matches.found);
        if (item.ports.empty()) matches.found.push_back(selection);
        for (const uint8_t port : ports) matches.found.push_back({selection.node, port});
        check_selection_size(matches.found.size());
      }
      if (matches.found.size() == before) {
        matches.missed.push_back(item.words[i] + std::string(item.text.substr(item.node.size())));
      }
    }
  }
  drop_repeats(matches.found);
  return matches;
}

[[noreturn]] void refuse_miss(const Item& item, const Directory& directory) {
  const std::vector<std::string> choices = suggest(item.node, directory);
  throw UsageError("nothing matches '{:.80}'. {}", printable(item.node),
                   choices.empty()
                       ? "'perfmgr-map list' shows every name."
                       : fmt::format("Did you mean '{}'?", fmt::join(choices, "' or '")));
}

[[noreturn]] void refuse_ambiguity(std::string_view word, const Found& found, const Names& names) {
  constexpr size_t kMostShown = 8;
  const size_t count = found.selections.size();
  std::string candidates;
  for (size_t i = 0; i < std::min(count, kMostShown); ++i) {
    const Guid node = found.selections[i].node;
    candidates += fmt::format("{}{} ({})", i ? ", " : "", name_of(names, node), to_string(node));
  }
  if (count > kMostShown) candidates += fmt::format(" and {} more", count - kMostShown);
  throw UsageError("'{}' is ambiguous: it could be {}. Choose one by its name or GUID.",
                   printable(word), candidates);
}

}  // namespace

std::vector<Selection> select(std::string_view selector, std::span<const NodeListing> nodes,
                              const Names& names) {
  return match_strictly(selector, nodes, names).found;
}

Matches match_strictly(std::string_view selector, std::span<const NodeListing> nodes,
                       const Names& names) {
  const Directory directory(nodes, names);
  const std::vector<Item> items = resolve(selector, directory);
  for (const Item& item : items) {
    if (!item.matched()) refuse_miss(item, directory);
    for (size_t i = 0; i < item.words.size(); ++i) {
      if (item.found[i].ambiguous) refuse_ambiguity(item.words[i], item.found[i], names);
    }
    if (item.by_label() && gather({&item, 1}, names).found.empty()) {
      throw UsageError("no port of '{:.80}' has the label {}. 'perfmgr-query ports' shows labels.",
                       printable(item.node), item.ports);
    }
  }
  return gather(items, names);
}

Matches match(std::string_view selector, std::span<const NodeListing> nodes, const Names& names) {
  return gather(resolve(selector, Directory(nodes, names)), names);
}

void drop_repeats(std::vector<Selection>& selections) {
  // A whole node sorts before its ports, and covers them.
  std::ranges::sort(selections);
  std::vector<Selection> distinct;
  for (const Selection& next : selections) {
    const Selection* kept = distinct.empty() ? nullptr : &distinct.back();
    if (!kept || kept->node != next.node || (kept->port && kept->port != next.port)) {
      distinct.push_back(next);
    }
  }
  selections = std::move(distinct);
}

}  // namespace perfmgr::naming
