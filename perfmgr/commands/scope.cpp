#include "perfmgr/commands/scope.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

constexpr uint32_t kNowhere = UINT32_MAX;

std::vector<Guid> nodes_of(std::span<const naming::Selection> selections) {
  std::vector<Guid> nodes;
  for (const naming::Selection& selection : selections) {
    if (nodes.empty() || nodes.back() != selection.node) nodes.push_back(selection.node);
  }
  return nodes;
}

}  // namespace

Scale scale_of(const Node& node, const Port& port) {
  return {port.rate.data_bytes_per_second(), stall_scale(node, port)};
}

Scope::Scope(Context& context, std::span<const std::string> selectors, Period period)
    : Scope(context, selectors, period, "") {}

Scope::Scope(Context& context, Period period)
    : Scope(context, context.arguments().all("selector"), period,
            context.arguments().get_or("type", "")) {}

Scope::Scope(Context& context, std::span<const std::string> selectors, Period period,
             std::string_view type) {
  const Time end = period.until - Milliseconds(1);
  const auto selections =
      selectors.empty() ? std::vector<naming::Selection>() : context.select(selectors, period);
  topology_ = std::make_unique<Topology>(
      selectors.empty() ? context.reader().topology(end)
                        : context.reader().topology(end, nodes_of(selections)));
  first_positions_.assign(topology_->nodes().size(), kNowhere);
  const auto wanted = [&](const Node& node) {
    return type.empty() || to_string(node.type) == type;
  };
  if (selectors.empty()) {
    for (const Node& node : topology_->nodes()) {
      if (wanted(node)) add(node, {});
    }
  }
  for (const naming::Selection& selection : selections) {
    const Node* node = topology_->node(selection.node);
    if (node && wanted(*node)) add(*node, selection.port);
  }
  if (keys_.empty() && !selections.empty()) {
    const naming::Selection& first = selections.front();
    const Node* node = topology_->node(first.node);
    const std::string name = name_of(context.names(), first.node);
    if (!node) throw UsageError("{} was not yet in the fabric then. Try a later time.", name);
    if (!wanted(*node)) throw UsageError("nothing that the selector names is of type {}.", type);
    throw UsageError("{} has had no cable in port {}. 'perfmgr-query ports' lists those that have.",
                     name, first.port.value_or(1));
  }
  load_earlier_rates(context, period);
}

void Scope::add(const Node& node, std::optional<uint8_t> only_port) {
  uint32_t& first = first_positions_[&node - topology_->nodes().data()];
  if (first == kNowhere) first = keys_.size();
  for (const Port& port : node.ports) {
    if (only_port && port.number != *only_port) continue;
    keys_.push_back({node.guid, port.number});
    places_.push_back({&node, &port});
  }
}

void Scope::load_earlier_rates(Context& context, Period period) {
  for (const storage::RateChange& change : context.reader().rate_changes(period)) {
    if (find(change.port)) earlier_rates_[change.port].push_back({change.time, change.before});
  }
}

std::optional<size_t> Scope::find(PortKey key) const {
  const std::optional<size_t> node = topology_->position(key.node);
  if (!node) return {};
  for (size_t i = first_positions_[*node]; i < keys_.size() && keys_[i].node == key.node; ++i) {
    if (keys_[i] == key) return i;
  }
  return {};
}

Scale Scope::scale(size_t position, Time time) const {
  Port then = port(position);
  if (const auto found = earlier_rates_.find(keys_[position]); found != earlier_rates_.end()) {
    const auto earlier = std::ranges::upper_bound(found->second, time, {}, &EarlierRate::until);
    if (earlier != found->second.end()) then.rate = earlier->rate;
  }
  return scale_of(node(position), then);
}

std::vector<Time> Scope::rate_changes(size_t position) const {
  std::vector<Time> times;
  if (const auto found = earlier_rates_.find(keys_[position]); found != earlier_rates_.end()) {
    for (const EarlierRate& earlier : found->second) times.push_back(earlier.until);
  }
  return times;
}

Option type_option() {
  Option option{
      .name = "type", .value_name = "TYPE", .help = "Only the ports of this type of node"};
  for (const NodeType type :
       {NodeType::Adapter, NodeType::Switch, NodeType::Router, NodeType::AggregationNode}) {
    option.choices.emplace_back(to_string(type));
  }
  return option;
}

}  // namespace perfmgr::commands
