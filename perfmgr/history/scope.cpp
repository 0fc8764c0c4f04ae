#include "perfmgr/history/scope.h"

#include <algorithm>
#include <unordered_set>

#include "fabric/tier.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

constexpr uint32_t kNowhere = UINT32_MAX;

// The ports that the question's tier and uplinks leave.
std::unordered_set<PortKey> ports_in_tier(const Topology& whole, const Question& question) {
  const std::vector<unsigned> tier = tiers(whole);
  const auto tier_of = [&](const Node* node) { return tier[node - whole.nodes().data()]; };
  std::unordered_set<PortKey> ports;
  for (const Node& node : whole.nodes()) {
    if (!node.is_switch() || (question.tier && tier_of(&node) != question.tier)) continue;
    for (const Port& port : node.ports) {
      const auto far = far_end_of(whole, CableEnd{&node, &port});
      if (question.uplinks && (!far || tier_of(far->node) <= tier_of(&node))) continue;
      ports.insert({node.guid, port.number});
      if (far && question.both_ends) ports.insert(far->key());
    }
  }
  return ports;
}

}  // namespace

Scope::Scope(Source& source, const Question& question)
    : Scope(source, select(source, question.selectors, question.period, question.skip_unknown),
            question) {}

Scope::Scope(Source& source, PeriodNames names)
    : Scope(source, Selected{.names = std::move(names)}, {}) {}

Scope::Scope(Source& source, Selected selected, const Question& question)
    : source_(source), names_(std::move(selected.names)), has_selectors_(!selected.ports.empty()) {
  const std::span<const naming::Selection> selections = selected.ports;
  const Period period = names_.period();
  load_topology(selections, period);
  first_positions_.assign(topology_->nodes().size(), kNowhere);
  std::optional<std::unordered_set<PortKey>> in_tier;
  if (question.tier || question.uplinks) {
    in_tier =
        selections.empty()
            ? ports_in_tier(*topology_, question)
            : ports_in_tier(source.reader().topology(period.until - Milliseconds(1)), question);
  }
  const auto kept = [&](PortKey port) { return !in_tier || in_tier->contains(port); };
  const std::optional<NodeType> type = question.type;
  const auto wanted = [&](const Node& node) { return !type || node.type == type; };
  if (selections.empty()) {
    for (const Node& node : topology_->nodes()) {
      if (wanted(node)) add(node, kept);
    }
  }
  for (const naming::Selection& selection : selections) {
    const Node* node = topology_->node(selection.node);
    if (node && wanted(*node))
      add(*node, [&](PortKey port) { return selection.covers(port) && kept(port); });
  }
  if (keys_.empty() && !selections.empty() && !in_tier) {
    const naming::Selection& first = selections.front();
    const Node* node = topology_->node(first.node);
    const std::string name = names_.text(first.node);
    if (!node) throw UsageError("{} was not yet in the fabric then. Try a later time.", name);
    if (!wanted(*node))
      throw UsageError("nothing that the selector names is of type {}.", to_string(*type));
    throw UsageError("{} has had no cable in port {}. 'perfmgr-query ports' lists those that have.",
                     name, first.port.value_or(1));
  }
  find_heirs(period);
}

void Scope::load_topology(std::span<const naming::Selection> selections, Period period) {
  storage::Reader& reader = source_.reader();
  const Time end = period.until - Milliseconds(1);
  const std::vector<Guid> nodes = nodes_of(selections);
  Topology topology = nodes.empty() ? reader.topology(end) : reader.topology(end, nodes);
  for (const Guid node : nodes) {
    if (names_.tenure(node) == Periods::everything()) continue;
    const Period tenure = names_.tenure(node).hull();
    if (tenure.until > end) continue;
    // By the end it has the cables of its next host.
    const Topology before = reader.topology(std::max(period.since, tenure.since), {&node, 1});
    if (const Node* then = before.node(node)) topology.set_node(*then);
  }
  topology_ = std::make_unique<Topology>(std::move(topology));
}

