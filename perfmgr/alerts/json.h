#pragma once

#include <nlohmann/json.hpp>

// For this folder's source files alone.
namespace perfmgr::alerts {

using Json = nlohmann::json;

// On one line, with U+FFFD for bytes that are not UTF-8.
inline std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace perfmgr::alerts
