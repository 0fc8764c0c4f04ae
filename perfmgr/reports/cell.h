#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr::reports {

// A 64-bit count of words is 66 bits of bytes.
using Integer = __int128_t;

// "leaf07:12" for people; node_guid, port and name for programs. Port 0 is the whole node.
struct NamedPort {
  PortKey key;
  std::string name;  // of the node

  bool operator==(const NamedPort&) const = default;
};

// Joined with spaces in a table and in CSV; an array in JSON.
using Words = std::vector<std::string>;

// A table within a cell; see nested(). In JSON it is an array of objects, and in CSV the text of
// that array. People are shown its rows on one line.
struct Table;
using Nested = std::shared_ptr<const Table>;

// Why a value is less than exact. A cell that is saturated and has no value is stuck.
struct Marks {
  bool cleared : 1 = false;    // a lower bound: the counter was cleared from outside
  bool saturated : 1 = false;  // a lower bound: the counter reached its ceiling
  bool partial : 1 = false;    // a lower bound: some of the ports or of the time are not known
  bool estimate : 1 = false;
  bool gap : 1 = false;  // counted across missed sweeps

  bool lower_bound() const { return cleared || saturated || partial; }
  bool any() const { return lower_bound() || estimate || gap; }
  bool operator==(const Marks&) const = default;
};

// Colour on a terminal. It must never be all that tells two values apart.
enum class Tone : uint8_t { Plain, Good, Warning, Bad, Faint };

// One value. Text may hold any bytes: each renderer makes it safe. With no value it is unknown.
struct Cell {
  using Value = std::variant<std::monostate, bool, Integer, double, std::string, Time, Milliseconds,
                             Guid, NamedPort, Words, Nested>;

  Value value;
  Marks marks;
  Tone tone = Tone::Plain;

  Cell() = default;
  Cell(std::same_as<bool> auto flag) : value(std::in_place_type<bool>, flag) {}
  template <std::integral Number>
  Cell(Number number) requires(!std::same_as<Number, bool>) : value(Integer{number}) {}
  Cell(Integer number) : value(number) {}
  Cell(double number) : value(number) {}
  Cell(const char* text) : value(std::string(text)) {}
  Cell(std::string_view text) : value(std::string(text)) {}
  Cell(std::string text) : value(std::move(text)) {}
  Cell(Time time) : value(time) {}
  Cell(Milliseconds duration) : value(duration) {}  // seconds, for programs
  Cell(Guid guid) : value(guid) {}
  Cell(NamedPort port) : value(std::move(port)) {}
  Cell(Words words) : value(std::move(words)) {}
  Cell(Nested table) : value(std::move(table)) {}
  template <typename T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}

  bool known() const { return !std::holds_alternative<std::monostate>(value); }
  bool stuck() const { return !known() && marks.saturated; }
  std::optional<double> number() const;

  Cell with(Marks new_marks) const;
  Cell with(Tone new_tone) const;
};

}  // namespace perfmgr::reports
