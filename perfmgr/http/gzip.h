#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace perfmgr::http {

// Compresses a stream, for speed rather than size: zlib would be most of the cost of a scrape.
class Gzip {
 public:
  Gzip();
  ~Gzip();

  // Appends to `output`. The call that is `last` ends the stream.
  void compress(std::string_view input, bool last, std::string& output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfmgr::http
