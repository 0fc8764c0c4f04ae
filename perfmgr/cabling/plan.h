#pragma once

#include <span>
#include <string>
#include <vector>

#include "naming/places.h"

// A cabling plan, as its author wrote it.
namespace perfmgr::cabling {

struct PlannedEnd {
  std::string device;  // a switch, a director, a host, an adapter or a GUID
  std::string port;    // "Port 21", "1/8/2", "Blade 16_Port 2/20", "mlx5_0"; empty for any
  std::string rack;
  std::string height;
  std::optional<Guid> guid;  // goes before the name, while a node has it
};

// A rate such as 4xHDR, or a figure such as 200 Gb/s, or neither.
struct PlannedSpeed {
  LinkRate rate;
  double gigabits = 0;

  bool known() const { return rate.known() || gigabits > 0; }
  bool is_above(LinkRate actual) const;
  std::string text() const;
};

struct PlannedCable {
  PlannedEnd start;
  PlannedEnd end;
  PlannedSpeed speed;
  size_t file = 0;  // in Plan::files
  size_t line = 0;  // 0 in a dump
};

struct PlanFile {
  std::string path;
  std::string text;

  bool operator==(const PlanFile&) const = default;
};

struct Plan {
  std::vector<PlanFile> files;
  std::vector<PlannedCable> cables;
  std::vector<std::string> skipped;  // sentences on the rows that are no cables

  // "plan.csv:12"
  std::string source_of(const PlannedCable& cable) const;
};

// Each file is a spreadsheet's CSV or a dump of ibnetdiscover. Throws Error with the file and line.
Plan parse_plan(std::vector<PlanFile> files);
Plan read_plan(std::span<const std::string> paths);

// A port of a director: "Blade 16_Port 2/20" is port 20 of chip 2 of leaf board 16.
struct BladePort {
  unsigned board = 0;
  unsigned chip = 1;
  std::string port;

  // The board's name as a selector: "core1/L16".
  std::string board_of(std::string_view director) const;
};
std::optional<BladePort> parse_blade_port(std::string_view text);

// The racks and heights that the plan gives.
std::vector<naming::RackEntry> racks_in(const Plan& plan);

}  // namespace perfmgr::cabling
