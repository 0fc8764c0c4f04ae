#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "fabric/topology.h"

// The lines of an ibnetdiscover dump or ibsim net file that say something, one value each.
namespace perfmgr::discovery {

// devid=0xd2f0, or switchguid=0x200000(200000)
struct SettingRecord {
  std::string key;
  uint64_t value = 0;
  std::optional<Guid> port_guid;
};

// # Initiated from node 0002c90300000010 port 0002c90300000011
struct OriginRecord {
  Guid node{};
  Guid port{};
};

// Switch 36 "S-0002c90200000010"  # "leaf" enhanced port 0 lid 1 lmc 0
struct NodeRecord {
  NodeType type{};
  uint8_t port_count = 0;
  std::string id;
  std::string description;
  Lid lid{};
  uint8_t lmc = 0;
};

// [1](2c90300000011) "S-0002c90200000010"[7]  # lid 2 lmc 0 "leaf" lid 1 4xHDR
struct LinkRecord {
  struct End {
    uint8_t number = 0;
    std::optional<Guid> guid;
    Lid lid{};
    uint8_t lmc = 0;
    std::string label;  // from ibdiagnet, which writes [3](1/2/1)
  };
  End near, far;
  std::string far_id;
  LinkRate rate;
};

using DumpRecord = std::variant<SettingRecord, OriginRecord, NodeRecord, LinkRecord>;

// 0 unless it is a unicast LID.
Lid to_lid(std::optional<uint64_t> number);
// 0 unless it is an LMC.
uint8_t to_lmc(std::optional<uint64_t> number);

// Takes a line from the front of the text, less mail's quoting, fixed spaces and curled quotes.
std::string take_pasted_line(std::string_view& text);

// Visits the records in order, and sets `line` to the one being read. Undoes what mail and
// terminals do to a paste, and skips prompts and prose. Throws Error for a damaged record.
void for_each_record(std::string_view text, size_t& line,
                     const std::function<void(DumpRecord)>& visit);

}  // namespace perfmgr::discovery
