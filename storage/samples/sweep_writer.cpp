#include "storage/samples/sweep_writer.h"

#include <algorithm>
#include <cassert>

#include "storage/codec/frame.h"
#include "storage/samples/checkpoints.h"
#include "storage/samples/segments.h"
#include "storage/tables/fabric_sum_table.h"

namespace perfmgr::storage {
namespace {

bool shows_nothing(const Sample& sample) {
  return sample.cleared.empty() && sample.deltas == Counts{};
}

template <typename T>
std::span<const T* const> in_block(const std::vector<const T*>& by_number, BlockId block) {
  return std::span(by_number).subspan(port_at(block, 0), kBlockPorts);
}

template <typename T>
bool any_in_block(const std::vector<const T*>& by_number, BlockId block) {
  return std::ranges::any_of(in_block(by_number, block), std::identity());
}

class SweepWriter {
 public:
  SweepWriter(Database& database, const SweepRecord& record, const Ledger& ledger,
              PortDirectory& directory)
      : database_(database),
        record_(record),
        ledger_(ledger),
        directory_(directory),
        known_blocks_(directory.block_count()) {
    const size_t known = directory.entries().size();
    baselines_ = by_number(record.baselines);
    samples_ = by_number(record.samples);
    for (const SlowReading& reading : record.slow_readings) number(reading.subject);
    for (const DetailSample& detail : record.details) number(detail.port);
    if (directory.entries().size() != known) {
      write_state(database, state::kPortCount, std::ssize(directory.entries()));
    }
    baselines_.resize(port_at(directory.block_count(), 0));
    samples_.resize(baselines_.size());
  }

  std::vector<BlockId> write(const RunInfo& run, SweepAdder& adder) {
    const bool health = run.mode == Mode::Health;
    const bool leaving_health = !health && has_read_times(database_);
    std::vector<const Sample*> stored = samples_;
    if (health) {
      std::ranges::replace_if(
          stored, [](const Sample* sample) { return sample && shows_nothing(*sample); }, nullptr);
      write_read_times(database_, read_times());
    }
    auto blocks = write_frame(stored, run, adder);
    if (leaving_health) drop_read_times(database_);
    // Baselines are kept in checkpoints alone.
    for (BlockId block = 0; block < directory_.block_count(); ++block) {
      if (leaving_health || any_in_block(baselines_, block) || block >= known_blocks_) {
        write_checkpoint(database_, directory_, block, ledger_after(block));
      }
    }
    return blocks;
  }

 private:
  PortId number(PortKey port) { return directory_.number(database_, port, *record_.topology); }

  template <typename T>
  std::vector<const T*> by_number(const std::vector<T>& items) {
    std::vector<const T*> found(directory_.entries().size());
    for (const T& item : items) {
      const PortId id = number(item.port);
      if (id >= found.size()) found.resize(id + 1);
      assert(!found[id]);
      found[id] = &item;
    }
    return found;
  }

  std::vector<BlockId> write_frame(const std::vector<const Sample*>& samples, const RunInfo& run,
                                   SweepAdder& adder) {
    std::vector<std::pair<BlockId, Bytes>> sheets;
    Period times{Time::max(), Time::min()};
    for (BlockId block = 0; block < directory_.block_count(); ++block) {
      if (!any_in_block(samples, block)) continue;
      sheets.emplace_back(block, encode_frame(in_block(samples, block)));
      for (const Sample* sample : in_block(samples, block)) {
        if (!sample) continue;
        times = {std::min(times.since, sample->time),
                 std::max(times.until, sample->time + Milliseconds(1))};
      }
    }
    std::vector<BlockId> blocks;
    if (sheets.empty()) return blocks;
    write_fabric_sums(
        database_, times, finest_sums(directory_.entries().size(), run.interval),
        run.mode == Mode::Profile ? std::optional(adder.add_up(record_)) : std::nullopt);
    const int64_t frame = add_frame(database_, times, run);
    for (const auto& [block, sheet] : sheets) {
      database_.run("INSERT INTO sheets VALUES (?, ?)", row_id(frame, block), sheet);
      blocks.push_back(block);
    }
    return blocks;
  }

  const Tally* tally_before(PortId id) const {
    const auto entries = directory_.entries();
    return id < entries.size() && entries[id].used ? ledger_.find(entries[id].port) : nullptr;
  }

  std::vector<Time> read_times() const {
    std::vector<Time> times(directory_.entries().size());
    for (PortId id = 0; id < times.size(); ++id) {
      if (samples_[id] || baselines_[id]) {
        times[id] = samples_[id] ? samples_[id]->time : baselines_[id]->time;
      } else {
        const Tally* tally = tally_before(id);
        times[id] = tally ? tally->time : times[id ? id - 1 : 0];
      }
    }
    return times;
  }

  Ledger ledger_after(BlockId block) const {
    Ledger after;
    for (PortId id = port_at(block, 0); id < port_at(block + 1, 0); ++id) {
      if (const Tally* tally = tally_before(id)) after.restore(*tally);
      if (baselines_[id]) after.apply(*baselines_[id]);
      if (samples_[id]) after.apply(*samples_[id]);
    }
    return after;
  }

  Database& database_;
  const SweepRecord& record_;
  const Ledger& ledger_;
  PortDirectory& directory_;
  BlockId known_blocks_;
  // By number, for whole blocks.
  std::vector<const Baseline*> baselines_;
  std::vector<const Sample*> samples_;
};

}  // namespace

std::vector<BlockId> write_counts(Database& database, const SweepRecord& record, const RunInfo& run,
                                  const Ledger& ledger, PortDirectory& directory,
                                  SweepAdder& adder) {
  return SweepWriter(database, record, ledger, directory).write(run, adder);
}

}  // namespace perfmgr::storage
