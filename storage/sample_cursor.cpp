#include "storage/sample_cursor.h"

#include "storage/names_table.h"

namespace perfmgr::storage {

SampleCursor::SampleCursor(Database& database) : database_(database), blocks_(database, watch_) {
  const Names names = read_names(database);
  for (Statement rows = database.query("SELECT node_guid, port, id FROM ports"); rows.step();) {
    const PortKey key = rows.port(0);
    const auto name = names.find(key.node);
    ports_.push_back({PortId(rows.integer(2)), key, to_string(key.node), name_of(names, key.node),
                      name == names.end() ? "" : name->second.host, name_of(names, key)});
  }
}

void SampleCursor::start(const std::function<bool(const NamedPort&)>& wanted, Period period,
                         CounterSet counters) {
  std::vector<std::pair<PortId, uint32_t>> cells;
  for (uint32_t cell = 0; cell < ports_.size(); ++cell) {
    if (wanted(ports_[cell])) cells.emplace_back(ports_[cell].id, cell);
  }
  choice_ = choose_numbers(std::move(cells));
  period_ = clip_to_excerpt(database_, period);
  counters_ = counters;
  segments_ = segments_in(database_, period_);
  step_ = 0;
  refill();
}

void SampleCursor::advance() {
  if (++next_ == samples_.size()) refill();
}

void SampleCursor::refill() {
  samples_.clear();
  next_ = 0;
  for (; samples_.empty() && step_ < segments_.size() * choice_.size(); ++step_) {
    const BlockChoice& block = choice_[step_ % choice_.size()];
    const Segment& segment = segments_[step_ / choice_.size()];
    blocks_.load(segment, block.block, segment.times);
    blocks_.read(block.slots, counters_, [&](size_t slot, const Series& series) {
      const uint32_t cell = block.targets_of(slot).front().cell;
      int64_t ordinal = segment.first_frame;
      series.for_each_sample(ports_[cell].key, segment.times, counters_, [&](const Sample& sample) {
        const int64_t identity =
            row_id(ordinal++, block.block) * int64_t{kBlockPorts} + int64_t(slot);
        if (period_.contains(sample.time)) samples_.push_back({cell, identity, sample});
      });
    });
  }
}

}  // namespace perfmgr::storage
