#pragma once

#include <span>
#include <string_view>

namespace perfmgr::web {

struct Asset {
  std::string_view path;  // "/app.js"; "/index.html" is also served at "/"
  std::string_view content_type;
  std::string_view bytes;
};

// The files of the web page; none if it was not built.
std::span<const Asset> assets();

}  // namespace perfmgr::web
