#include "perfmgr/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace perfmgr::http {

Gzip::Gzip() : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipWrapper = 16;
  constexpr int kDefaultMemoryLevel = 8;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                   kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(stream_.get()); }

void Gzip::compress(std::string_view input, bool last, std::string& output) {
  stream_->next_in = reinterpret_cast<const Bytef*>(input.data());
  stream_->avail_in = input.size();
  std::array<char, 16384> piece;
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_->avail_out = piece.size();
    deflate(stream_.get(), last ? Z_FINISH : Z_NO_FLUSH);
    output.append(piece.data(), piece.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
}

}  // namespace perfmgr::http
