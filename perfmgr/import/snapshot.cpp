#include "perfmgr/import/snapshot.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "fabric/properties.h"
#include "storage/codec/deflate.h"

namespace perfmgr::imports {
namespace {

using storage::Bytes;
using storage::ByteView;

template <typename Value, typename Key>
void put(std::vector<Value>& values, Key Value::*key, Value value) {
  const auto place = std::ranges::lower_bound(values, value.*key, {}, key);
  if (place != values.end() && (*place).*key == value.*key) {
    *place = std::move(value);
  } else {
    values.insert(place, std::move(value));
  }
}

// The two directions have the same members, so that each layout is written down once, below.
class Encoder {
 public:
  static constexpr bool kReads = false;
  void number(uint64_t& value) { blob.number(value); }
  void text(std::string& value) {
    blob.section({reinterpret_cast<const uint8_t*>(value.data()), value.size()});
  }
  void bytes(Bytes& value) { blob.section(value); }

  storage::BlobWriter blob;
};

class Decoder {
 public:
  static constexpr bool kReads = true;
  void number(uint64_t& value) { value = blob.number(); }
  void text(std::string& value) { assign(value); }
  void bytes(Bytes& value) { assign(value); }

  storage::BlobReader blob;

 private:
  void assign(auto& value) {
    const ByteView section = blob.section();
    value.assign(section.begin(), section.end());
  }
};

template <typename Coder, typename... Values>
void numbers(Coder& coder, Values&... values) {
  const auto one = [&](auto& value) {
    auto number = static_cast<uint64_t>(value);
    coder.number(number);
    if constexpr (Coder::kReads) value = static_cast<std::decay_t<decltype(value)>>(number);
  };
  (one(values), ...);
}

// A length, then the items.
template <typename Coder, typename Items>
void list(Coder& coder, Items& items, const auto& each) {
  size_t size = items.size();
  numbers(coder, size);
  if constexpr (!Coder::kReads) {
    for (auto& item : items) each(item);
  } else if constexpr (requires { typename Items::mapped_type; }) {
    for (size_t i = 0; i < size; ++i) {
      std::pair<typename Items::key_type, typename Items::mapped_type> item;
      each(item);
      items.insert(items.end(), std::move(item));
    }
  } else {
    for (size_t i = 0; i < size; ++i) each(items.emplace_back());
  }
}

template <typename Coder, typename Value>
void maybe(Coder& coder, std::optional<Value>& value, const auto& each) {
  bool present = value.has_value();
  numbers(coder, present);
  if (present) each(value ? *value : value.emplace());
}

template <typename Coder>
void code(Coder& coder, CounterSet& set) {
  uint32_t bits = set.bits();
  numbers(coder, bits);
  if constexpr (Coder::kReads) set = CounterSet::from_bits(bits);
}

template <typename Coder>
void code(Coder& coder, Node& node) {
  numbers(coder, node.guid, node.system_guid, node.type, node.vendor_id, node.device_id,
          node.port_count);
  maybe(coder, node.wait_tick, [&](uint8_t& tick) { numbers(coder, tick); });
  coder.text(node.description);
  list(coder, node.ports, [&](Port& port) {
    numbers(coder, port.number, port.state, port.lid, port.lmc, port.guid, port.rate.lanes,
            port.rate.speed, port.supported.lanes, port.supported.speeds, port.enabled.lanes,
            port.enabled.speeds);
    maybe(coder, port.far_end, [&](PortKey& far) { numbers(coder, far.node, far.number); });
  });
}

template <typename Coder>
void code(Coder& coder, PropertyValue& property) {
  std::string name(info(property.property).name);
  coder.text(name);
  bool is_number = std::holds_alternative<double>(property.value);
  numbers(coder, is_number);
  if constexpr (Coder::kReads) {
    const auto known = find_property(name);
    if (!known) throw Error("it has the property '{}', which is unknown", printable(name));
    property = {*known, is_number ? PropertyContent(0.0) : PropertyContent(std::string())};
  }
  if (!is_number) return coder.text(std::get<std::string>(property.value));
  auto bits = std::bit_cast<uint64_t>(std::get<double>(property.value));
  numbers(coder, bits);
  if constexpr (Coder::kReads) property.value = std::bit_cast<double>(bits);
}

template <typename Coder>
void code(Coder& coder, SlowReading& reading) {
  numbers(coder, reading.subject.node, reading.subject.number, reading.source, reading.layout,
          reading.from_zero);
  list(coder, reading.counters,
       [&](CounterValue& each) { numbers(coder, each.counter, each.at_ceiling, each.value); });
  list(coder, reading.gauges, [&](GaugeValue& each) { numbers(coder, each.gauge, each.value); });
  list(coder, reading.properties, [&](PropertyValue& each) { code(coder, each); });
}

template <typename Coder>
void code(Coder& coder, Snapshot& snapshot) {
  Topology& topology = snapshot.topology;
  numbers(coder, topology.origin.node, topology.origin.number);
  std::vector<Node> nodes(topology.nodes().begin(), topology.nodes().end());
  list(coder, nodes, [&](Node& node) { code(coder, node); });
  if constexpr (Coder::kReads) {
    for (Node& node : nodes) topology.set_node(std::move(node));
  }
  list(coder, snapshot.readings, [&](Reading& reading) {
    numbers(coder, reading.port.node, reading.port.number);
    code(coder, reading.present);
    code(coder, reading.wide);
    for (const Counter counter : reading.present) numbers(coder, reading.values[counter]);
  });
  list(coder, snapshot.details, [&](SlowReading& reading) { code(coder, reading); });
  list(coder, snapshot.levels, [&](auto& entry) {
    code(coder, entry.second);
    if constexpr (Coder::kReads) entry.first = entry.second.subject;
  });
  maybe(coder, snapshot.managers, [&](SubnetManagers& managers) {
    list(coder, managers, [&](SubnetManager& each) {
      numbers(coder, each.port.node, each.port.number, each.lid, each.state, each.priority);
    });
  });
  list(coder, snapshot.routes, [&](auto& entry) {
    numbers(coder, entry.first);
    coder.bytes(entry.second.ports);
  });
}

}  // namespace

void Snapshot::set(PortKey subject, Gauge gauge, double value) {
  if (!(std::abs(value / info(gauge).scale) < INT32_MAX)) return;
  SlowReading& reading = levels.try_emplace(subject, SlowReading{subject}).first->second;
  put(reading.gauges, &GaugeValue::gauge, gauge_value(gauge, value));
}

void Snapshot::set(PortKey subject, Property property, PropertyContent value) {
  if (auto* text = std::get_if<std::string>(&value)) {
    constexpr size_t kLongest = 128;
    *text = std::string(trim(printable(text->substr(0, kLongest))));
    if (text->empty()) return;
  }
  SlowReading& reading = levels.try_emplace(subject, SlowReading{subject}).first->second;
  put(reading.properties, &PropertyValue::property, {property, std::move(value)});
}

void Snapshot::add(Snapshot other) {
  const std::unordered_map<Guid, Guid> nodes = nodes_by_address(topology);
  while (!other.levels.empty()) {
    SlowReading more = std::move(other.levels.extract(other.levels.begin()).mapped());
    PortKey subject = more.subject;
    if (const auto node = nodes.find(subject.node); node != nodes.end())
      subject.node = node->second;
    SlowReading& reading = levels.try_emplace(subject, SlowReading{subject}).first->second;
    for (const GaugeValue& each : more.gauges) put(reading.gauges, &GaugeValue::gauge, each);
    for (PropertyValue& each : more.properties) {
      put(reading.properties, &PropertyValue::property, std::move(each));
    }
  }
  other.routes.merge(routes);
  routes = std::move(other.routes);
}

std::unordered_map<Guid, Guid> nodes_by_address(const Topology& topology) {
  std::unordered_map<Guid, Guid> nodes;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) nodes.emplace(port.guid, node.guid);
    nodes[node.guid] = node.guid;
  }
  return nodes;
}

std::vector<uint8_t> encode(const Snapshot& snapshot) {
  Encoder encoder;
  code(encoder, const_cast<Snapshot&>(snapshot));  // an Encoder changes nothing
  return storage::deflated(encoder.blob.finish(), storage::Effort::Quick);
}

Snapshot decode(std::span<const uint8_t> bytes) {
  Decoder decoder;
  decoder.blob.open(storage::inflated(bytes));
  Snapshot snapshot;
  code(decoder, snapshot);
  return snapshot;
}

}  // namespace perfmgr::imports
