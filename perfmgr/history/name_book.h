#pragma once

#include "naming/switch_map.h"
#include "naming/tenure.h"
#include "storage/reader.h"

namespace perfmgr::history {

// The stored names as of a period, under a switch map if one is given. It reads no more of them
// than it must, and what it returns stays valid for as long as it lives.
class NameBook {
 public:
  NameBook(storage::Reader& reader, std::optional<naming::SwitchMap> map)
      : reader_(reader), map_(std::move(map)) {}

  // From now on, nodes have the names that they had at the end of this.
  void set_period(Period period);
  // Sets the period too. A node that is picked by an earlier name goes by that.
  naming::Matches match(naming::Matcher matcher, std::string_view selector, Period period);

  const Names& all();
  // Null if the node has no name.
  const NodeName* find(Guid node);
  const NodeName* find(Guid node, Time time);
  // When the node had the name that it was picked by; nearly always, everything.
  const Periods& tenure(Guid node) const;

  // Sentences on those of the nodes whose host has changed since the period began.
  std::vector<std::string> describe_moves(std::span<const naming::Selection> selections) const;
  // How many nodes changed their host within the period.
  size_t moves() const;

 private:
  storage::Reader& reader_;
  std::optional<naming::SwitchMap> map_;
  std::optional<Names> all_;
  Names few_;
  std::optional<Period> period_;
  naming::Tenures tenures_;
  std::unordered_map<Guid, Periods> in_part_;
};

}  // namespace perfmgr::history
