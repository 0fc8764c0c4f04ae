#include <algorithm>
#include <unordered_set>

#include "base/csv.h"
#include "perfmgr/import/parsers.h"

namespace perfmgr::imports {
namespace {

// Where ibdiagnet's name is not the standard's, in some version or in all.
constexpr std::pair<Counter, std::string_view> kOtherNames[] = {
    {Counter::LinkDowned, "linkdowncounter"},
    {Counter::XmitDiscards, "portxmitdiscard"},
    {Counter::ExcessiveBufferOverruns, "excessivebuffererrors"},
    {Counter::RcvMalformedPackets, "portmalformedpacketerrors"}};

struct CounterColumns {
  Counter counter;
  std::optional<size_t> narrow, wide;
};

std::vector<CounterColumns> find_columns(const Row& row) {
  std::vector<CounterColumns> found;
  for (size_t i = 0; i < kPerfMgtCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    const std::string key = column_key(info(counter).iba_name);
    if (key.empty()) continue;
    const auto* other = std::ranges::find(kOtherNames, counter, [](auto& x) { return x.first; });
    CounterColumns columns{counter,
                           row.column({key, other == std::end(kOtherNames) ? key : other->second}),
                           row.column({key + "ext", key + "extended"})};
    if (info(counter).narrow.bits == 0 && !columns.wide) std::swap(columns.narrow, columns.wide);
    if (columns.narrow || columns.wide) found.push_back(columns);
  }
  return found;
}

// A ConnectX-7 leaves some of its wide counters at 0 while the narrow ones count, so the larger is
// believed. It is filed as wide either way, so that the next snapshot can be compared with it,
// unless it is a narrow one that is stuck.
void add_swept(const Row& row, const CounterColumns& columns, Reading& reading) {
  const Counter counter = columns.counter;
  const auto narrow = row.number(columns.narrow);
  auto wide = row.number(columns.wide);
  if (wide > uint64_t{INT64_MAX}) wide.reset();  // a glitch: nothing counts that far
  if (!narrow && !wide) return;
  const uint64_t ceiling = info(counter).narrow.ceiling();
  // The two are read moments apart, and either may have been cleared alone.
  const bool is_error = kErrorCounters.has(counter);
  const uint64_t value = wide && !is_error ? *wide : std::max(narrow.value_or(0), wide.value_or(0));
  reading.present.add(counter);
  reading.values[counter] = value;
  const bool stuck = narrow == ceiling && value == ceiling && wide != value;
  if ((wide && !stuck) || value > ceiling) reading.wide.add(counter);
}

void add_detail(const Row& row, const CounterColumns& columns, PortKey port,
                std::vector<SlowReading>& details) {
  const auto value = row.number(columns.narrow);
  if (!value) return;
  const WireField& field = info(columns.counter).narrow;
  const auto source = static_cast<uint16_t>(field.attribute);
  if (details.empty() || details.back().subject != port || details.back().source != source) {
    details.push_back({.subject = port, .source = source});
  }
  details.back().counters.push_back({columns.counter, *value == field.ceiling(), *value});
}

}  // namespace

void read_counters(Tables& tables, Snapshot& snapshot) {
  std::vector<CounterColumns> columns;
  std::unordered_set<PortKey> seen;
  tables.for_each_row("PM_INFO", [&](const Row& row) {
    if (columns.empty()) columns = find_columns(row);
    if (columns.empty()) throw Error("the header of PM_INFO names no counter.");
    Reading reading{row.port()};
    if (!snapshot.topology.node(reading.port.node)) {
      throw Error("the node {} is not in the table NODES.", to_string(reading.port.node));
    }
    if (!seen.insert(reading.port).second) throw Error("this port's counters are listed twice.");
    const Port* port = snapshot.topology.port(reading.port);
    if (!port || !port->up()) return;
    for (const CounterColumns& each : columns) {
      index(each.counter) < kSweptCount ? add_swept(row, each, reading)
                                        : add_detail(row, each, reading.port, snapshot.details);
    }
    if (!reading.present.empty()) snapshot.readings.push_back(reading);
  });
  tables.for_each_row("PM_PORT_SAMPLES_CONTROL", [&](const Row& row) {
    Node* node = snapshot.topology.node(row.node());
    if (const auto tick = row.number("tick", UINT8_MAX); node && tick) node->wait_tick = *tick;
  });
}

}  // namespace perfmgr::imports
