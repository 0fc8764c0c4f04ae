#include "fabric/phy.h"

#include <algorithm>
#include <span>

namespace perfmgr {
namespace {

struct Name {
  unsigned number;
  std::string_view text;
};

constexpr Name kFecModes[] = {
    {0, "none"},
    {1, "Firecode"},
    {2, "RS(528,514)"},
    {3, "LL-RS(271,257)"},
    {4, "RS(544,514)"},
    {5, "RS(546,516)+PLR"},
    {6, "RS(544,514)"},
    {7, "RS(544,514)"},
    {8, "PLR"},
    {9, "LL-RS(272,257)"},
    {10, "LL-RS(272,257)"},
    {11, "RS(544,514)+PLR"},
    {12, "RS(544,514)+PLR"},
    {13, "LL-RS(271,257)+PLR"},
    {14, "LL-RS(272,257)+PLR"},
    {15, "LL-RS(272,257)+PLR"},
    {16, "PLR"},
    {17, "PLR"},
    {18, "PLR"},
};

constexpr Name kDropReasons[] = {
    {1, "unknown"},
    {2, "high bit error rate"},
    {3, "block lock lost"},
    {4, "alignment lost"},
    {5, "FEC sync lost"},
    {6, "PLL lock lost"},
    {7, "FIFO overflow"},
    {8, "false skip"},
    {9, "too many minor errors"},
    {10, "retransmission timed out"},
    {11, "heartbeat errors"},
    {12, "credit watchdog"},
    {13, "link integrity threshold"},
    {14, "buffer overrun"},
    {15, "out-of-band command"},
    {16, "out-of-band command, with a high bit error rate"},
    {17, "in-band command"},
    {18, "in-band command, with a high bit error rate"},
    {20, "remote fault"},
    {21, "training sequence received"},
    {22, "management command"},
    {23, "cable unplugged"},
    {24, "cable not readable"},
    {25, "module too hot"},
    {26, "module overcurrent"},
    {27, "power budget"},
    {28, "fast recovery on the raw bit error rate"},
    {29, "fast recovery on the effective bit error rate"},
    {30, "fast recovery on the symbol error rate"},
    {31, "fast recovery on the credit watchdog"},
    {32, "peer went to sleep"},
    {33, "peer disabled"},
    {34, "peer locked"},
    {35, "peer too hot"},
    {36, "peer forced down"},
    {37, "peer reset"},
    {38, "reset"},
    {43, "too many recoveries"},
    {45, "too much bandwidth lost"},
    {47, "high symbol error rate"},
    {60, "module reset unexpectedly"},
};

std::string_view name_in(std::span<const Name> names, unsigned number) {
  const auto found = std::ranges::find(names, number, &Name::number);
  return found == names.end() ? "" : found->text;
}

}  // namespace

std::string_view fec_mode_name(unsigned number) { return name_in(kFecModes, number); }

std::string_view drop_reason_name(unsigned number) { return name_in(kDropReasons, number); }

}  // namespace perfmgr
