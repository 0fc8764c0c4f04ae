#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>

#include "fabric/bit_error_limits.h"
#include "fabric/properties.h"
#include "fabric/slow_series.h"
#include "fabric/topology.h"

// Whether a cable is failing, from what one of its ends reports. The health rules and the reports
// both judge by these. A judgement is a clause for people, whose subject is the port or the switch.
namespace perfmgr {

// The bits received, then the raw, effective and symbol errors in them.
inline constexpr std::array<SlowSeries, 4> kBitErrorSeries{
    Counter::RcvBits, Counter::RawBitErrors, Counter::EffectiveBitErrors, Counter::PhySymbolErrors};

enum class ErrorKind : uint8_t { Raw, Effective, Symbol };
inline constexpr std::array kErrorKinds{ErrorKind::Raw, ErrorKind::Effective, ErrorKind::Symbol};

// What one end received in some time.
class BitErrors {
 public:
  // `column` indexes kBitErrorSeries.
  void add(size_t column, double count) {
    counts_[column] = std::max(counts_[column], 0.0) + count;
  }
  void add(const BitErrors& other);

  double bits() const { return std::max(counts_[0], 0.0); }
  std::optional<double> errors(ErrorKind kind) const;
  // Errors for each bit. None if either is unknown, or no bit was received.
  std::optional<double> rate(ErrorKind kind) const;

 private:
  std::array<double, 4> counts_{-1, -1, -1, -1};  // negative if unknown
};

// These take the words of Property::FecMode and Property::CableMedium.
Fec fec_of(std::string_view mode);
Medium medium_of(std::string_view medium);
// By the receiver's device ID.
Process process_of(const Node& node);

// A sample of errors that ends this soon after a change of cable may have begun before it.
inline constexpr std::chrono::minutes kLongestSample{6};

// A link as one end receives it.
struct Receiver {
  LinkRate rate;
  LinkDesign design;

  Receiver() = default;
  Receiver(const Node& node, const Port& port, Fec fec, Medium medium)
      : rate(port.rate), design{port.rate.speed, fec, medium, process_of(node)} {}

  // The warning level. None for the raw errors of links before EDR, which have no such limit.
  std::optional<double> limit(ErrorKind kind) const;
  // How long the link takes to bring so many bits. 0 if its rate is unknown.
  Milliseconds time_of(double bits) const;
};

// The highest of the rates, each divided by its limit. None if no rate is known.
std::optional<double> share_of_limit(const BitErrors& errors, const Receiver& receiver);

// Whether a rate is past `share` of its limit, by more than chance explains. With fewer bits than
// kBitErrorPeriod brings, the errors must already be too many for all of that period.
std::optional<std::string> marginal(const BitErrors& errors, const Receiver& receiver,
                                    double share = 1);

// How many times its past a raw rate must be to count as climbing.
inline constexpr double kClimb = 10;
// A shorter past says too little of what is usual.
inline constexpr std::chrono::minutes kShortestPast{30};

// Whether the raw rate is `factor` times what it was, and within that factor of its limit. The
// rates of good links wander far below it.
std::optional<std::string> climbing(double rate, double past_rate, const Receiver& receiver,
                                    double factor = kClimb);
// The same from counts, which must be enough to tell.
std::optional<std::string> climbing(const BitErrors& lately, const BitErrors& before,
                                    const Receiver& receiver);

// Temperature; then received light, transmitted light and laser bias, for each lane.
inline constexpr auto kModuleGauges = [] {
  std::array<SlowSeries, 1 + 3 * kModuleLanes> all{Gauge::ModuleTemperature};
  for (unsigned i = 0; i < 3 * kModuleLanes; ++i) all[1 + i] = nth(Gauge::RxPower1, i);
  return all;
}();

inline constexpr std::array kModuleLimits{
    Property::ModuleTemperatureLow, Property::ModuleTemperatureHigh,
    Property::RxPowerLow,           Property::RxPowerHigh,
    Property::TxPowerLow,           Property::TxPowerHigh,
    Property::LaserBiasLow,         Property::LaserBiasHigh};

// A module's own alarm limits.
class ModuleLimits {
 public:
  // Ignores other properties.
  void set(Property property, const PropertyContent& value);
  // Of one of kModuleGauges. None where the module gives none, or only zeros.
  std::optional<double> low(Gauge gauge) const;
  std::optional<double> high(Gauge gauge) const;

 private:
  static constexpr float kNone = std::numeric_limits<float>::quiet_NaN();
  std::array<float, kModuleLimits.size()> limits_{kNone, kNone, kNone, kNone,
                                                  kNone, kNone, kNone, kNone};
};

// One reading of a module.
class ModuleLevels {
 public:
  // Ignores other gauges, and the values by which a module says "not measured".
  void set(GaugeValue reading);
  // In the gauge's unit.
  std::optional<double> get(Gauge gauge) const;
  // Of the lanes that start with that gauge, such as Gauge::RxPower1.
  std::optional<double> weakest(Gauge first) const;
  bool has_light() const;

 private:
  std::array<int16_t, kModuleGauges.size()> steps_{};
  uint16_t known_ = 0;
};

// Whether a level is outside the module's limits. With `eased`, being near them is enough, so that
// a level which hovers there makes one finding.
std::optional<std::string> heat_outside(const ModuleLevels& levels, const ModuleLimits& limits,
                                        bool eased = false);
// Of light and laser bias. It means nothing while the link is down.
std::optional<std::string> light_outside(const ModuleLevels& levels, const ModuleLimits& limits,
                                         bool eased = false);

// `limit` is the switch's own, if it gives one.
std::optional<std::string> switch_hot(double celsius, std::optional<double> limit,
                                      bool eased = false);

}  // namespace perfmgr
