#pragma once

#include <cstdint>
#include <string_view>

// The words in the properties of links and modules, whether a device or a file gave them.
namespace perfmgr {

// Property::CableMedium.
inline constexpr std::string_view kPassiveCopper = "passive copper";
inline constexpr std::string_view kActiveCopper = "active copper";
inline constexpr std::string_view kActiveOptical = "active optical";
inline constexpr std::string_view kTransceiver = "transceiver";  // its fibre can be pulled out
inline constexpr std::string_view kUnplugged = "unplugged";

// Property::DropBlame.
inline constexpr std::string_view kThisEnd = "this end";
inline constexpr std::string_view kFarEnd = "far end";

// SlowReading::source of RcvBits and the three kinds of errors in them.
inline constexpr uint16_t kBitErrorSource = 0x100;

// Property::FecMode, such as "none", "RS(528,514)" or "LL-RS(272,257)+PLR", by its number in the
// register PDDR. Empty for a number that is not documented.
std::string_view fec_mode_name(unsigned number);

// Whether a link in that mode sends again what FEC could not correct.
constexpr bool retransmits(std::string_view fec_mode) { return fec_mode.ends_with("PLR"); }

// Property::DropReason, by its number in PDDR. Empty for 0, which is no drop, and for a number
// that is not documented.
std::string_view drop_reason_name(unsigned number);

}  // namespace perfmgr
