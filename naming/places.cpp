#include "naming/places.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "naming/directory.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

// The models on which a port's number is not the number of its cage.
struct Panel {
  uint16_t device_id;
  std::string_view model;  // as a managed switch describes itself
  unsigned cages;
  unsigned ports_in_cage;
};
constexpr Panel kPanels[] = {{0xD2F0, "QM87", 40, 1}, {0xD2F2, "QM97", 32, 2}};

// In split-ready mode a switch has twice the ports, and the halves of n are 2n - 1 and 2n.
std::string label_by_model(const Node& node, const Port& port) {
  for (const Panel& panel : kPanels) {
    // A director has the same chips behind another panel.
    const bool managed = node.description.starts_with("MF");
    if (managed ? node.description.find(panel.model) == std::string::npos
                : node.device_id != panel.device_id) {
      continue;
    }
    const unsigned whole_ports = panel.cages * panel.ports_in_cage;
    const bool split_ready = node.port_count >= 2 * whole_ports;
    const unsigned whole = split_ready ? (port.number - 1U) / 2 : port.number - 1U;
    // The ports after those of the panel lead to devices inside the switch.
    if (whole >= whole_ports || (!split_ready && panel.ports_in_cage == 1)) return {};
    std::string label = fmt::format("1/{}", whole / panel.ports_in_cage + 1);
    if (panel.ports_in_cage > 1) label += fmt::format("/{}", whole % panel.ports_in_cage + 1);
    const bool fills_both_halves = port.number % 2 == 1 && port.rate.lanes == 4;
    if (split_ready && !fills_both_halves) label += fmt::format("/{}", 2 - port.number % 2);
    return label;
  }
  return {};
}

std::vector<std::string> labels_of(const Node& node, const PortLabels& given) {
  std::vector<std::string> labels;
  for (const Port& port : node.ports) {
    const auto found = given.find({node.guid, port.number});
    std::string label = found != given.end() && is_port_label(found->second) ? found->second
                        : node.is_switch() ? label_by_model(node, port)
                                           : "";
    if (label.empty() || parse_number(label) == port.number || port.number == 0) continue;
    labels.resize(port.number);
    labels.back() = std::move(label);
  }
  return labels;
}

}  // namespace

bool is_port_label(std::string_view text) {
  constexpr size_t kLongest = 32;
  const auto is_allowed = [](unsigned char c) { return c == '/' || (c < 0x80 && std::isalnum(c)); };
  return text.size() <= kLongest && std::ranges::all_of(text, is_allowed) &&
         text.find_first_of("0123456789") != text.npos;
}

std::optional<uint8_t> port_by_model(const Node& node, std::string_view label) {
  for (unsigned number = 1; number <= node.port_count; ++number) {
    for (const uint8_t lanes : {4, 2}) {
      if (label_by_model(node, {.number = uint8_t(number), .rate = {lanes}}) == label)
        return number;
    }
  }
  return {};
}

std::vector<std::string> assign_places(const Topology& topology, const PortLabels& labels,
                                       std::span<const RackEntry> racks, Names& names) {
  for (const Node& node : topology.nodes()) {
    names[node.guid].place = {.labels = labels_of(node, labels)};
  }
  return assign_racks(topology, racks, names);
}

std::vector<std::string> assign_racks(const Topology& topology, std::span<const RackEntry> racks,
                                      Names& names) {
  if (racks.empty()) return {};

  // A plan names thousands of nodes one by one, which must not take a pass over the nodes each.
  const std::vector<NodeListing> nodes = list_nodes(topology);
  std::vector<std::string> selectors, unmatched;
  for (const RackEntry& entry : racks) selectors.push_back(entry.selector);
  std::vector<Found> found = Directory(nodes, names).look_up(selectors);
  for (size_t i = 0; i < racks.size(); ++i) {
    if (found[i].selections.empty() && selectors[i].find_first_of("[*?,") != std::string::npos) {
      found[i].selections = match(selectors[i], nodes, names).found;
    }
    if (found[i].selections.empty()) unmatched.push_back(selectors[i]);
  }
  for (size_t i = 0; i < racks.size(); ++i) {
    const std::string height(trim(printable(racks[i].height)));
    for (const auto* selections : {&found[i].selections, &found[i].chips}) {
      for (const Selection& selection : *selections) {
        Place& place = names[selection.node].place;
        if (!racks[i].rack.empty()) place.rack = trim(printable(racks[i].rack));
        if (!height.empty()) place.height = parse_number(height) ? "U" + height : height;
      }
    }
  }
  return unmatched;
}

}  // namespace perfmgr::naming
