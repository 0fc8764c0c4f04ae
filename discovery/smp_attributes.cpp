#include "discovery/smp_attributes.h"

#include <algorithm>
#include <array>

namespace perfmgr::discovery {
namespace {

// Bits are numbered as in the IBA specification, from the top of the first byte.
struct Field {
  unsigned first_bit;
  unsigned bits;
};

uint64_t get(std::span<const uint8_t> data, Field field) {
  const unsigned end = field.first_bit + field.bits;
  uint64_t value = 0;
  for (unsigned byte = field.first_bit / 8; byte * 8 < end; ++byte) value = value << 8 | data[byte];
  return value >> (-end % 8) & ~uint64_t{0} >> (64 - field.bits);
}

// NodeInfo
constexpr Field kNodeType{16, 8}, kPortCount{24, 8}, kSystemGuid{32, 64}, kNodeGuid{96, 64},
    kPortGuid{160, 64}, kDeviceId{240, 16}, kLocalPort{288, 8}, kVendorId{296, 24};

// PortInfo
constexpr Field kLid{128, 16}, kCapabilities{160, 32}, kPortState{260, 4}, kLmc{277, 3},
    kCapabilities2{480, 16};
constexpr uint32_t kHasExtendedSpeeds = 0x4000, kHasCapabilities2 = 0x8000;
constexpr uint32_t kHasExtendedSpeeds2 = 0x0800;  // in the second mask

// Where PortInfo keeps one set of widths and speeds. FDR10 is in ExtendedPortInfo.
struct RateFields {
  Field width, speed, extended, extended2, fdr10;
};
constexpr RateFields kActive{{248, 8}, {280, 4}, {496, 4}, {449, 2}, {120, 8}};
constexpr RateFields kSupported{{240, 8}, {256, 4}, {500, 4}, {451, 2}, {56, 8}};
constexpr RateFields kEnabled{{232, 8}, {284, 4}, {507, 5}, {453, 3}, {88, 8}};

// What each bit of those fields stands for, lowest first.
constexpr std::array kWidthBits{1, 4, 8, 12, 2};
constexpr std::array kSpeedBits{Speed::SDR, Speed::DDR, Speed::QDR};
constexpr std::array kExtendedBits{Speed::FDR, Speed::EDR, Speed::HDR, Speed::NDR};
constexpr std::array kExtended2Bits{Speed::XDR};
constexpr std::array kFdr10Bits{Speed::FDR10};
constexpr uint64_t kExtendedSpeedsDisabled = 30;

uint16_t choices(uint64_t field, const auto& meanings) {
  uint16_t set = 0;
  for (size_t bit = 0; bit < meanings.size(); ++bit) {
    if (field >> bit & 1) set |= 1U << static_cast<unsigned>(meanings[bit]);
  }
  return set;
}

RateChoices decode_rates(const RateFields& fields, SmpData info, SmpData capability_info,
                         std::span<const uint8_t> ext_info) {
  RateBits bits{get(info, fields.width), get(info, fields.speed)};
  if (ext_info.size() > kActive.fdr10.first_bit / 8) bits.fdr10 = get(ext_info, fields.fdr10);
  const uint64_t capabilities = get(capability_info, kCapabilities);
  if (capabilities & kHasExtendedSpeeds) {
    bits.extended = get(info, fields.extended);
    if (capabilities & kHasCapabilities2 &&
        get(capability_info, kCapabilities2) & kHasExtendedSpeeds2) {
      bits.extended2 = get(info, fields.extended2);
    }
  }
  return decode_rate_bits(bits);
}

}  // namespace

RateChoices decode_rate_bits(const RateBits& bits) {
  const uint64_t extended = bits.extended == kExtendedSpeedsDisabled ? 0 : bits.extended;
  return {choices(bits.width, kWidthBits),
          uint16_t(choices(bits.speed, kSpeedBits) | choices(extended, kExtendedBits) |
                   choices(bits.extended2, kExtended2Bits) | choices(bits.fdr10, kFdr10Bits))};
}

PortState decode_port_state(uint64_t state) {
  if (state <= 1) return PortState::Down;
  return state == 2 ? PortState::Init : state == 3 ? PortState::Armed : PortState::Active;
}

void set_rates(Port& port, RateChoices active, RateChoices supported, RateChoices enabled) {
  port.supported = supported;
  port.enabled = enabled & supported;
  // The older speed fields still read QDR on faster links, so the fastest that is set counts.
  const LinkRate rate = active.best();
  if (!port.up() || !rate.known()) return;
  port.rate = rate;
  port.supported = port.supported | RateChoices::only(rate);
  port.enabled = port.enabled | RateChoices::only(rate);
}

Node decode_node_info(SmpData node_info) {
  const uint64_t type = get(node_info, kNodeType);
  Node node{.guid = Guid{get(node_info, kNodeGuid)},
            .system_guid = Guid{get(node_info, kSystemGuid)},
            .type = type == 2   ? NodeType::Switch
                    : type == 3 ? NodeType::Router
                                : NodeType::Adapter,
            .vendor_id = uint32_t(get(node_info, kVendorId)),
            .device_id = uint16_t(get(node_info, kDeviceId)),
            .port_count = uint8_t(get(node_info, kPortCount))};
  node.type = classify(node);
  return node;
}

uint8_t decode_local_port(SmpData node_info) { return get(node_info, kLocalPort); }

Guid decode_port_guid(SmpData node_info) { return Guid{get(node_info, kPortGuid)}; }

std::string decode_description(SmpData description) {
  return {description.begin(), std::ranges::find(description, 0)};
}

NodeType classify(const Node& node) {
  constexpr uint16_t kAggregationDevice = 0xCF09;
  // A host could drop out of reports by taking that description, so a ConnectX is not believed.
  const bool is_connectx = node.device_id >= 0x1000 && node.device_id <= 0x10FF;
  const bool described = node.description == "Mellanox Technologies Aggregation Node";
  const bool aggregates = node.device_id == kAggregationDevice || (described && !is_connectx);
  return node.type == NodeType::Adapter && aggregates ? NodeType::AggregationNode : node.type;
}

bool has_port_state(SmpData port_info) { return get(port_info, kPortState) != 0; }

Port decode_port_info(uint8_t number, SmpData info, SmpData capability_info,
                      std::span<const uint8_t> ext_info) {
  const auto rates = [&](const RateFields& fields) {
    return decode_rates(fields, info, capability_info, ext_info);
  };
  const auto lid = static_cast<Lid>(get(capability_info, kLid));
  Port port{.number = number,
            .state = decode_port_state(get(info, kPortState)),
            .lid = is_unicast(lid) ? lid : Lid{},
            .lmc = uint8_t(is_unicast(lid) ? get(capability_info, kLmc) : 0)};
  set_rates(port, rates(kActive), rates(kSupported), rates(kEnabled));
  return port;
}

}  // namespace perfmgr::discovery
