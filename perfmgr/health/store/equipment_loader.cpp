#include "perfmgr/health/store/equipment_loader.h"

#include <algorithm>

#include "fabric/cable.h"
#include "storage/granularity.h"
#include "storage/last_values.h"
#include "storage/series/slow_reader.h"
#include "storage/tables/event_table.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::health {
namespace {

using storage::kSlowDay, storage::kSlowHour, storage::round_down;

constexpr Milliseconds kWeek = std::chrono::days(7);

class Loader {
 public:
  Loader(storage::Database& database, const Topology& topology, Time until)
      : database_(database), topology_(topology), until_(until) {
    for (const Node& node : topology.nodes()) {
      if (node.is_switch()) switches_.push_back({node.guid, 0});
      for (const Port& port : node.ports) ports_.push_back({node.guid, port.number});
    }
  }

  EquipmentMemory run() {
    load_properties();
    load_changes();
    load_errors();
    load_light();
    load_switches();
    return std::move(memory_);
  }

 private:
  // Only ports with readings get a memory.
  EndMemory& end(size_t position) {
    if (!ends_[position]) ends_[position] = &memory_.ends[ports_[position]];
    return *ends_[position];
  }

  void load_properties() {
    ends_.resize(ports_.size());
    std::vector<Property> wanted{Property::ModuleSerial, Property::FecMode, Property::CableMedium};
    wanted.insert(wanted.end(), kModuleLimits.begin(), kModuleLimits.end());
    const auto take = [&](size_t position, Property property, const PropertyContent& value) {
      EndMemory& each = end(position);
      each.limits.set(property, value);
      const auto* text = std::get_if<std::string>(&value);
      if (!text) return;
      if (property == Property::FecMode) each.fec = fec_of(*text);
      if (property == Property::CableMedium) each.medium = medium_of(*text);
      if (property == Property::ModuleSerial) hold(ports_[position], *text, until_);
    };
    storage::visit_properties(database_, ports_, wanted, Period::everything().until, take);
  }

  // A port that is empty now still counts as having its last module. One that has another
  // remembers the old one, unless that has turned up elsewhere.
  void load_former_modules(std::span<const Event> changes) {
    std::unordered_map<PortKey, Time> moved_out;
    for (const Event& event : changes) {
      if (event.other) moved_out[*event.other] = event.time;
    }
    for (const storage::PropertySpan& span :
         storage::former_values(database_, Property::ModuleSerial)) {
      const auto* text = std::get_if<std::string>(&span.value);
      if (!text) continue;
      EndMemory& each = memory_.ends[span.subject];
      const uint64_t serial = serial_hash(*text);
      const auto moved = moved_out.find(span.subject);
      const bool gone = moved != moved_out.end() && moved->second > span.since;
      if (each.serial == 0) {
        hold(span.subject, *text, *span.until);
        if (gone) memory_.holders.erase({serial, span.subject});
      } else if (!gone && each.serial != serial) {
        memory_.removed.emplace(serial, EquipmentMemory::Removed{span.subject});
      }
    }
  }

  void hold(PortKey port, std::string_view serial, Time seen) {
    EndMemory& each = memory_.ends[port];
    each.serial = serial_hash(serial);
    each.module_read = seen;
    memory_.holders.emplace(each.serial, port);
  }

  void start_afresh(PortKey key, Time time) {
    const Port* port = topology_.port(key);
    for (const PortKey each : {key, port ? port->far_end.value_or(key) : key}) {
      Time& from = memory_.ends[each].counts_from;
      from = std::max(from, time);
    }
  }

  void load_changes() {
    const Period week{until_ - kWeek - kSlowDay, Period::everything().until};
    const std::vector<Event> changes =
        storage::read_events(database_, Period::everything(),
                             {.kinds = {EventKind::CableReplaced, EventKind::CableMoved}});
    load_former_modules(changes);
    for (const Event& event : changes) {
      start_afresh(*event.subject, event.time);
      memory_.ends[*event.subject].fitted = event.time;
    }
    for (const Incident& incident : storage::past_incidents(database_, week, SIZE_MAX)) {
      if (incident.resolution == "accepted" && incident.scope() == SubjectKind::Cable) {
        start_afresh(*incident.subject, *incident.closed);
      }
    }
  }

