#pragma once

#include "storage/codec/frame.h"
#include "storage/codec/link_codec.h"

// A chunk is one block's samples in one segment, sealed. docs/internals/format.md has its bytes.
namespace perfmgr::storage {

// `visit` sees each port's series on the way. There must be at least one row.
Bytes encode_chunk(FrameStack& frames, const SeriesVisitor& visit);

// Can be opened again and again. Throws DamagedBlob.
class ChunkReader {
 public:
  void open(ByteView blob);
  // In the order of slots. A series may have more counters than were asked for.
  void read(const SlotSet& slots, CounterSet counters, const SeriesVisitor& visit);

 private:
  BlobReader blob_;
  SlotSet slots_;
  ChunkHeader header_;
  std::array<ByteView, kBlockPorts / 2> links_;
  Link link_;
};

}  // namespace perfmgr::storage
