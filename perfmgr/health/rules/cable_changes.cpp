#include <fmt/core.h>

#include <cstdlib>

#include "perfmgr/health/rules/equipment.h"

namespace perfmgr::health {
namespace {

using Removed = EquipmentMemory::Removed;

// A cable split four ways has five ends. More with one serial number are modules that lack their
// own.
constexpr size_t kMostEnds = 8;

// Whether a module that is now in `port` can have come from `holder`, where it was last seen.
// The other ends of one cable have the same serial number, and have not lost it.
bool came_from(const Evaluation& evaluation, const EquipmentMemory& equipment, PortKey port,
               PortKey holder) {
  const auto from = end_at(evaluation.topology, holder), to = end_at(evaluation.topology, port);
  if (!from || !to || to->port->far_end == holder ||
      from->node->is_switch() != to->node->is_switch()) {
    return false;
  }
  const EndMemory& there = equipment.ends.at(holder);
  const EndMemory& here = equipment.ends.at(port);
  // No module is in two places, so it was there while this port still had another.
  if (here.serial != 0) return there.fitted < here.module_read;
  const bool twins = holder.node == port.node && std::abs(holder.number - port.number) == 1;
  return from->node->is_switch() && !from->port->up() && !twins;
}

// Takes the module out of the memory of the port that had it before, if one did.
std::optional<Removed> take_from_former_port(Evaluation& evaluation, EquipmentMemory& equipment,
                                             PortKey port, uint64_t serial) {
  const bool on_switch = evaluation.topology.node(port.node)->is_switch();
  for (auto [each, end] = equipment.removed.equal_range(serial); each != end; ++each) {
    const Node* node = evaluation.topology.node(each->second.port.node);
    if (node && node->is_switch() == on_switch) return equipment.removed.extract(each).mapped();
  }
  std::vector<PortKey> holders;
  for (auto each = equipment.holders.lower_bound({serial, {}});
       each != equipment.holders.end() && each->first == serial; ++each) {
    if (holders.size() == kMostEnds) return {};
    holders.push_back(each->second);
  }
  for (const PortKey former : holders) {
    if (!came_from(evaluation, equipment, port, former)) continue;
    equipment.holders.erase({serial, former});
    EndMemory& there = equipment.ends.at(former);
    const Removed removed{former, there.usual};
    there.start_afresh(evaluation.now);
    withdraw_equipment_findings(evaluation, former);
    return removed;
  }
  return {};
}

// What was counted at either end was the old cable's.
void start_afresh(Evaluation& evaluation, EquipmentMemory& equipment, const Cable& cable,
                  Time time) {
  for (const PortKey port : {cable.near.key(), cable.far.value_or(cable.near).key()}) {
    EndMemory& end = equipment.ends[port];
    // Its own module may not be read until later, and its usual rate goes with that.
    const UsualRate usual = end.usual;
    end.start_afresh(time);
    end.usual = usual;
  }
  const PortKey key = cable.near.key();
  if (evaluation.incidents.open().contains(key)) {
    evaluation.incidents.close(key, evaluation.now, "replaced");
  }
  // Its last burst of drops is the change itself, and keeps link training from being judged.
  Memory& memory = evaluation.memories.edit(key);
  memory.growth.clear();
  if (memory.bursts.empty()) return;
  memory.bursts.erase(memory.bursts.begin(), memory.bursts.end() - 1);
  memory.bursts.back().restarted = memory.bursts.back().reported = true;
}

void note_serial(Evaluation& evaluation, EquipmentMemory& equipment, const Cable& cable,
                 const SlowReading& reading, const std::string& text) {
  const PortKey port = reading.subject;
  const uint64_t serial = serial_hash(text);
  EndMemory& end = equipment.ends[port];
  if (!equipment.holders.contains({serial, port})) {
    const std::optional<Removed> former =
        take_from_former_port(evaluation, equipment, port, serial);
    const bool replaced = end.serial != 0 && end.serial != serial;
    if (replaced && equipment.holders.erase({end.serial, port})) {
      equipment.removed.emplace(end.serial, Removed{port, end.usual});
    }
    const bool moved = former && former->port != port;
    if (replaced || moved) {
      start_afresh(evaluation, equipment, cable, reading.time);
      end.usual = former ? former->usual : UsualRate();
      end.fitted = reading.time;
      evaluation.events.push_back(
          {reading.time, moved ? EventKind::CableMoved : EventKind::CableReplaced, port,
           moved ? std::optional(former->port) : std::nullopt,
           fmt::format("{} serial number {}", moved ? "from the other port, with" : "now", text)});
    }
    end.serial = serial;
    equipment.holders.emplace(serial, port);
  }
  end.module_read = reading.time;
}

}  // namespace

void follow_cables(Evaluation& evaluation, EquipmentMemory& equipment) {
  for (const SlowReading& reading : evaluation.record.slow_readings) {
    if (reading.subject.number == 0 || reading.properties.empty()) continue;
    const auto cable = cable_at(evaluation.topology, reading.subject);
    if (!cable) continue;
    EndMemory& end = equipment.ends[reading.subject];
    for (const auto& [property, value] : reading.properties) {
      const auto* text = std::get_if<std::string>(&value);
      end.limits.set(property, value);
      if (property == Property::FecMode) end.fec = text ? fec_of(*text) : Fec::Unknown;
      if (property == Property::CableMedium) end.medium = text ? medium_of(*text) : Medium::Unknown;
      // A module that is taken out may be put back, so only another serial number is a change.
      if (property == Property::ModuleSerial && text)
        note_serial(evaluation, equipment, *cable, reading, *text);
    }
  }
}

}  // namespace perfmgr::health