  // Leaves out what is from before a port started afresh.
  void read(std::span<const SlowSeries> series, Period period, Milliseconds step,
            const storage::SlowPartVisitor& visit) {
    storage::SlowReader(database_, watch_, storage::choose_ports(database_, ports_),
                        {series.begin(), series.end()})
        .parts(period, step, [&](size_t port, size_t column, Time time, const SlowSummary& part) {
          if (part.known && time >= end(port).counts_from + kLongestSample) {
            visit(port, column, time, part);
          }
        });
  }

  // Whole hours and days come from rollups.
  void load_errors() {
    const Time recent = round_down(until_ - kBitErrorPeriod, kSlowHour);
    const Time last = until_ - kLongestSample;
    std::vector<BitErrors> sums(ports_.size());
    const auto add = [&](size_t port, size_t column, Time, const SlowSummary& part) {
      sums[port].add(column, double(part.sum));
    };
    const Milliseconds whole = Period::everything().length();
    read(std::span(kBitErrorSeries).first(2), {round_down(until_ - kWeek, kSlowDay), recent}, whole,
         add);
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (sums[i].bits() == 0) continue;
      const CableEnd at = *end_at(topology_, ports_[i]);
      end(i).usual.add(sums[i], Receiver(*at.node, *at.port, {}, {}).time_of(sums[i].bits()));
      sums[i] = {};
    }
    read(kBitErrorSeries, {recent, until_}, whole,
         [&](size_t port, size_t column, Time time, const SlowSummary& part) {
           end(port).earlier.add(column, double(part.sum));
           if (time >= last) add(port, column, time, part);
         });
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (const auto rate = sums[i].rate(ErrorKind::Raw)) end(i).last_rate = float(*rate);
    }
  }

  // A level for each earlier day, and every reading of the last.
  void load_light() {
    read(std::span(kModuleGauges).subspan(1, kModuleLanes),
         {round_down(until_ - kWeek, kSlowDay), until_}, kSlowDay,
         [&](size_t port, size_t lane, Time, const SlowSummary& part) {
           const Gauge gauge = nth(Gauge::RxPower1, unsigned(lane));
           ModuleLevels levels;
           levels.set({gauge, part.last});
           if (const auto dbm = levels.get(gauge)) end(port).light[lane].add(part.last_time, *dbm);
         });
  }

  void load_switches() {
    storage::visit_properties(
        database_, switches_, std::array{Property::SwitchTemperatureHigh},
        Period::everything().until, [&](size_t position, Property, const PropertyContent& value) {
          if (const double* limit = std::get_if<double>(&value)) {
            memory_.devices[switches_[position].node].temperature_limit = *limit;
          }
        });
    storage::visit_levels(database_, watch_, switches_, std::array{SlowSeries(Gauge::Uptime)},
                          until_, true, [&](size_t position, GaugeValue uptime, Time time) {
                            DeviceMemory& device = memory_.devices[switches_[position].node];
                            device.booted = time - std::chrono::seconds(uptime.value);
                            device.uptime_read = time;
                          });
  }

  storage::Database& database_;
  const Topology& topology_;
  Time until_;
  storage::ReadObserver watch_;  // damage only shortens the past
  std::vector<PortKey> ports_;
  std::vector<PortKey> switches_;
  std::vector<EndMemory*> ends_;  // parallel to ports_
  EquipmentMemory memory_;
};

}  // namespace

EquipmentMemory load_equipment(storage::Database& database, const Topology& topology, Time until) {
  return Loader(database, topology, until).run();
}

}  // namespace perfmgr::health
