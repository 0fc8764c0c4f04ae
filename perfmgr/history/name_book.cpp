#include "perfmgr/history/name_book.h"

#include <algorithm>

#include "base/units.h"
#include "naming/namer.h"
#include "perfmgr/history/quick_select.h"
#include "storage/tables/names_table.h"

namespace perfmgr::history {

void NameBook::set_period(Period period) {
  if (std::exchange(period_, period) == period) return;
  for (const auto& [node, tenures] : tenures_) (*all_)[node] = tenures.back().name;
  in_part_.clear();
  const auto former = storage::read_former_names(reader_.database(), period.since);
  tenures_ = former.empty() ? naming::Tenures() : naming::tenures_of(former, all());
  for (const auto& [node, tenures] : tenures_) {
    (*all_)[node] = naming::tenure_at(tenures, period.until - Milliseconds(1)).name;
  }
}

naming::Matches NameBook::match(naming::Matcher matcher, std::string_view selector, Period period) {
  set_period(period);
  if (!map_ && tenures_.empty()) {
    if (auto found = quick_select(reader_, selector, period); !found.empty()) return {found};
  }
  naming::DatedMatches dated =
      naming::match_as_of(period, matcher, selector, reader_.nodes(period), all(), tenures_);
  for (auto& [node, picked] : dated.in_part) {
    (*all_)[node] = picked.name;
    in_part_.insert_or_assign(node, std::move(picked.time));
  }
  return std::move(dated.matches);
}

const Names& NameBook::all() {
  if (!all_) {
    all_ = reader_.names();
    if (map_) naming::apply_map(*map_, *all_);
  }
  return *all_;
}

const NodeName* NameBook::find(Guid node) {
  // Most answers name a few nodes, and reading every name would take longer than the rest.
  constexpr size_t kMostSingleLookups = 256;
  const bool singly = !all_ && !map_ && few_.size() < kMostSingleLookups;
  if (singly && !few_.contains(node)) few_.merge(reader_.names({&node, 1}));
  const Names& names = singly ? few_ : all();
  const auto found = names.find(node);
  return found == names.end() ? nullptr : &found->second;
}

const NodeName* NameBook::find(Guid node, Time time) {
  const auto found = tenures_.find(node);
  return found == tenures_.end() ? find(node) : &naming::tenure_at(found->second, time).name;
}

const Periods& NameBook::tenure(Guid node) const {
  const auto found = in_part_.find(node);
  return found == in_part_.end() ? Periods::everything() : found->second;
}

std::vector<std::string> NameBook::describe_moves(
    std::span<const naming::Selection> selections) const {
  std::vector<std::string> sentences;
  std::optional<Guid> previous;
  for (const naming::Selection& selection : selections) {
    const auto found = tenures_.find(selection.node);
    if (std::exchange(previous, selection.node) == selection.node || found == tenures_.end())
      continue;
    const std::vector<naming::Tenure>& tenures = found->second;
    sentences.push_back(fmt::format(
        "{} was '{}' until {}, and then '{}'.{}", to_string(selection.node), tenures[0].name.text(),
        format_local(tenures[0].period.until), tenures[1].name.text(),
        in_part_.contains(selection.node) ? " Only its time under the name given counts." : ""));
  }
  return sentences;
}

size_t NameBook::moves() const {
  return std::ranges::count_if(
      tenures_, [&](const auto& entry) { return entry.second[0].period.until < period_->until; });
}

}  // namespace perfmgr::history
