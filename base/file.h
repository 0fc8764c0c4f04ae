#pragma once

#include <string>

namespace perfmgr {

// The whole of a file that a person may have saved, as UTF-8 with plain line feeds: a byte-order
// mark is honoured and dropped. Throws Error if it cannot be read or is larger than `limit` bytes.
std::string read_text_file(const std::string& path, size_t limit);

}  // namespace perfmgr
