#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfmgr {

// Slowest first.
enum class Speed : uint8_t { Unknown, SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR };

struct LinkRate {
  uint8_t lanes = 0;  // 0 if unknown
  Speed speed = Speed::Unknown;

  bool known() const { return lanes != 0 && speed != Speed::Unknown; }
  // One direction, less line coding. 0 if unknown.
  double data_bytes_per_second() const;
  double signalling_bytes_per_second() const;
  bool operator==(const LinkRate&) const = default;
};

// Sets of widths and speeds that a port could run at. Empty if unknown.
struct RateChoices {
  uint16_t lanes = 0;   // bit n: n lanes
  uint16_t speeds = 0;  // bit n: Speed n

  static constexpr RateChoices only(LinkRate rate) {
    return {uint16_t(1U << rate.lanes), uint16_t(1U << static_cast<unsigned>(rate.speed))};
  }
  constexpr RateChoices operator&(RateChoices other) const {
    return {uint16_t(lanes & other.lanes), uint16_t(speeds & other.speeds)};
  }
  constexpr RateChoices operator|(RateChoices other) const {
    return {uint16_t(lanes | other.lanes), uint16_t(speeds | other.speeds)};
  }
  // The widest width and the fastest speed.
  LinkRate best() const;
  bool operator==(const RateChoices&) const = default;
};

std::string_view to_string(Speed speed);  // "HDR"; empty if unknown
std::string to_string(LinkRate rate);     // "4xHDR"; empty if unknown
std::optional<LinkRate> parse_link_rate(std::string_view text);

}  // namespace perfmgr
