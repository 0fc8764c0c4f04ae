#include "perfmgr/http/gzip.h"

#include <isa-l/igzip_lib.h>

#include <array>

namespace perfmgr::http {

struct Gzip::State {
  isal_zstream stream;
  std::array<uint8_t, ISAL_DEF_LVL1_SMALL> workspace;
};

Gzip::Gzip() : state_(std::make_unique<State>()) {
  isal_zstream& stream = state_->stream;
  isal_deflate_init(&stream);
  stream.gzip_flag = IGZIP_GZIP;
  stream.level = 1;
  stream.level_buf = state_->workspace.data();
  stream.level_buf_size = state_->workspace.size();
}

Gzip::~Gzip() = default;

void Gzip::compress(std::string_view input, bool last, std::string& output) {
  isal_zstream& stream = state_->stream;
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));  // only read
  stream.avail_in = input.size();
  stream.end_of_stream = last;
  std::array<char, 16384> piece;
  while (last ? stream.internal_state.state != ZSTATE_END : stream.avail_in > 0) {
    stream.next_out = reinterpret_cast<uint8_t*>(piece.data());
    stream.avail_out = piece.size();
    isal_deflate(&stream);
    output.append(piece.data(), piece.size() - stream.avail_out);
  }
}

}  // namespace perfmgr::http
