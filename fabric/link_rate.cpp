#include "fabric/link_rate.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/text.h"

namespace perfmgr {
namespace {

struct SpeedInfo {
  std::string_view name;
  double data_gbps;  // per lane
  double signalling_gbps;
};

constexpr std::array<SpeedInfo, 10> kSpeeds{{
    {"", 0, 0},
    {"SDR", 2, 2.5},
    {"DDR", 4, 5},
    {"QDR", 8, 10},
    {"FDR10", 10, 10.3125},
    {"FDR", 14.0625 * 64 / 66, 14.0625},
    {"EDR", 25, 25.78125},
    {"HDR", 50, 53.125},
    {"NDR", 100, 106.25},
    {"XDR", 200, 212.5},
}};
constexpr std::array kWidths{1, 2, 4, 8, 12};
constexpr double kBytesPerGigabit = 1e9 / 8;

const SpeedInfo& info(Speed speed) { return kSpeeds.at(static_cast<size_t>(speed)); }

uint8_t highest_bit(uint16_t set) { return set == 0 ? 0 : std::bit_width(set) - 1; }

}  // namespace

double LinkRate::data_bytes_per_second() const {
  return lanes * info(speed).data_gbps * kBytesPerGigabit;
}

double LinkRate::signalling_bytes_per_second() const {
  return lanes * info(speed).signalling_gbps * kBytesPerGigabit;
}

LinkRate RateChoices::best() const { return {highest_bit(lanes), Speed{highest_bit(speeds)}}; }

std::string_view to_string(Speed speed) { return info(speed).name; }

std::string to_string(LinkRate rate) {
  return rate.known() ? fmt::format("{}x{}", rate.lanes, to_string(rate.speed)) : "";
}

std::optional<LinkRate> parse_link_rate(std::string_view text) {
  const char* end = text.data() + text.size();
  uint8_t lanes = 0;
  const auto width = std::from_chars(text.data(), end, lanes);
  if (!std::ranges::count(kWidths, lanes)) return {};
  const std::string rest = lower_case({width.ptr, end});
  for (uint8_t speed = 1; speed < uint8_t{kSpeeds.size()}; ++speed) {
    if (rest == "x" + lower_case(kSpeeds[speed].name)) return LinkRate{lanes, Speed{speed}};
  }
  return {};
}

}  // namespace perfmgr
