#include "fabric/bit_error_limits.h"

#include <algorithm>
#include <array>

namespace perfmgr {
namespace {

// The rates are critical ones. A row's Unknown fits any link.
struct Row {
  LinkDesign link;
  double raw;
  double after_fec;
  double symbol;
};

// The first row that fits counts, so the last of each speed is its default.
constexpr auto kRows = [] {
  using enum Speed;
  // clang-format off
  return std::to_array<Row>({
    {{NDR, Fec::Standard, Medium::Copper},                      1e-7,  1e-13, 1e-13},
    {{NDR, Fec::Standard},                                      1e-5,  1e-13, 1e-13},
    {{NDR, Fec::Unknown, Medium::Copper},                       1e-6,  1e-11, 1e-14},
    {{NDR},                                                     1e-5,  1e-11, 1e-14},
    {{HDR, Fec::Retransmitting, Medium::Unknown, Process::Nm7}, 1e-7,  1e-13, 1e-14},
    {{HDR, Fec::Unknown, Medium::Unknown, Process::Nm7},        1e-7,  1e-13, 1e-13},
    {{HDR},                                                     1e-5,  1e-13, 1e-13},
    {{EDR, Fec::None},                                          1e-13, 1e-13, 1e-13},
    {{EDR, Fec::LowLatency},                                    1e-12, 1e-13, 1e-13},
    {{EDR, Fec::Unknown, Medium::Unknown, Process::Nm7},        1e-12, 1e-13, 1e-13},
    {{EDR},                                                     1e-9,  1e-13, 1e-13},
  });
  // clang-format on
}();

// The specification has no warning. This one is 27 errors a day at 4xQDR.
constexpr BitErrorLimit kSpecified{1e-14, 1e-12};

template <typename Kind>
bool fits(Kind row, Kind link) {
  return row == Kind::Unknown || row == link;
}

BitErrorLimit limit_at(double critical) { return {critical / 2, critical}; }

}  // namespace

BitErrorLimits bit_error_limits(const LinkDesign& link) {
  // NVIDIA's table ends with NDR.
  const Speed speed = std::min(link.speed, Speed::NDR);
  for (const Row& row : kRows) {
    if (row.link.speed == speed && fits(row.link.fec, link.fec) &&
        fits(row.link.medium, link.medium) && fits(row.link.process, link.process)) {
      return {limit_at(row.raw), limit_at(row.after_fec), limit_at(row.symbol)};
    }
  }
  return {kSpecified, kSpecified, kSpecified};
}

}  // namespace perfmgr
