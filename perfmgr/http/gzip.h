#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace perfmgr::http {

// Compresses a stream, for speed rather than size.
class Gzip {
 public:
  Gzip();
  ~Gzip();

  // Appends to `output`. The call that is `last` ends the stream.
  void compress(std::string_view input, bool last, std::string& output);

 private:
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace perfmgr::http
