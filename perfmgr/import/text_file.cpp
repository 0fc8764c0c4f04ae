#include "perfmgr/import/text_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "discovery/dump.h"
#include "discovery/text_cursor.h"

namespace perfmgr::imports {
namespace {

constexpr size_t kLongestLine = 65536;

}  // namespace

TextFile TextFile::open(const std::string& path) {
  // A larger file is as its tool wrote it, and has not been through an editor.
  constexpr uintmax_t kLargestEdited = 16'000'000;
  std::error_code no_size;
  const uintmax_t size = std::filesystem::file_size(path, no_size);
  if (no_size || size <= kLargestEdited) {
    return {path, read_text_file(path, discovery::kLargestDump)};
  }
  auto stream = std::make_unique<std::ifstream>(path);
  if (!*stream) throw Error("cannot read {}: {}", path, std::strerror(errno));
  return {path, std::move(stream)};
}

TextFile::TextFile(std::string name, std::string text)
    : TextFile(std::move(name), std::make_unique<std::istringstream>(std::move(text))) {}

TextFile::TextFile(std::string name, std::unique_ptr<std::istream> stream)
    : name_(std::move(name)),
      stream_(std::move(stream)),
      start_(kLongestLine, '\0'),
      buffer_(kLongestLine, '\0') {
  stream_->read(start_.data(), std::ssize(start_));
  start_.resize(stream_->gcount());
  seek({});
}

std::string TextFile::whole(size_t limit) {
  seek({});
  std::string text;
  while (stream_->read(buffer_.data(), std::ssize(buffer_)).gcount() > 0) {
    text.append(buffer_.data(), stream_->gcount());
    if (text.size() > limit) {
      throw Error("{} is larger than the limit of {}. Check that it is the right file.", name_,
                  format_quantity(double(limit), "B"));
    }
  }
  return text;
}

std::optional<std::string_view> TextFile::next_line() {
  stream_->getline(buffer_.data(), std::ssize(buffer_));
  const std::streamsize taken = stream_->gcount();
  if (stream_->bad()) throw Error("the rest cannot be read: {}.", std::strerror(errno));
  if (taken == 0) return {};
  position_ = {position_.offset + taken, position_.line + 1};
  if (stream_->fail()) throw Error("the line is longer than {} bytes.", kLongestLine);
  return trim({buffer_.data(), size_t(stream_->eof() ? taken : taken - 1)});
}

void TextFile::seek(Position position) {
  stream_->clear();
  stream_->seekg(position.offset);
  position_ = position;
}

std::optional<Time> parse_stamp(std::string_view text) {
  const std::string copy(trim(text));
  std::tm parts{};
  const char* rest = strptime(copy.c_str(), "%Y-%m-%d %H:%M:%S", &parts);
  if (!rest) rest = strptime(copy.c_str(), "%a %b %d %H:%M:%S %Y", &parts);
  if (!rest) return {};
  const char* sign = std::strrchr(rest, '+');
  if (!sign) sign = std::strrchr(rest, '-');
  std::tm zone{};
  parts.tm_isdst = -1;
  const bool zoned = sign ? strptime(sign, "%z", &zone) != nullptr : trim(rest) == "UTC";
  const Time time(std::chrono::seconds(zoned ? timegm(&parts) - zone.tm_gmtoff : mktime(&parts)));
  return time > Time() ? std::optional(time) : std::nullopt;
}

std::optional<Time> stamp_in_header(std::string_view start) {
  for (const std::string_view lead : {"Running timestamp", "Topology file: generated on"}) {
    discovery::TextCursor cursor(start);
    if (!cursor.skip_past(lead)) continue;
    cursor.take(":");
    return parse_stamp(cursor.rest().substr(0, cursor.rest().find('\n')));
  }
  return {};
}

std::optional<uint64_t> parse_integer(std::string_view text) {
  discovery::TextCursor cursor(text);
  const auto value = cursor.number();
  return cursor.rest().empty() ? value : std::nullopt;
}

bool is_missing(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "-1", "-2", "N/A", "NA", "ERR", "0xfffffffffffffffe", "18446744073709551614",
       "0xffffffffffffffff", "18446744073709551615"});
  return std::ranges::count(kWords, text) > 0 || text == "0xFFFFFFFFFFFFFFFE";
}

}  // namespace perfmgr::imports
