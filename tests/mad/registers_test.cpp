// The guard, and values that real modules give. test_registers.py checks the offsets.
#include "perfmgr/mad/registers.h"

#include "fabric/phy.h"
#include "fabric/properties.h"
#include "tests/support/catch.h"

namespace perfmgr::mad {
namespace {

using Register = std::array<uint8_t, RegisterData::extent>;

Mad request_for(Page page) {
  Get get{.key = 0xFEED};
  ask_for(page, 5, get);
  return make_get(get, Lid{1}, 0).mad;
}

PropertyContent value_of(const SlowReading& reading, Property property) {
  const auto found = std::ranges::find(reading.properties, property, &PropertyValue::property);
  REQUIRE(found != reading.properties.end());
  return found->value;
}

SlowReading module_in(const Register& data, LightUnit unit = LightUnit::Microwatts) {
  SlowReading reading;
  decode_module(data, unit, {4, {0, 1, 2, 3}}, reading);
  return reading;
}

Register active_cable() {
  Register data{};
  data[12] = 0x10;
  return data;
}

}  // namespace

TEST_CASE("the guard passes no register request with a bit that could clear, reset or lock") {
  for (unsigned number = 0; number <= unsigned(Page::FanSpeed); ++number) {
    const Mad good = request_for(Page(number));
    REQUIRE(only_reads(good));
    // Bytes 0 to 3 and 7 of a register select what is read. Every such bit is in another.
    for (size_t bit = 8 * (36 + 4); bit < 8 * good.size(); ++bit) {
      Mad changed = good;
      changed[bit / 8] ^= 1 << bit % 8;
      const bool selects_unit = bit == 8 * (36 + 4) + 5 && good[23] == 0x31;
      if (bit / 8 != 36 + 7 && !selects_unit) REQUIRE_FALSE(only_reads(changed));
    }
  }
  const auto with = [](size_t byte, uint8_t value) {
    Mad request = request_for(Page::BitErrors);
    request[byte] = value;
    return only_reads(request);
  };
  CHECK_FALSE(with(3, 0x02));       // a Set
  CHECK_FALSE(with(17, 0x50));      // the device's address space
  CHECK_FALSE(with(22, 0x90));      // another register
  CHECK_FALSE(with(36 + 3, 0x3F));  // all groups, which is only for clearing
}

TEST_CASE("a module's text is made printable, and blank memory is no text") {
  Register data = active_cable();
  std::ranges::copy(std::string_view("A\x1b[2J\nB         "), &data[28]);
  std::ranges::copy(std::string_view("0123456789abcdef"), &data[44]);
  std::ranges::copy(std::string_view("A1"), &data[62]);
  std::fill_n(&data[68], 16, 0xFF);
  const SlowReading reading = module_in(data);
  CHECK(value_of(reading, Property::ModuleVendor) == PropertyContent("A [2J B"));
  CHECK(value_of(reading, Property::ModulePart) == PropertyContent("0123456789abcdef"));
  CHECK(value_of(reading, Property::ModuleRevision) == PropertyContent("A1"));
  CHECK(value_of(reading, Property::ModuleSerial) == PropertyContent());
}

TEST_CASE("a module that cannot be read just now keeps its serial number") {
  CHECK(module_in({}).properties.empty());
}

TEST_CASE("0 dBm is a level only if the module has limits for its light") {
  Register data = active_cable();
  CHECK(module_in(data, LightUnit::WholeDbm).gauges.empty());
  data[145] = 4;
  CHECK(module_in(data, LightUnit::WholeDbm).gauges.size() == 4);
  CHECK(module_in(data, LightUnit::Unknown).gauges.empty());
  data[166] = 0x03;  // it says that it measures only temperature and supply
  CHECK(module_in(data, LightUnit::WholeDbm).gauges.empty());
}

TEST_CASE("a device that counts no effective errors has as many as it has symbol errors") {
  const auto effective = [](uint8_t counted) {
    Register data{};
    data[16] = 1;
    data[24 + 7] = 5;
    data[132 + 7] = counted;
    SlowReading reading;
    decode_bit_errors(data, reading);
    return std::ranges::find(reading.counters, Counter::EffectiveBitErrors, &CounterValue::counter)
        ->value;
  };
  CHECK(effective(0) == 5);
  CHECK(effective(9) == 9);
}

TEST_CASE("the factor of a laser's bias holds for its limits too") {
  Register data = active_cable();
  data[120] = data[152] = 0x10;
  data[162] = 1 << 2;
  const SlowReading reading = module_in(data);
  CHECK(reading.gauges == std::vector<GaugeValue>{{Gauge::LaserBias1, 1638}});
  CHECK(value_of(reading, Property::LaserBiasHigh) == PropertyContent(16.38));
}

}  // namespace perfmgr::mad
