#include "storage/samples/checkpoints.h"

#include "storage/codec/frame.h"
#include "storage/tables/blob_table.h"
#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

// After the counters' values come what each has lost to clears, and then these.
constexpr size_t kTime = 2 * kSweptCount;
constexpr size_t kTrafficAge = kTime + 1;
constexpr size_t kPresentAndWide = kTime + 2;

uint64_t count_of(Time time) { return time.time_since_epoch().count(); }
Time time_of(uint64_t count) { return Time(Milliseconds(int64_t(count))); }

Tally read_tally(SheetReader& sheet, size_t slot, PortKey port) {
  const auto value = [&](size_t number) { return sheet.column(number)[slot]; };
  Tally tally{port, time_of(value(kTime)), time_of(value(kTime) - value(kTrafficAge)),
              low_set(value(kPresentAndWide)), high_set(value(kPresentAndWide))};
  for (size_t i = 0; i < kSweptCount; ++i) {
    tally.values.values[i] = value(i);
    tally.totals.values[i] = value(i) + value(kSweptCount + i);
  }
  return tally;
}

std::vector<Time> read_read_times(Database& database, ReadObserver& observer) {
  std::vector<Time> times;
  BlobTable(database, "read_times", observer).read(0, [&](ByteView blob) {
    BlobReader reader;
    reader.open(blob);
    for (uint64_t time = 0; !reader.done();)
      times.push_back(time_of(time += unzigzag(reader.number())));
  });
  return times;
}

class Recovery {
 public:
  Recovery(Database& database, std::span<const PortKey> ports, ReadObserver& observer)
      : database_(database),
        ports_(ports),
        checkpoints_(database, "checkpoints", observer),
        sheets_(database, "sheets", observer),
        last_frame_(read_state(database, state::kLastFrame)),
        sealed_frame_(read_state(database, state::kSealedFrame)),
        read_times_(read_read_times(database, observer)) {}

  void recover(const BlockChoice& choice, RecoveredLedger& result) {
    Ledger& ledger = result.ledger;
    const auto restored = checkpoints_.read(choice.block, [&](ByteView blob) {
      for_each_row(blob, choice, [&](size_t slot, PortKey port) {
        ledger.restore(read_tally(sheet_, slot, port));
      });
    });
    // Without tallies these ports get new baselines, which costs one sample each.
    if (restored != BlobTable::Outcome::Used) return;
    if (replay(choice, ledger)) result.replayed.push_back(choice.block);
    for (const auto [slot, cell] : choice.targets) {
      const PortId number = port_at(choice.block, slot);
      const Tally* tally = number < read_times_.size() ? ledger.find(ports_[cell]) : nullptr;
      if (!tally) continue;
      Tally timed = *tally;
      timed.time = read_times_[number];
      ledger.restore(timed);
    }
  }

 private:
  template <typename Visit>
  void for_each_row(ByteView blob, const BlockChoice& choice, Visit visit) {
    sheet_.open(blob);
    for (size_t slot = SIZE_MAX; const Target& target : choice.targets) {
      if (target.slot != slot && sheet_.slots()[target.slot])
        visit(target.slot, ports_[target.cell]);
      slot = target.slot;
    }
  }

  bool replay(const BlockChoice& choice, Ledger& ledger) {
    const int64_t saved =
        *database_.integer("SELECT frame FROM checkpoints WHERE id = ?", choice.block);
    bool any = false;
    Sample sample;
    for (int64_t frame = std::max(saved, sealed_frame_) + 1; frame <= last_frame_; ++frame) {
      sheets_.read(row_id(frame, choice.block), [&](ByteView blob) {
        any = true;
        for_each_row(blob, choice, [&](size_t slot, PortKey port) {
          sample.port = port;
          read_sample(sheet_, slot, sample);
          ledger.apply(sample);
        });
      });
    }
    return any;
  }

  Database& database_;
  std::span<const PortKey> ports_;
  BlobTable checkpoints_;
  BlobTable sheets_;
  int64_t last_frame_;
  int64_t sealed_frame_;
  std::vector<Time> read_times_;
  SheetReader sheet_;
};

}  // namespace

void write_checkpoint(Database& database, const PortDirectory& directory, BlockId block,
                      const Ledger& ledger) {
  std::array<SheetColumn, kPresentAndWide + 1> columns{};
  SlotSet slots;
  const auto entries = directory.block(block);
  for (size_t slot = 0; slot < entries.size(); ++slot) {
    const Tally* tally = entries[slot].used ? ledger.find(entries[slot].port) : nullptr;
    if (!tally) continue;
    slots.set(slot);
    for (size_t i = 0; i < kSweptCount; ++i) {
      columns[i][slot] = tally->values.values[i];
      columns[kSweptCount + i][slot] = tally->totals.values[i] - tally->values.values[i];
    }
    columns[kTime][slot] = count_of(tally->time);
    columns[kTrafficAge][slot] = count_of(tally->time) - count_of(tally->traffic_time);
    columns[kPresentAndWide][slot] = pack(tally->present, tally->wide);
  }
  database.run("REPLACE INTO checkpoints VALUES (?, ?, ?)", block,
               read_state(database, state::kLastFrame), encode_sheet(slots, columns));
}

void write_read_times(Database& database, std::span<const Time> times) {
  BlobWriter blob;
  for (uint64_t previous = 0; const Time time : times) {
    blob.number(zigzag(count_of(time) - previous));
    previous = count_of(time);
  }
  database.run("REPLACE INTO read_times VALUES (0, ?)", blob.finish());
}

bool has_read_times(Database& database) {
  return database.integer("SELECT id FROM read_times").has_value();
}

void drop_read_times(Database& database) { database.run("DELETE FROM read_times"); }

RecoveredLedger recover_ledger(Database& database, const PortChoice& choice,
                               std::span<const PortKey> ports, ReadObserver& observer) {
  const Transaction reading(database, Access::Read);
  Recovery recovery(database, ports, observer);
  RecoveredLedger result;
  for (const BlockChoice& block : choice) recovery.recover(block, result);
  return result;
}

RecoveredLedger recover_ledger(Database& database, const PortDirectory& directory,
                               ReadObserver& observer) {
  std::vector<PortKey> ports;
  std::vector<std::pair<PortId, uint32_t>> cells;
  for (const PortDirectory::Entry& entry : directory.entries()) {
    if (entry.used) cells.emplace_back(ports.size(), ports.size());
    ports.push_back(entry.port);
  }
  return recover_ledger(database, choose_numbers(std::move(cells)), ports, observer);
}

}  // namespace perfmgr::storage
