#include "perfmgr/cabling/locator.h"

#include <fmt/core.h>

#include <cctype>

#include "base/text.h"
#include "naming/description.h"
#include "naming/directory.h"
#include "naming/numbered.h"
#include "naming/unique_names.h"

namespace perfmgr::cabling {
namespace {

using naming::parse_number;
using Nodes = std::vector<const Node*>;

// A name that fits more nodes than the largest director has chips identifies none.
constexpr size_t kMostNodesOfADevice = 128;

// "21" for "port 21", "p21" and "#21"; "1/8/2" for "ib1/8/2".
std::string_view bare_port(std::string_view text) {
  for (const std::string_view prefix : {"port", "ib", "p", ""}) {
    if (!text.starts_with(prefix)) continue;
    const std::string_view rest =
        text.substr(std::min(text.find_first_not_of(" _-#", prefix.size()), text.size()));
    if (!naming::leading_digits(rest).empty()) return rest;
  }
  return text;
}

// The words that the device may go by in the fabric, the likeliest first.
std::vector<std::string> words_for(const PlannedEnd& end) {
  if (const auto blade = parse_blade_port(end.port)) {
    return {fmt::format("{}/U{}", blade->board_of(end.device), blade->chip),
            fmt::format("{}/L{}/U{}", end.device, blade->board, blade->chip)};
  }
  const bool has_domain = end.device.find('.') != std::string::npos;
  if (!has_domain) return {end.device};
  const size_t first = naming::first_word(end.device).size();
  return {end.device, std::string(naming::host_in(end.device)) + end.device.substr(first)};
}

void add_every_port(const Nodes& nodes, std::vector<PortKey>& ports) {
  for (const Node* node : nodes) {
    for (const Port& port : node->ports) ports.push_back({node->guid, port.number});
  }
}

std::optional<uint8_t> numbered_port(const Node& node, std::string_view text) {
  const auto number = parse_number(text);
  if (!number || *number == 0 || *number > UINT8_MAX) return {};
  // A list of ports does not say how many a node has.
  const bool exists = *number <= node.port_count || node.port(*number) || node.device_id == 0;
  return exists ? std::optional(uint8_t(*number)) : std::nullopt;
}

std::optional<uint8_t> labelled_port(const Layout& layout, const Node& node,
                                     std::string_view text) {
  const std::string with_slot = "1/" + std::string(text);
  for (const std::string_view label : {text, std::string_view(with_slot)}) {
    for (const Port& port : node.ports) {
      if (lower_case(label_of(layout.names, {node.guid, port.number})) == label) return port.number;
    }
    if (const auto number = naming::port_by_model(node, label)) return number;
  }
  return {};
}

void add_switch_ports(const Layout& layout, const Nodes& chips, std::string_view text,
                      std::vector<PortKey>& ports) {
  const std::string_view bare = bare_port(text);
  for (const Node* node : chips) {
    auto number =
        parse_number(bare) ? numbered_port(*node, bare) : labelled_port(layout, *node, bare);
    const bool has_labels = !layout.names.at(node->guid).place.labels.empty();
    if (!number && !has_labels && bare.starts_with("1/"))
      number = numbered_port(*node, bare.substr(2));
    if (number) ports.push_back({node->guid, *number});
  }
}

// The text is a port's number, or an adapter with or without one: "mlx5_0", "node1 mlx5_0/2".
void add_host_ports(const Layout& layout, const Nodes& adapters, std::string_view device,
                    std::string_view text, std::vector<PortKey>& ports) {
  if (const std::string_view bare = bare_port(text); parse_number(bare)) {
    const auto number = adapters.size() == 1 ? numbered_port(*adapters[0], bare) : std::nullopt;
    return number ? ports.push_back({adapters[0]->guid, *number}) : add_every_port(adapters, ports);
  }
  if (naming::host_in(text) == naming::host_in(device)) {
    text = trim(text.substr(naming::first_word(text).size()));
  }
  std::string_view number = "1";
  if (const size_t cut = text.find_first_of("/: "); cut != text.npos) {
    if (const std::string_view rest = bare_port(text.substr(cut + 1)); parse_number(rest)) {
      number = rest;
      text = text.substr(0, cut);
    }
  }
  const std::string key = adapter_key(text);
  for (const Node* node : adapters) {
    // An adapter that is called just what its host is may be whichever one the plan means.
    const std::string_view name = layout.adapter_name(*node);
    if (!name.empty() && adapter_key(name) != key) continue;
    if (const auto port = numbered_port(*node, number)) ports.push_back({node->guid, *port});
  }
}

Located locate_on(const Layout& layout, const Nodes& nodes, const PlannedEnd& end) {
  if (nodes.empty()) return {};
  Located located{nodes.front()};
  const auto blade = parse_blade_port(end.port);
  const std::string text = blade ? blade->port : lower_case(end.port);
  if (text.empty()) {
    add_every_port(nodes, located.ports);
  } else if (located.node->is_switch()) {
    add_switch_ports(layout, nodes, text, located.ports);
  } else {
    add_host_ports(layout, nodes, lower_case(end.device), text, located.ports);
  }
  return located;
}

// A node that has been replaced stands for its successor.
const Node* current(const Layout& layout, Guid guid) {
  return layout.topology.node(naming::successor_of(layout.names, guid));
}

Nodes nodes_of(const Layout& layout, const naming::Found& found) {
  Nodes nodes;
  if (found.selections.size() > kMostNodesOfADevice) return nodes;
  for (const auto* selections : {&found.selections, &found.chips}) {
    for (const naming::Selection& selection : *selections) {
      const Node* node = current(layout, selection.node);
      if (node && !std::ranges::count(nodes, node)) nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace

std::vector<Located> locate(const Layout& layout, std::span<const PlannedEnd* const> ends) {
  const auto by_guid = [&](const PlannedEnd& end) {
    const Node* node = end.guid ? current(layout, *end.guid) : nullptr;
    return node ? Nodes{node} : Nodes();
  };
  std::unordered_map<std::string, Nodes> by_word;
  std::vector<std::string> words;
  for (const PlannedEnd* end : ends) {
    if (const Nodes nodes = by_guid(*end); !nodes.empty() && nodes[0]->present) continue;
    for (std::string& word : words_for(*end)) {
      if (by_word.try_emplace(word).second) words.push_back(std::move(word));
    }
  }
  if (!words.empty()) {
    const std::vector<NodeListing> listing = list_nodes(layout.topology);
    const auto found = naming::Directory(listing, layout.names).look_up(words);
    for (size_t i = 0; i < words.size(); ++i) by_word[words[i]] = nodes_of(layout, found[i]);
  }

  std::vector<Located> all;
  all.reserve(ends.size());
  for (const PlannedEnd* end : ends) {
    const Nodes of_guid = by_guid(*end);
    const Nodes* nodes = &of_guid;
    if (of_guid.empty() || !of_guid[0]->present) {
      for (const std::string& word : words_for(*end)) {
        if (by_word[word].empty()) continue;
        nodes = &by_word[word];
        break;
      }
    }
    all.push_back(locate_on(layout, *nodes, *end));
  }
  return all;
}

}  // namespace perfmgr::cabling
