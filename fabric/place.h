#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfmgr {

// Where a person finds a node and its ports. What is not known is empty. All text is printable.
struct Place {
  std::string rack;    // "R12"
  std::string height;  // "U41"
  // What the panel calls each port, from port 1 on: "1/8/2". Empty where that is just the number.
  std::vector<std::string> labels;

  std::string_view label(uint8_t port) const {
    return port >= 1 && port <= labels.size() ? labels[port - 1] : std::string_view();
  }
  bool operator==(const Place&) const = default;
};

}  // namespace perfmgr
