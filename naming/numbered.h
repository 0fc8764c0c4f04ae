#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace perfmgr::naming {

// A name cut around one of its numbers: "node", "007", "-ib".
struct Numbered {
  std::string_view prefix;
  std::string_view digits;
  std::string_view suffix;
  uint64_t value = 0;
};

// One cut for each run of digits that is short enough to count with, from left to right.
std::vector<Numbered> numbers_in(std::string_view name);

std::string_view leading_digits(std::string_view text);

// Decimal digits alone, few enough that sums of such numbers cannot overflow.
std::optional<uint64_t> parse_number(std::string_view text);

}  // namespace perfmgr::naming