void Scope::find_heirs(Period period) {
  const auto has_left = [&](const Node& node) {
    const Periods& tenure = names_.tenure(node.guid);
    if (tenure != Periods::everything() && tenure.hull().until < period.until) return true;
    const NodeName* name = node.present ? nullptr : names_.find(node.guid);
    return name && name->replaced_by;
  };
  const std::span<const Node> nodes = topology_->nodes();
  if (nodes.size() < 2 || std::ranges::none_of(nodes, has_left)) return;
  std::unordered_map<std::string, const Node*> holders;
  const auto name = [&](const Node& node) { return names_.text(node.guid); };
  for (const Node& node : nodes) {
    const Node*& holder = holders[name(node)];
    if (!holder || (has_left(*holder) && (node.present || !has_left(node)))) holder = &node;
  }
  for (const Node& node : nodes) {
    const Node* holder = holders[name(node)];
    if (holder != &node && has_left(node)) heirs_[node.guid] = holder->guid;
  }
  for (size_t i = 0; i < size(); ++i) {
    const auto successor = find({heir(i), keys_[i].number});
    if (!successor || *successor == i) continue;
    places_[i].superseded = true;
    predecessors_[*successor].push_back(i);
  }
}

std::span<const uint32_t> Scope::predecessors(size_t position) const {
  const auto found = predecessors_.find(position);
  return found == predecessors_.end() ? std::span<const uint32_t>() : found->second;
}

Guid Scope::heir(size_t position) const {
  const auto found = heirs_.find(keys_[position].node);
  return found == heirs_.end() ? keys_[position].node : found->second;
}

const Periods& Scope::tenure(size_t position) const { return names_.tenure(keys_[position].node); }

void Scope::add(const Node& node, const std::function<bool(PortKey)>& wanted) {
  uint32_t& first = first_positions_[&node - topology_->nodes().data()];
  if (first == kNowhere) first = keys_.size();
  for (const Port& port : node.ports) {
    if (!wanted({node.guid, port.number})) continue;
    keys_.push_back({node.guid, port.number});
    places_.push_back({&node, &port});
  }
}

void Scope::load_rates() const {
  std::vector<Guid> nodes;
  if (has_selectors_) {
    for (const Node& node : topology_->nodes()) nodes.push_back(node.guid);
  }
  rates_.emplace();
  source_.reader().rate_changes(names_.period(), nodes, [&](const storage::RateChange& change) {
    const std::optional<size_t> position = find(change.port);
    if (!position) return;
    rates_->resize(size());
    std::vector<RateSpan>& spans = (*rates_)[*position];
    // The load of the first is from before the period too.
    if (spans.empty()) {
      spans.push_back({change.time, change.before});
    } else {
      spans.back() = {change.time, change.before, change.load};
    }
    spans.push_back({Time::max(), change.after});
  });
}

std::optional<size_t> Scope::find(PortKey key) const {
  const std::optional<size_t> node = topology_->position(key.node);
  if (!node) return {};
  for (size_t i = first_positions_[*node]; i < keys_.size() && keys_[i].node == key.node; ++i) {
    if (keys_[i] == key) return i;
  }
  return {};
}

std::optional<size_t> Scope::far_end(size_t position) const {
  const std::optional<CableEnd> far = far_end_of(*topology_, end(position));
  const std::optional<size_t> found = far ? find(far->key()) : std::nullopt;
  return found && !superseded(*found) ? found : std::nullopt;
}

std::span<const RateSpan> Scope::rates(size_t position) const {
  if (!rates_) load_rates();
  return rates_->empty() ? std::span<const RateSpan>() : (*rates_)[position];
}

LinkScale Scope::scale(size_t position, LinkRate rate) const {
  Port then = port(position);
  then.rate = rate;
  return link_scale(node(position), then);
}

std::vector<End> ends_of(const Scope& scope, bool far_ends) {
  std::vector<End> ends;
  std::unordered_map<PortKey, size_t> added;
  for (size_t i = 0; i < scope.size(); ++i) {
    const Port& port = scope.port(i);
    const Periods& tenure = scope.tenure(i);
    ends.push_back({scope.keys()[i], port.far_end, port.rate, port.up(), tenure});
    if (!far_ends || !port.far_end || scope.find(*port.far_end)) continue;
    // A port that is down remembers a far end which may have another cable by now.
    if (!port.up()) continue;
    const auto [entry, fresh] = added.try_emplace(*port.far_end, ends.size());
    if (fresh) {
      ends.push_back({*port.far_end, scope.keys()[i], port.rate, true, tenure});
    } else {
      ends[entry->second].tenure.add(tenure);
    }
  }
  return ends;
}

}  // namespace perfmgr::history
