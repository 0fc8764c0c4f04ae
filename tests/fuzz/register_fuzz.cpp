// Gives every decoder of NVIDIA's registers the same arbitrary bytes: a reply, and an earlier one.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <set>

#include "base/text.h"
#include "fabric/properties.h"
#include "perfmgr/mad/registers.h"

using namespace perfmgr;
using namespace perfmgr::mad;

namespace {

template <typename Decode>
void check(Decode decode) {
  SlowReading reading;
  decode(reading);
  std::set<Counter> counters;
  for (const CounterValue& each : reading.counters) {
    assert(index(each.counter) >= kPerfMgtCount && index(each.counter) < kCounterCount);
    assert(counters.insert(each.counter).second);
  }
  for (const GaugeValue& each : reading.gauges) assert(size_t(each.gauge) < all_gauges().size());
  for (const PropertyValue& each : reading.properties) {
    if (const auto* number = std::get_if<double>(&each.value)) assert(std::isfinite(*number));
    if (const auto* text = std::get_if<std::string>(&each.value)) {
      assert(!text->empty() && *text == printable(*text) && *text == trim(*text));
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  std::array<Mad, 2> replies{};
  for (size_t i = 0; i < std::min(size, sizeof replies); ++i) replies[i / 256][i % 256] = bytes[i];
  const RegisterData data = register_data(replies[0]), earlier = register_data(replies[1]);
  for (const auto decode : {decode_port_label, decode_bit_errors, decode_retransmissions,
                            decode_nameplate, decode_temperature}) {
    check([&](SlowReading& reading) { decode(data, reading); });
  }
  check([&](SlowReading& reading) { decode_general_info(replies[0], reading); });
  check([&](SlowReading& reading) { decode_last_drop(data, reading); });
  check([&](SlowReading& reading) { decode_histogram(earlier, data, reading); });
  for (const LightUnit unit :
       {find_light_unit(earlier, data), LightUnit::WholeDbm, LightUnit::Microwatts}) {
    check(
        [&](SlowReading& read) { decode_module(data, unit, decode_module_lanes(earlier), read); });
  }
  check([&](SlowReading& reading) {
    for (unsigned fan = 0; fan < kMostFans; ++fan) {
      if (decode_fans(earlier) >> fan & 1) decode_fan_speed(data, fan, reading);
    }
    add_failed_fans(decode_fan_alarms(earlier), reading);
  });
  assert(decode_port_number(data) < 1024 && decode_fec_mode(data).size() < 32);
  assert(!only_reads(replies[0]) || is_get(replies[0]));
  return 0;
}
