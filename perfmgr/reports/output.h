#pragma once

#include <string>
#include <string_view>

namespace perfmgr::reports {

// Where rendered text goes, in pieces of some tens of kilobytes. Throwing ends the rendering.
class Output {
 public:
  virtual ~Output() = default;
  virtual void write(std::string_view text) = 0;
};

class StringOutput final : public Output {
 public:
  void write(std::string_view piece) override { text += piece; }

  std::string text;
};

// Throws Error if it cannot be written, as on a full disk.
class StandardOutput final : public Output {
 public:
  void write(std::string_view text) override;
};

}  // namespace perfmgr::reports
