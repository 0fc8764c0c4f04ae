#include "storage/tables/health_columns.h"

#include <fmt/core.h>

#include <sstream>

namespace perfmgr::storage {

std::string ports_text(std::span<const PortKey> ports) {
  std::string text;
  for (const PortKey port : ports) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", to_string(port.node), port.number);
  }
  return text;
}

std::vector<PortKey> ports_in(const std::string& text) {
  std::vector<PortKey> ports;
  if (text.empty()) return ports;
  std::istringstream words(text);
  uint64_t guid = 0;
  char colon = 0;
  unsigned number = 0;
  while (words >> std::hex >> guid >> colon >> std::dec >> number) {
    ports.push_back({Guid{guid}, uint8_t(number)});
  }
  return ports;
}

Severity severity_named(std::string_view name) {
  return name == to_string(Severity::Critical) ? Severity::Critical : Severity::Warning;
}

}  // namespace perfmgr::storage
