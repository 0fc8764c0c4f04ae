#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace perfmgr {

enum class Guid : uint64_t {};
enum class Lid : uint16_t {};

constexpr uint64_t raw(Guid guid) { return static_cast<uint64_t>(guid); }
constexpr uint16_t raw(Lid lid) { return static_cast<uint16_t>(lid); }

// Unassigned ports show 0, or 0xFFFF when down.
constexpr bool is_unicast(Lid lid) { return raw(lid) >= 1 && raw(lid) <= 0xBFFF; }

// "0x" and 16 lower-case digits.
std::string to_string(Guid guid);

// "0x" and up to 16 hex digits, or exactly 16, bare or in groups with colons.
std::optional<Guid> parse_guid(std::string_view text);

// What a port is for all of history. Its LID, name, speed and far end can all change.
struct PortKey {
  Guid node{};
  uint8_t number = 0;

  auto operator<=>(const PortKey&) const = default;
};

// The same on every machine and in every release: shards are dealt by it.
constexpr uint64_t stable_hash(PortKey port) {
  uint64_t x = raw(port.node) + 0x9e3779b97f4a7c15 * (uint64_t{port.number} + 1);
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace perfmgr

template <>
struct std::hash<perfmgr::PortKey> {
  size_t operator()(perfmgr::PortKey port) const noexcept { return perfmgr::stable_hash(port); }
};
