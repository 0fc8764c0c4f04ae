#include "storage/series/last_readings.h"

#include <fmt/format.h>

#include <algorithm>

#include "fabric/properties.h"
#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

constexpr std::string_view kTable = "slow_readings";
constexpr std::string_view kRun = "slow_run";
constexpr size_t kRowBytes = 256 << 10;
constexpr size_t kLeastBytesToCompact = 16 << 10;

// Splits off the first of a port's entries.
ByteView take_entry(ByteView& entries) {
  const size_t size = take_number(entries);
  const ByteView entry = entries.first(size);
  entries = entries.subspan(size);
  return entry;
}

uint64_t source_of(ByteView entry) { return take_number(entry); }

// FNV-1a, which is the same in every release. 0 for no properties.
uint64_t digest_of(std::span<const PropertyValue> properties) {
  if (properties.empty()) return 0;
  uint64_t digest = 0xcbf29ce484222325;
  const auto add = [&](uint64_t word) { digest = (digest ^ word) * 0x100000001b3; };
  const auto add_text = [&](std::string_view text) {
    for (const char letter : text) add(uint8_t(letter));
    add(0);
  };
  for (const auto& [property, value] : properties) {
    add_text(info(property).name);
    add(value.index());
    if (const auto* text = std::get_if<std::string>(&value)) add_text(*text);
    if (const auto* number = std::get_if<double>(&value)) add_text(fmt::to_string(*number));
  }
  return digest;
}

struct Entry {
  uint64_t digest = 0;
  uint64_t run = 0;
  SlowReading reading;
};

Entry unpack(ByteView bytes) {
  Entry entry;
  SlowReading& reading = entry.reading;
  reading.source = uint16_t(take_number(bytes));
  entry.digest = take_number(bytes);
  reading.layout = uint8_t(take_number(bytes));
  reading.time = Time(Milliseconds(take_number(bytes)));
  entry.run = take_number(bytes);
  reading.instant = Instant(Milliseconds(take_number(bytes)));
  while (!bytes.empty()) {
    const auto counter = Counter(take_number(bytes));
    reading.counters.push_back({.counter = counter, .value = take_number(bytes)});
  }
  return entry;
}

Bytes pack(const SlowReading& reading, uint64_t digest, uint64_t run) {
  const auto instant = std::chrono::floor<Milliseconds>(reading.instant.time_since_epoch());
  Bytes bytes;
  bytes.reserve(32 + 8 * reading.counters.size());
  for (const uint64_t number :
       {uint64_t{reading.source}, digest, uint64_t{reading.layout},
        uint64_t(reading.time.time_since_epoch().count()), run, uint64_t(instant.count())}) {
    append_number(bytes, number);
  }
  for (const CounterValue& each : reading.counters) {
    append_number(bytes, index(each.counter));
    append_number(bytes, each.value);
  }
  return bytes;
}

// Adds entries to the table, in rows of a bounded size.
class RowWriter {
 public:
  explicit RowWriter(Database& database) : database_(database) {}

  void add(PortId port, ByteView entry) {
    blob_.number(port);
    blob_.section(entry);
    bytes_ += entry.size();
    if (bytes_ >= kRowBytes) finish();
  }
  void finish() {
    if (std::exchange(bytes_, 0) == 0) return;
    database_.run("INSERT INTO slow_readings (data) VALUES (?)",
                  std::exchange(blob_, BlobWriter()).finish());
  }

 private:
  Database& database_;
  BlobWriter blob_;
  size_t bytes_ = 0;
};

}  // namespace

LastReadings::LastReadings(Database& database, ReadObserver& observer)
    : run_(read_state(database, kRun) + 1) {
  const Transaction reading(database, Access::Read);
  const uint64_t port_count = read_state(database, state::kPortCount);
  BlobTable table(database, kTable, observer);
  BlobReader blob;
  // A damaged row may have replaced any reading before it, and growth taken from the older one
  // would be counted twice. So those are all forgotten, and the next compaction drops them.
  size_t skipped = observer.skipped;
  const auto forget_if_damaged = [&] {
    if (std::exchange(skipped, observer.skipped) == observer.skipped) return;
    ports_.clear();
    live_bytes_ = 0;
    stored_bytes_ = SIZE_MAX / 2;
  };
  table.for_each_id(0, INT64_MAX, [&](int64_t id) {
    forget_if_damaged();
    table.read(id, [&](ByteView bytes) {
      for (blob.open(bytes); !blob.done();) {
        const auto port = PortId(blob.number(port_count));
        replace(port, blob.section());
      }
    });
  });
  forget_if_damaged();
}

ByteView LastReadings::entry(PortId port, uint16_t source) const {
  for (ByteView rest = port < ports_.size() ? ports_[port] : ByteView(); !rest.empty();) {
    const ByteView each = take_entry(rest);
    if (source_of(each) == source) return each;
  }
  return {};
}

void LastReadings::replace(PortId port, ByteView entry) {
  const uint64_t source = source_of(entry);
  if (port >= ports_.size()) ports_.resize(port + 1);
  Bytes& entries = ports_[port];
  for (ByteView rest = entries; !rest.empty();) {
    const auto start = entries.end() - std::ssize(rest);
    const ByteView each = take_entry(rest);
    if (source_of(each) != source) continue;
    live_bytes_ -= each.size();
    entries.erase(start, entries.end() - std::ssize(rest));
    break;
  }
  entries.reserve(entries.size() + entry.size() + 2);  // rather than let it double
  append_number(entries, entry.size());
  entries.insert(entries.end(), entry.begin(), entry.end());
  live_bytes_ += entry.size();
  stored_bytes_ += entry.size();
}

std::optional<SlowReading> LastReadings::find(PortId port, uint16_t source) const {
  const ByteView bytes = entry(port, source);
  if (bytes.empty()) return {};
  Entry found = unpack(bytes);
  if (found.run != run_) found.reading.instant = {};
  return std::move(found.reading);
}

bool LastReadings::prepare(PortId port, const SlowReading& reading, Changes& changes) const {
  const std::pair key(port, reading.source);
  const uint64_t digest = digest_of(reading.properties);
  bool changed = false;
  if (digest != 0) {
    const auto pending = changes.find(key);
    const ByteView last = pending != changes.end() ? pending->second : entry(port, reading.source);
    changed = last.empty() || unpack(last).digest != digest;
  }
  if (changed || !reading.counters.empty()) changes[key] = pack(reading, digest, run_);
  return changed;
}

void LastReadings::write(Database& database, const Changes& changes) const {
  if (changes.empty()) return;
  RowWriter rows(database);
  for (const auto& [key, entry] : changes) rows.add(key.first, entry);
  rows.finish();
  if (uint64_t(read_state(database, kRun)) != run_) write_state(database, kRun, int64_t(run_));
}

void LastReadings::apply(const Changes& changes) {
  for (const auto& [key, entry] : changes) replace(key.first, entry);
}

void LastReadings::compact(Database& database) {
  if (stored_bytes_ < std::max(2 * live_bytes_, kLeastBytesToCompact)) return;
  Transaction transaction(database, Access::Write);
  database.run("DELETE FROM slow_readings");
  RowWriter rows(database);
  for (PortId port = 0; port < ports_.size(); ++port) {
    for (ByteView rest = ports_[port]; !rest.empty();) rows.add(port, take_entry(rest));
  }
  rows.finish();
  transaction.commit();
  stored_bytes_ = live_bytes_;
}

}  // namespace perfmgr::storage
