#include "storage/codec/blob.h"

#include <isa-l/crc.h>

#include <array>

namespace perfmgr::storage {
namespace {

constexpr uint8_t kLatestVersion = 2;
constexpr size_t kChecksumBytes = 4;

// The same as zlib's, and many times quicker.
uint32_t checksum(ByteView bytes) { return crc32_gzip_refl(0, bytes.data(), bytes.size()); }

}  // namespace

void BlobWriter::number(uint64_t value) { append_number(bytes_, value); }

void BlobWriter::slots(const SlotSet& slots) {
  std::array<uint8_t, kBlockPorts / 8> bitmap{};
  for (size_t slot = 0; slot < kBlockPorts; ++slot) bitmap[slot / 8] |= slots[slot] << slot % 8;
  bytes_.insert(bytes_.end(), bitmap.begin(), bitmap.end());
}

void BlobWriter::section(ByteView bytes) {
  number(bytes.size());
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

Bytes BlobWriter::finish() {
  const uint32_t sum = checksum(bytes_);
  for (size_t i = 0; i < kChecksumBytes; ++i) bytes_.push_back(uint8_t(sum >> 8 * i));
  return std::move(bytes_);
}

uint8_t BlobReader::open(ByteView blob) {
  next_ = end_ = 0;
  if (blob.size() <= kChecksumBytes) throw DamagedBlob("it is cut short");
  bytes_.assign(blob.begin(), blob.end());
  bytes_.resize(blob.size() + kOverrun + sizeof(uint64_t));
  const size_t end = blob.size() - kChecksumBytes;
  if (uint32_t(load_word(&bytes_[end])) != checksum(blob.first(end))) {
    throw DamagedBlob("its checksum is wrong");
  }
  if (blob[0] < 1 || blob[0] > kLatestVersion)
    throw DamagedBlob("its version, {}, is unknown", blob[0]);
  next_ = 1;
  end_ = end;
  return blob[0];
}

ByteView BlobReader::take(size_t count) {
  if (count > end_ - next_) throw DamagedBlob("it is cut short");
  next_ += count;
  return {&bytes_[next_ - count], count};
}

uint64_t BlobReader::number(uint64_t limit) {
  ByteView rest = ByteView(bytes_).subspan(next_, end_ - next_);
  const uint64_t value = take_number(rest);
  if (value > limit) throw DamagedBlob("a number in it is out of range");
  next_ = end_ - rest.size();
  return value;
}

SlotSet BlobReader::slots() {
  const ByteView bitmap = take(kBlockPorts / 8);
  return SlotSet(load_word(&bitmap[8])) << 64 | SlotSet(load_word(bitmap.data()));
}

ByteView BlobReader::section() { return take(number()); }

}  // namespace perfmgr::storage
