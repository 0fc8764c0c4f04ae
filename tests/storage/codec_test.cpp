#include <fstream>
#include <random>
#include <sstream>

#include "storage/codec/chunk.h"
#include "tests/support/catch.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;
using enum Counter;

// By row, then slot.
using Block = std::vector<std::vector<std::optional<Sample>>>;

Bytes seal(const Block& block) {
  FrameStack frames;
  for (const auto& row : block) {
    std::vector<const Sample*> samples;
    for (const auto& sample : row) samples.push_back(sample ? &*sample : nullptr);
    frames.add(encode_frame(samples));
  }
  return encode_chunk(frames, [](size_t, const Series&) {});
}

bool holds(ByteView chunk, const Block& block) {
  std::vector<std::vector<Sample>> expected(block[0].size()), found(block[0].size());
  for (const auto& row : block) {
    for (size_t slot = 0; slot < row.size(); ++slot) {
      if (row[slot]) expected[slot].push_back(*row[slot]);
    }
  }
  ChunkReader reader;
  reader.open(chunk);
  reader.read(SlotSet().set(), kSweptCounters, [&](size_t slot, const Series& series) {
    series.for_each_sample({}, {Time::min(), Time::max()}, kSweptCounters,
                           [&](const Sample& sample) { found.at(slot).push_back(sample); });
  });
  return found == expected;
}

// One link, read every second, on which slot 0 sends so many packets of 500 words.
Block link_sending(const std::vector<uint64_t>& packets, bool far_end_receives = true) {
  Block block;
  Time time{1'800'000'000'000ms};
  for (const uint64_t count : packets) {
    Sample near{.time = time += 1s, .duration = 1s, .known = kSweptCounters};
    Sample far = near;
    near.deltas[XmitPackets] = near.deltas[UnicastXmitPackets] = count;
    near.deltas[XmitBytes] = 500 * count;
    far.deltas[RcvPackets] = far.deltas[UnicastRcvPackets] =
        far_end_receives ? count : count * count % 9973;
    far.deltas[RcvBytes] = 500 * far.deltas[RcvPackets];
    block.push_back({near, far});
  }
  return block;
}

// The hexadecimal that starts each line of the manual's example.
Bytes documented_chunk() {
  std::ifstream manual("docs/internals/format.md");
  Bytes bytes;
  std::string line;
  while (std::getline(manual, line) && line != "```chunk") {
  }
  while (std::getline(manual, line) && line != "```") {
    std::istringstream digits(line.substr(0, line.find('#')));
    for (unsigned byte = 0; digits >> std::hex >> byte;) bytes.push_back(uint8_t(byte));
  }
  return bytes;
}

}  // namespace

TEST_CASE("the chunk in the manual is what the codec writes and reads") {
  const Block block = link_sending({1000, 1010, 990, 1000});
  CHECK(seal(block) == documented_chunk());
  CHECK(holds(documented_chunk(), block));
}

TEST_CASE("values on both sides of every power of two survive, alone and in runs") {
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t power = uint64_t{1} << bit;
    for (const uint64_t value : {power - 1, power, power + 1, ~power, -power}) {
      for (const auto& packets : {std::vector{value}, std::vector(9, value),
                                  std::vector<uint64_t>{0, value, 0, 0, 1, ~value, value}}) {
        const Block block = link_sending(packets);
        INFO(value);
        REQUIRE(holds(seal(block), block));
      }
    }
  }
}

TEST_CASE("any values, flags, times and missing samples survive") {
  std::mt19937_64 random(1);
  const auto any = [&] { return random() >> random() % 64; };
  const auto any_set = [&] { return CounterSet::from_bits(uint32_t(any())); };
  for (int round = 0; round < 60; ++round) {
    Block block(round == 0 ? kMaxRows : 1 + random() % kMaxRows);
    const size_t ports = round == 0 ? kBlockPorts : 1 + random() % 5;
    for (auto& row : block) {
      row.resize(ports);
      for (size_t n = 0; n < 2 * ports; ++n) {
        Sample sample{{},
                      Time(Milliseconds(int64_t(any()))),
                      Milliseconds(int64_t(any())),
                      any_set(),
                      any_set(),
                      any_set(),
                      random() % 2 == 0};
        for (const Counter counter : any_set()) sample.deltas[counter] = any();
        row[random() % ports] = sample;
      }
    }
    INFO("round " << round);
    REQUIRE(holds(seal(block), block));
  }
}

TEST_CASE("a far end that was re-cabled costs bytes, and one that mirrors its peer hardly any") {
  std::mt19937_64 random(1);
  std::vector<uint64_t> packets(kMaxRows);
  for (uint64_t& count : packets) count = 1'000'000 + random() % 65'536;
  const Block cabled = link_sending(packets);
  const Block recabled = link_sending(packets, false);
  CHECK(holds(seal(recabled), recabled));
  // The six columns hold 16 bits of news in each row.
  CHECK(seal(cabled).size() < kMaxRows * 17 / 8 + 60);
  CHECK(seal(recabled).size() > seal(cabled).size() + kMaxRows);
}

TEST_CASE("a chunk with any bit flipped, or cut short, is refused") {
  Bytes chunk = seal(link_sending({1000, 1010, 990, 1000}));
  ChunkReader reader;
  for (size_t bit = 0; bit < chunk.size() * 8; ++bit) {
    chunk[bit / 8] ^= 1 << bit % 8;
    REQUIRE_THROWS_AS(reader.open(chunk), DamagedBlob);
    chunk[bit / 8] ^= 1 << bit % 8;
    REQUIRE_THROWS_AS(reader.open(ByteView(chunk).first(bit / 8)), DamagedBlob);
  }
}

}  // namespace perfmgr::storage
