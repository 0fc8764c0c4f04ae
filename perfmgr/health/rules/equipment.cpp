#include "perfmgr/health/rules/equipment.h"

#include <fmt/core.h>

#include <algorithm>

#include "perfmgr/health/rules/rules.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

using namespace std::chrono_literals;

// A finding outlasts an unplugged cable or a silent device, but not by more than this.
constexpr Milliseconds kHeldUnread = std::chrono::days(7);
// A device's clock drifts, and its answer takes a while.
constexpr Milliseconds kSameBoot = 2min;

void withdraw(Evaluation& evaluation, PortKey key, Rule rule, std::optional<PortKey> port) {
  evaluation.incidents.amend(key, rule, [&](Finding& finding) {
    if (finding.port == port) finding.quiet = evaluation.recovery_time();
  });
}

// Calls `judge` with whether the finding already holds, and confirms or withdraws it.
void judge_by(Evaluation& evaluation, const Subject& subject, Rule rule,
              std::optional<PortKey> port, const auto& judge) {
  const std::optional<Severity> severity = evaluation.rules.of(rule, subject).severity;
  if (!severity) return;
  const bool holds = evaluation.incidents.find(subject.key, rule, port) != nullptr;
  if (std::optional<std::string> evidence = judge(holds)) {
    evaluation.incidents.confirm(subject, {rule, *severity, port, evaluation.now, evaluation.now,
                                           kHeldUnread, std::move(*evidence)});
  } else if (holds) {
    withdraw(evaluation, subject.key, rule, port);
  }
}

void judge_bit_errors(Evaluation& evaluation, EquipmentMemory& equipment,
                      const DetailSample& sample, const BitErrors& errors) {
  const auto cable = cable_at(evaluation.topology, sample.port);
  if (!cable || errors.bits() == 0) return;
  EndMemory& end = equipment.ends[sample.port];
  // A fresh start that is dated in the future was made under a wrong clock.
  const bool misdated = end.counts_from > evaluation.now + std::chrono::minutes(1);
  // A link makes errors as it trains.
  if ((!misdated && sample.time - sample.duration < end.counts_from) ||
      is_settling(evaluation, *cable, sample.duration * 2)) {
    return;
  }
  const Receiver receiver = receiver_at(equipment, *cable, sample.port);
  if (receiver.time_of(end.recent.bits()) >= kBitErrorPeriod) {
    end.earlier = std::exchange(end.recent, {});
  }
  end.recent.add(errors);
  const Subject subject = Subject::of(*cable);
  judge_by(evaluation, subject, Rule::Marginal, sample.port, [&](bool holds) {
    const double share = holds ? 0.5 : 1;
    if (auto clause = marginal(end.recent, receiver, share)) return clause;
    BitErrors both = end.earlier;
    both.add(end.recent);
    return marginal(both, receiver, share);
  });

  // One reading may be a burst, and a few errors tell no rate.
  constexpr double kFewestErrors = 20;
  const double rate =
      errors.errors(ErrorKind::Raw) >= kFewestErrors ? *errors.rate(ErrorKind::Raw) : 0;
  const double twice = std::min<double>(rate, std::exchange(end.last_rate, float(rate)));
  if (const auto usual = end.usual.get()) {
    judge_by(evaluation, subject, Rule::ErrorsClimbing, sample.port, [&](bool holds) {
      if (holds) return climbing(rate, *usual, receiver, kClimb / 2);
      return climbing(twice, *usual, receiver) ? climbing(rate, *usual, receiver) : std::nullopt;
    });
  }
  end.usual.add(errors, receiver.time_of(errors.bits()));
}

// The samples of one reading lie together.
void judge_bit_errors(Evaluation& evaluation, EquipmentMemory& equipment) {
  const DetailSample* first = nullptr;
  BitErrors errors;
  for (const DetailSample& sample : evaluation.record.details) {
    const auto* series = std::ranges::find(kBitErrorSeries, SlowSeries(sample.counter));
    if (series == kBitErrorSeries.end() || sample.stuck()) continue;
    if (first && (first->port != sample.port || first->time != sample.time)) {
      judge_bit_errors(evaluation, equipment, *std::exchange(first, nullptr),
                       std::exchange(errors, {}));
    }
    if (!first) first = &sample;
    errors.add(series - kBitErrorSeries.begin(), double(sample.delta));
  }
  if (first) judge_bit_errors(evaluation, equipment, *first, errors);
}

std::optional<std::string> falling_light(const EndMemory& end, const ModuleLevels& levels) {
  for (unsigned lane = 0; lane < kModuleLanes; ++lane) {
    const auto level = levels.get(nth(Gauge::RxPower1, lane));
    if (const auto loss = end.light[lane].steady_loss(); loss && level) {
      return fmt::format("receives {:.1f} dBm on lane {}, after a steady fall of {:.1f} dB", *level,
                         lane + 1, *loss);
    }
  }
  return {};
}

