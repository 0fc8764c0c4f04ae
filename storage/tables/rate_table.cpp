#include "storage/tables/rate_table.h"

#include <algorithm>
#include <bitset>
#include <map>

#include "storage/codec/blob.h"

namespace perfmgr::storage {
namespace {

// A sweep's changes are divided into this many rows by their nodes, so that the whole fabric has
// few rows to read, and one host few changes to pass over.
constexpr size_t kParts = 256;
// Each sweep pays for following a link, and a query can afford to read the few that stay slow.
constexpr Milliseconds kLongestFollowed = std::chrono::days(1);

size_t part_of(Guid node) { return (raw(node) * 0x9e3779b97f4a7c15 >> 32) % kParts; }

// The GUID, then the port, the two rates and whether a load follows, a byte to each number.
constexpr size_t kFixedBytes = 14;

void append(const RateChange& change, Bytes& bytes) {
  bytes.resize(bytes.size() + 8);
  store_word(&bytes[bytes.size() - 8], raw(change.port.node));
  bytes.insert(bytes.end(),
               {change.port.number, change.before.lanes, uint8_t(change.before.speed),
                change.after.lanes, uint8_t(change.after.speed), change.load.has_value()});
  if (!change.load) return;
  append_number(bytes, change.load->covered.count());
  append_number(bytes, change.load->wait_ticks);
  for (const float peak : change.load->peaks) append_number(bytes, std::bit_cast<uint32_t>(peak));
}

RateChange take_change(Time time, ByteView& bytes) {
  if (bytes.size() < kFixedBytes || std::max(bytes[10], bytes[12]) > uint8_t(Speed::XDR)) {
    throw DamagedBlob("The table rate_changes is damaged.");
  }
  RateChange change{time,
                    {Guid(load_word(bytes.data())), bytes[8]},
                    {bytes[9], Speed(bytes[10])},
                    {bytes[11], Speed(bytes[12])}};
  const bool has_load = bytes[13];
  bytes = bytes.subspan(kFixedBytes);
  if (!has_load) return change;
  change.load = LoadSum{Milliseconds(take_number(bytes)), take_number(bytes)};
  for (float& peak : change.load->peaks) peak = std::bit_cast<float>(uint32_t(take_number(bytes)));
  return change;
}

// They are all of one sweep.
void write_changes(Database& database, std::span<const RateChange> changes) {
  std::map<size_t, Bytes> parts;
  for (const RateChange& change : changes) append(change, parts[part_of(change.port.node)]);
  for (const auto& [part, bytes] : parts) {
    database.run("INSERT INTO rate_changes VALUES (NULL, ?, ?, ?)", changes[0].time, part, bytes);
  }
}

void fill_from_links(Database& database) {
  Statement rows = database.query(
      "SELECT time, old.node_guid, old.port, old.lanes, old.speed, new.lanes, new.speed "
      "FROM topologies CROSS JOIN links AS old ON old.removed = id CROSS JOIN links AS new "
      "ON (new.node_guid, new.port, new.added) = (old.node_guid, old.port, id) "
      "WHERE (old.lanes, old.speed) != (new.lanes, new.speed) ORDER BY id");
  const auto rate = [&](int column) {
    return LinkRate{uint8_t(rows.integer(column)), static_cast<Speed>(rows.integer(column + 1))};
  };
  std::vector<RateChange> changes;
  while (rows.step()) {
    if (!changes.empty() && changes[0].time != rows.time(0)) {
      write_changes(database, std::exchange(changes, {}));
    }
    changes.push_back({rows.time(0), rows.port(1), rate(3), rate(5)});
  }
  write_changes(database, changes);
}

std::vector<RateChange> changes_between(const Topology& before, const Topology& after, Time now) {
  std::vector<RateChange> changes;
  if (&before == &after) return changes;
  for (const Node& node : after.nodes()) {
    const Node* old_node = before.node(node.guid);
    for (const Port& port : node.ports) {
      const Port* old = old_node ? old_node->port(port.number) : nullptr;
      if (!old || old->rate == port.rate) continue;
      changes.push_back({now, {node.guid, port.number}, old->rate, port.rate});
    }
  }
  return changes;
}

}  // namespace

TableInfo rate_table() {
  return {.name = "rate_changes",
          .definition =
              "(id INTEGER PRIMARY KEY, time INTEGER NOT NULL, part INTEGER NOT NULL, "
              "data BLOB NOT NULL)",
          .indexes = {"time", "part, time"},
          .fill = fill_from_links,
          .times = {{Keep::Topologies, "time"}}};
}

void read_rate_changes(Database& database, Period period, std::span<const Guid> nodes,
                       const RateVisitor& visit) {
  const auto read = [&](Statement rows) {
    while (rows.step()) {
      const Time time = rows.time(0);
      for (ByteView bytes = rows.blob(1); !bytes.empty();) visit(take_change(time, bytes));
    }
  };
  std::bitset<kParts> parts;
  for (const Guid node : nodes) parts.set(part_of(node));
  const std::string select = "SELECT time, data FROM rate_changes WHERE time >= ? AND time < ? ";
  if (parts.none() || parts.count() > kParts / 2) {
    return read(database.query(select + "ORDER BY time, id", period.since, period.until));
  }
  const Transaction reading(database, Access::Read);
  for (size_t part = 0; part < kParts; ++part) {
    if (!parts[part]) continue;
    read(database.query(select + "AND part = ? ORDER BY time, id", period.since, period.until,
                        part));
  }
}

void RateWriter::write(Database& database, const Topology& before, const SweepRecord& record,
                       Mode mode) {
  const Time now = record.stats.started;
  // Health mode does not store every sample, and a clock that went back puts them out of order.
  const bool in_order = std::exchange(last_sweep_, now) < now;
  if (mode == Mode::Health || !in_order) slow_.clear();
  std::erase_if(slow_,
                [&](const auto& link) { return link.second.since + kLongestFollowed < now; });

  std::vector<RateChange> changes = changes_between(before, *record.topology, now);
  if (changes.empty()) return add_samples(record.samples, Period::everything());
  add_samples(record.samples, {Time(), now});
  for (RateChange& change : changes) note_change(change);
  write_changes(database, changes);
  add_samples(record.samples, {now, Period::everything().until});
}

void RateWriter::add_samples(std::span<const Sample> samples, Period period) {
  if (slow_.empty()) return;
  for (const Sample& sample : samples) {
    const auto link = slow_.find(sample.port);
    if (link == slow_.end() || sample.time < link->second.since) continue;
    if (!period.contains(sample.time)) continue;
    Summary summary;
    summary.add(sample);
    link->second.load.add(LoadSum::of(summary));
  }
}

void RateWriter::note_change(RateChange& change) {
  double full_rate = change.before.data_bytes_per_second();
  if (const auto link = slow_.extract(change.port)) {
    change.load = link.mapped().load;
    full_rate = link.mapped().full_rate;
  }
  if (change.after.data_bytes_per_second() < full_rate) {
    slow_[change.port] = {change.time, full_rate};
  }
}

}  // namespace perfmgr::storage
