#include "base/file.h"

#include <fcntl.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/units.h"

namespace perfmgr {
namespace {

// Reads to the end, not by size, so that pipes work too.
std::string read_bytes(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 65536> block;
  while (file) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()));
    if (got < 0) break;
    if (got == 0) return bytes;
    if (size_t(got) > limit - bytes.size()) {
      throw Error("{} is larger than the limit of {}. Check that it is the right file.", path,
                  format_quantity(double(limit), "B"));
    }
    bytes.append(block.data(), got);
  }
  throw Error("cannot read {}: {}", path, std::strerror(errno));
}

std::string from_utf16(std::string bytes, const std::string& path) {
  std::string text(bytes.size() * 3 / 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size(), room = text.size();
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw Error("{} is not valid UTF-16. Save it as UTF-8.", path);
  text.resize(text.size() - room);
  return text;
}

void use_line_feeds(std::string& text) {
  size_t length = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_return = text[i] == '\r';
    if (!is_return || text[i + 1] != '\n') text[length++] = is_return ? '\n' : text[i];
  }
  text.resize(length);
}

}  // namespace

std::string read_text_file(const std::string& path, size_t limit) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  std::string text = read_bytes(path, limit);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = from_utf16(std::move(text), path);
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  use_line_feeds(text);
  return text;
}

}  // namespace perfmgr