void judge_module(Evaluation& evaluation, EquipmentMemory& equipment, const SlowReading& reading) {
  const auto cable = cable_at(evaluation.topology, reading.subject);
  if (!cable) return;
  const Subject subject = Subject::of(*cable);
  EndMemory& end = equipment.ends[reading.subject];
  ModuleLevels levels;
  for (const GaugeValue value : reading.gauges) levels.set(value);
  if (levels.get(Gauge::ModuleTemperature)) {
    judge_by(evaluation, subject, Rule::ModuleHeat, reading.subject,
             [&](bool holds) { return heat_outside(levels, end.limits, holds); });
  }
  // Lasers take a while to settle, and the far one is off while its host is.
  if (!levels.has_light() || is_settling(evaluation, *cable, {})) return;
  for (unsigned lane = 0; lane < kModuleLanes; ++lane) {
    const auto level = levels.get(nth(Gauge::RxPower1, lane));
    if (level) end.light[lane].add(reading.time, *level);
  }
  judge_by(evaluation, subject, Rule::ModuleLight, reading.subject,
           [&](bool holds) { return light_outside(levels, end.limits, holds); });
  judge_by(evaluation, subject, Rule::LightFalling, reading.subject,
           [&](bool) { return falling_light(end, levels); });
}

std::optional<std::string> failed_fans(const SlowReading& reading, int32_t count) {
  if (count <= 0) return {};
  std::string clause = "has " + reports::count_of(uint64_t(count), "failed fan");
  const auto list =
      std::ranges::find(reading.properties, Property::FailedFanList, &PropertyValue::property);
  if (list == reading.properties.end()) return clause;
  const auto* numbers = std::get_if<std::string>(&list->value);
  return numbers ? fmt::format("{} (number {})", clause, *numbers) : clause;
}

void judge_switch(Evaluation& evaluation, EquipmentMemory& equipment, const SlowReading& reading) {
  const Node* node = evaluation.topology.node(reading.subject.node);
  if (!node || !node->is_switch() || !evaluation.is_ours(reading.subject)) return;
  DeviceMemory& device = equipment.devices[node->guid];
  for (const auto& [property, value] : reading.properties) {
    if (property != Property::SwitchTemperatureHigh) continue;
    const double* limit = std::get_if<double>(&value);
    device.temperature_limit = limit ? std::optional(*limit) : std::nullopt;
  }
  for (const GaugeValue level : reading.gauges) {
    if (level.gauge == Gauge::SwitchTemperature && level.value != 0) {
      judge_by(evaluation, {reading.subject}, Rule::SwitchHot, {}, [&](bool holds) {
        return switch_hot(in_units(level.gauge, level.value), device.temperature_limit, holds);
      });
    } else if (level.gauge == Gauge::FailedFans) {
      judge_by(evaluation, {reading.subject}, Rule::FanFailed, {},
               [&](bool) { return failed_fans(reading, level.value); });
    }
  }
  const auto booted = boot_time(reading);
  if (!booted) return;
  // A step of this machine's clock moves the time of boot too, but not past the last reading.
  const auto before = std::exchange(device.booted, booted);
  const Time last_read = std::exchange(device.uptime_read, reading.time);
  if (before && *booted > *before + kSameBoot && *booted > last_read - kSameBoot) {
    evaluation.events.push_back(
        {*booted, EventKind::Rebooted, reading.subject, {}, "by the uptime of its firmware"});
  }
}

}  // namespace

void judge_equipment(Evaluation& evaluation, EquipmentMemory& equipment) {
  judge_bit_errors(evaluation, equipment);
  for (const SlowReading& reading : evaluation.record.slow_readings) {
    if (reading.gauges.empty()) continue;
    (reading.subject.number == 0 ? judge_switch : judge_module)(evaluation, equipment, reading);
  }
}

void withdraw_equipment_findings(Evaluation& evaluation, PortKey port) {
  const auto cable = cable_at(evaluation.topology, port);
  for (size_t i = index(Rule::Marginal); cable && i <= index(Rule::ModuleHeat); ++i) {
    withdraw(evaluation, cable->near.key(), Rule(i), port);
  }
}

Receiver receiver_at(const EquipmentMemory& equipment, const Cable& cable, PortKey port) {
  const CableEnd end = cable.near.key() == port ? cable.near : cable.far.value_or(cable.near);
  Fec fec = Fec::Unknown;
  Medium medium = Medium::Unknown;
  // Both are the link's, so either end may have told them.
  for (const PortKey key : {cable.near.key(), cable.far.value_or(cable.near).key()}) {
    const auto known = equipment.ends.find(key);
    if (known == equipment.ends.end()) continue;
    if (fec == Fec::Unknown) fec = known->second.fec;
    if (medium == Medium::Unknown) medium = known->second.medium;
  }
  return {*end.node, *end.port, fec, medium};
}

std::optional<Time> boot_time(const SlowReading& reading) {
  const auto uptime = std::ranges::find(reading.gauges, Gauge::Uptime, &GaugeValue::gauge);
  if (uptime == reading.gauges.end() || uptime->value <= 0) return {};
  return reading.time - std::chrono::seconds(uptime->value);
}

}  // namespace perfmgr::health
