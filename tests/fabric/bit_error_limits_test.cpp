#include "fabric/bit_error_limits.h"

#include "tests/support/catch.h"

namespace perfmgr {
namespace {

TEST_CASE("bit error limits follow the speed, the FEC, the medium and the chip") {
  using enum Speed;
  const auto [link, raw, after_fec, symbol] = GENERATE(table<LinkDesign, double, double, double>({
      {{XDR}, 1e-5, 1e-11, 1e-14},
      {{NDR}, 1e-5, 1e-11, 1e-14},
      {{NDR, Fec::Retransmitting, Medium::Copper}, 1e-6, 1e-11, 1e-14},
      {{NDR, Fec::Standard, Medium::Copper}, 1e-7, 1e-13, 1e-13},
      {{NDR, Fec::Standard, Medium::Optical}, 1e-5, 1e-13, 1e-13},
      {{HDR}, 1e-5, 1e-13, 1e-13},
      {{HDR, Fec::Retransmitting, Medium::Copper, Process::Nm16}, 1e-5, 1e-13, 1e-13},
      {{HDR, Fec::Retransmitting, Medium::Copper, Process::Nm7}, 1e-7, 1e-13, 1e-14},
      {{EDR, Fec::None}, 1e-13, 1e-13, 1e-13},
      {{EDR, Fec::Standard, Medium::Optical, Process::Nm16}, 1e-9, 1e-13, 1e-13},
  }));
  const BitErrorLimits limits = bit_error_limits(link);
  CHECK(limits.raw == BitErrorLimit{raw / 2, raw});
  CHECK(limits.after_fec == BitErrorLimit{after_fec / 2, after_fec});
  CHECK(limits.symbol == BitErrorLimit{symbol / 2, symbol});
}

TEST_CASE("a link that is slower than EDR has the specification's limit") {
  CHECK(bit_error_limits({GENERATE(Speed::Unknown, Speed::FDR)}).symbol.critical == 1e-12);
}

}  // namespace
}  // namespace perfmgr
