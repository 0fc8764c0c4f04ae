#include "perfmgr/history/period_names.h"

#include "perfmgr/history/stored_names.h"
#include "storage/reader.h"
#include "storage/tables/names_table.h"

namespace perfmgr::history {

PeriodNames::PeriodNames(Source& source)
    : stored_(source.stored_names()), period_{source.now(), Period::everything().until} {}

PeriodNames::PeriodNames(Source& source, Period period)
    : stored_(source.stored_names()), period_(period) {
  const auto former = storage::read_former_names(source.reader().database(), period.since);
  Names present;
  for (const FormerName& each : former) {
    if (const NodeName* name = stored_->find(each.node)) present.emplace(each.node, *name);
  }
  moves_ = naming::tenures_of(former, present);
}

PeriodNames PeriodNames::with_picked(std::unordered_map<Guid, naming::Picked> picked) const {
  PeriodNames names = *this;
  names.picked_ = std::move(picked);
  names.all_.reset();
  return names;
}

const Names& PeriodNames::all() const {
  if (moves_.empty()) return stored_->all();
  if (!all_) {
    Names names = stored_->all();
    for (const auto& [node, tenures] : moves_) names[node] = *find(node);
    all_ = std::make_shared<const Names>(std::move(names));
  }
  return *all_;
}

const NodeName* PeriodNames::find(Guid node) const {
  const auto moved = moves_.find(node);
  if (moved == moves_.end()) return stored_->find(node);
  if (const auto picked = picked_.find(node); picked != picked_.end()) return &picked->second.name;
  return &naming::tenure_at(moved->second, period_.until - Milliseconds(1)).name;
}

std::optional<reports::NamedPort> PeriodNames::named(const std::optional<PortKey>& port,
                                                     std::optional<Time> time) const {
  if (!port) return {};
  const auto moved = time ? moves_.find(port->node) : moves_.end();
  const NodeName* name =
      moved == moves_.end() ? find(port->node) : &naming::tenure_at(moved->second, *time).name;
  return reports::NamedPort{*port, name ? name->text() : to_string(port->node)};
}

const Periods& PeriodNames::tenure(Guid node) const {
  const auto found = picked_.find(node);
  return found == picked_.end() ? Periods::everything() : found->second.time;
}

}  // namespace perfmgr::history
