#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace perfmgr::imports {

// A file that is read a line at a time, since ibdiagnet's can run to a gigabyte.
class TextFile {
 public:
  struct Position {
    std::streamoff offset = 0;
    size_t line = 0;
  };

  // Throws Error if it cannot be read.
  static TextFile open(const std::string& path);
  TextFile(std::string name, std::string text);

  const std::string& name() const { return name_; }
  // Its first lines, by which to tell what it is.
  std::string_view start() const { return start_; }
  std::string whole(size_t limit);

  // Without the space around it; valid until the next call. None at the end.
  std::optional<std::string_view> next_line();
  Position position() const { return position_; }
  void seek(Position position);

  // Runs `read`, and throws any Error again with the name and the current line in front.
  void locate_errors(const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      throw Error("{}:{}: {}", name_, position_.line, error.what());
    }
  }

 private:
  TextFile(std::string name, std::unique_ptr<std::istream> stream);

  std::string name_;
  std::unique_ptr<std::istream> stream_;
  std::string start_;
  std::string buffer_;
  Position position_;
};

// ibdiagnet's "2026-11-03 08:15:00 UTC +0000", or ibnetdiscover's "Tue Jun 15 19:06:08 2021", which
// names no zone and is taken as local. None if it is neither.
std::optional<Time> parse_stamp(std::string_view text);

// The time that those tools give in the comments at the top of a file.
std::optional<Time> stamp_in_header(std::string_view start);

// Decimal, or hex after "0x". None for anything else.
std::optional<uint64_t> parse_integer(std::string_view text);

// ibdiagnet's ways to say that it has no value.
bool is_missing(std::string_view text);

}  // namespace perfmgr::imports
