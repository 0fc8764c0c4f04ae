#include "fabric/cable_health.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "fabric/phy.h"

namespace perfmgr {
namespace {

// A count this many standard deviations above a limit comes by chance once in 30,000 looks.
constexpr double kDeviations = 4;
// A link is up only if its lanes have light, so one this dark is not in use or not measured.
constexpr double kDarkDbm = -30;
// For a switch that gives no limit of its own.
constexpr double kHotSwitchCelsius = 80;
constexpr double kEaseCelsius = 2, kEaseOfLight = 0.5;

// The lowest true count that could well have given this one.
double at_least(double count) { return count - kDeviations * std::sqrt(count); }

std::optional<size_t> position_of(Gauge gauge) {
  const auto* found = std::ranges::find(kModuleGauges, SlowSeries(gauge));
  if (found == kModuleGauges.end()) return {};
  return found - kModuleGauges.begin();
}

// 0 for temperature, 1 and 2 for received and transmitted light, and 3 for bias.
size_t quantity_of(Gauge gauge) { return (*position_of(gauge) + kModuleLanes - 1) / kModuleLanes; }

std::optional<std::string> outside(Gauge gauge, const ModuleLevels& levels,
                                   const ModuleLimits& limits, double ease) {
  const auto level = levels.get(gauge), low = limits.low(gauge), high = limits.high(gauge);
  if (!level) return {};
  const bool too_high = high && *level > *high - ease;
  if (!too_high && !(low && *level < *low + ease)) return {};
  constexpr std::array kVerbs{"has a module at", "receives", "transmits", "has a laser bias of"};
  const GaugeInfo& row = info(gauge);
  return fmt::format("{} {:.1f} {}{}, where its module's {} limit is {:.1f} {}",
                     kVerbs[quantity_of(gauge)], *level, row.unit,
                     row.label.empty() ? "" : fmt::format(" on lane {}", row.label_value),
                     too_high ? "upper" : "lower", too_high ? *high : *low, row.unit);
}

}  // namespace

void BitErrors::add(const BitErrors& other) {
  for (size_t column = 0; column < counts_.size(); ++column) {
    if (other.counts_[column] >= 0) add(column, other.counts_[column]);
  }
}

std::optional<double> BitErrors::errors(ErrorKind kind) const {
  const double count = counts_[1 + size_t(kind)];
  return count >= 0 ? std::optional(count) : std::nullopt;
}

std::optional<double> BitErrors::rate(ErrorKind kind) const {
  const auto count = errors(kind);
  return count && bits() > 0 ? std::optional(*count / bits()) : std::nullopt;
}

Fec fec_of(std::string_view mode) {
  if (retransmits(mode)) return Fec::Retransmitting;
  if (mode.starts_with("LL-")) return Fec::LowLatency;
  if (mode.starts_with("RS(")) return Fec::Standard;
  return mode == fec_mode_name(0) ? Fec::None : Fec::Unknown;
}

Medium medium_of(std::string_view medium) {
  if (medium == kPassiveCopper || medium == kActiveCopper) return Medium::Copper;
  return medium == kActiveOptical || medium == kTransceiver ? Medium::Optical : Medium::Unknown;
}

Process process_of(const Node& node) {
  // Quantum-2 and -3, ConnectX-7 and -8, and BlueField-3.
  constexpr std::array<uint16_t, 5> kNewer{0xD2F2, 0xD2F4, 0x1021, 0x1023, 0xA2DC};
  return std::ranges::count(kNewer, node.device_id) ? Process::Nm7 : Process::Unknown;
}

std::optional<double> Receiver::limit(ErrorKind kind) const {
  if (design.speed == Speed::Unknown) return {};
  const BitErrorLimits limits = bit_error_limits(design);
  if (kind == ErrorKind::Symbol) return limits.symbol.warning;
  if (kind == ErrorKind::Effective) return limits.after_fec.warning;
  return design.speed >= Speed::EDR ? std::optional(limits.raw.warning) : std::nullopt;
}

Milliseconds Receiver::time_of(double bits) const {
  if (!rate.known()) return {};
  return Milliseconds(
      int64_t(std::min(bits / 8 / rate.signalling_bytes_per_second(), 1e12) * 1000));
}

std::optional<double> share_of_limit(const BitErrors& errors, const Receiver& receiver) {
  std::optional<double> highest;
  for (const ErrorKind kind : kErrorKinds) {
    const auto rate = errors.rate(kind);
    const auto limit = rate ? receiver.limit(kind) : std::nullopt;
    if (limit) highest = std::max(highest.value_or(0), *rate / *limit);
  }
  return highest;
}

std::optional<std::string> marginal(const BitErrors& errors, const Receiver& receiver,
                                    double share) {
  const double bits = std::max(
      errors.bits(), 8 * receiver.rate.signalling_bytes_per_second() * seconds_in(kBitErrorPeriod));
  for (const ErrorKind kind : kErrorKinds) {
    const auto rate = errors.rate(kind);
    const auto limit = rate > 0.0 ? receiver.limit(kind) : std::nullopt;
    if (!limit || at_least(*errors.errors(kind)) <= *limit * share * bits) continue;
    constexpr std::array kNames{"a raw bit", "an effective bit", "a symbol"};
    const auto time = std::chrono::ceil<std::chrono::minutes>(receiver.time_of(errors.bits()));
    return fmt::format("has had {} error rate of {:.1e} over {}, where the limit is {:.0e}",
                       kNames[size_t(kind)], *rate, format_duration(time), *limit);
  }
  return {};
}

std::optional<std::string> climbing(double rate, double past_rate, const Receiver& receiver,
                                    double factor) {
  const auto limit = receiver.limit(ErrorKind::Raw);
  if (!limit || rate < past_rate * factor || rate < *limit / kClimb * factor / kClimb) return {};
  return fmt::format("has a raw bit error rate of {:.1e}, up from {:.1e}; the limit is {:.0e}",
                     rate, past_rate, *limit);
}

std::optional<std::string> climbing(const BitErrors& lately, const BitErrors& before,
                                    const Receiver& receiver) {
  const auto rate = lately.rate(ErrorKind::Raw), past = before.rate(ErrorKind::Raw);
  if (!rate || !past || receiver.time_of(before.bits()) < kShortestPast) return {};
  const double least = at_least(*lately.errors(ErrorKind::Raw)) / lately.bits();
  return climbing(least, *past, receiver) ? climbing(*rate, *past, receiver) : std::nullopt;
}

void ModuleLimits::set(Property property, const PropertyContent& value) {
  const auto* found = std::ranges::find(kModuleLimits, property);
  if (found == kModuleLimits.end()) return;
  const double* number = std::get_if<double>(&value);
  limits_[found - kModuleLimits.begin()] = number ? float(*number) : kNone;
}

std::optional<double> ModuleLimits::low(Gauge gauge) const {
  const float* pair = &limits_[2 * quantity_of(gauge)];
  if (std::isnan(pair[0]) || pair[0] >= pair[1]) return {};
  return pair[0];
}

std::optional<double> ModuleLimits::high(Gauge gauge) const {
  const float* pair = &limits_[2 * quantity_of(gauge)];
  if (std::isnan(pair[1]) || pair[0] >= pair[1] || (pair[1] == 0 && std::isnan(pair[0]))) return {};
  return pair[1];
}

void ModuleLevels::set(GaugeValue reading) {
  const auto position = position_of(reading.gauge);
  if (!position) return;
  const bool light = info(reading.gauge).unit == "dBm";
  if (light ? in_units(reading.gauge, reading.value) <= kDarkDbm : reading.value == 0) return;
  steps_[*position] = int16_t(std::clamp<int32_t>(reading.value, INT16_MIN, INT16_MAX));
  known_ |= 1U << *position;
}

std::optional<double> ModuleLevels::get(Gauge gauge) const {
  const auto position = position_of(gauge);
  if (!position || !(known_ >> *position & 1)) return {};
  return in_units(gauge, steps_[*position]);
}

std::optional<double> ModuleLevels::weakest(Gauge first) const {
  std::optional<double> least;
  for (unsigned lane = 0; lane < kModuleLanes; ++lane) {
    const auto level = get(nth(first, lane));
    if (level && (!least || level < least)) least = level;
  }
  return least;
}

bool ModuleLevels::has_light() const { return known_ > 1; }

std::optional<std::string> heat_outside(const ModuleLevels& levels, const ModuleLimits& limits,
                                        bool eased) {
  return outside(Gauge::ModuleTemperature, levels, limits, eased ? kEaseCelsius : 0);
}

std::optional<std::string> light_outside(const ModuleLevels& levels, const ModuleLimits& limits,
                                         bool eased) {
  for (size_t i = 1; levels.has_light() && i < kModuleGauges.size(); ++i) {
    auto clause = outside(kModuleGauges[i].gauge(), levels, limits, eased ? kEaseOfLight : 0);
    if (clause) return clause;
  }
  return {};
}

std::optional<std::string> switch_hot(double celsius, std::optional<double> limit, bool eased) {
  const bool own = limit > 0.0;
  const double highest = own ? *limit : kHotSwitchCelsius;
  if (celsius < highest - (eased ? kEaseCelsius : 0)) return {};
  return fmt::format("is at {:.0f} C, where {} limit is {:.0f} C", celsius,
                     own ? "its own" : "the usual", highest);
}

}  // namespace perfmgr
