#include <fstream>
#include <random>
#include <sstream>
#include <utility>

#include "storage/codec/chunk.h"
#include "storage/codec/miss_code.h"
#include "storage/codec/summary_grid.h"
#include "tests/fuzz/checksum.h"
#include "tests/support/catch.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;
using enum Counter;

// By row, then slot.
using Block = std::vector<std::vector<std::optional<Sample>>>;

Bytes seal(
    const Block& block, const SeriesVisitor& visit = [](size_t, const Series&) {}) {
  FrameStack frames;
  for (const auto& row : block) {
    std::vector<const Sample*> samples;
    for (const auto& sample : row) samples.push_back(sample ? &*sample : nullptr);
    frames.add(encode_frame(samples));
  }
  return encode_chunk(frames, visit);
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

// Links that are idle, steady, in bursts, drifting, faulty and stuck, with their ends read a moment
// apart. The stored files hold these very samples, so it must not change.
Block mixed_links() {
  constexpr size_t kLinks = 12, kRows = 60;
  std::mt19937_64 random(1);
  const auto bell = [&](uint64_t width) {
    return random() % width + random() % width + random() % width;
  };
  Block block(kRows, Block::value_type(2 * kLinks));
  for (size_t link = 0; link < kLinks; ++link) {
    const uint64_t size = 100 + 70 * link;
    std::array<uint64_t, 2> lead{}, lead_words{};
    Time time{1'800'000'000'000ms};
    for (size_t row = 0; row < kRows; ++row) {
      const Time now = Time(1'800'000'001'000ms) + row * 1s + link * (row % 3) / 8 * 1ms;
      std::array<Sample, 2> ends;
      ends.fill({.time = now, .duration = now - std::exchange(time, now), .known = kSweptCounters});
      const std::array<uint64_t, 6> loads{
          0, 50'000, row % 11 < 4 ? 3'000'000U : 0, 9000 * (row + 5), 700, 80'000};
      const uint64_t load = loads[link % 6];
      const uint64_t moment = bell(20) << (random() % 16 == 0 ? 5 : 0);
      for (size_t end = 0; end < 2; ++end) {
        Counts& sent = ends[end].deltas;
        Counts& received = ends[end ^ 1].deltas;
        const uint64_t data = load + (load ? bell(load / 40) : 0), idle = bell(2);
        sent[MulticastXmitPackets] = received[MulticastRcvPackets] = random() % 12 == 0;
        sent[XmitPackets] = data + idle + sent[MulticastXmitPackets];
        sent[XmitBytes] =
            data * size + (load ? bell(load * 2 / 3) : 0) + 72 * (sent[XmitPackets] - data);
        if (link % 4 == 1) sent[XmitWait] = bell(load + 1);
        const uint64_t ahead = (end ? -1 : 1) * (data * moment / 10'000);
        const uint64_t words = load ? ahead * (size + 1) + bell(1 + load * moment / 5000) : 0;
        received[RcvPackets] = sent[XmitPackets] + ahead - std::exchange(lead[end], ahead);
        received[RcvBytes] = sent[XmitBytes] + words - std::exchange(lead_words[end], words);
        sent[UnicastXmitPackets] = sent[XmitPackets] - sent[MulticastXmitPackets];
        received[UnicastRcvPackets] = received[RcvPackets] - received[MulticastRcvPackets];
      }
      if (link == 4) ends[0].deltas[SymbolErrors] = bell(9);
      if (link == 5) ends[1].deltas[XmitDiscards] = row % 20 == 0 ? row : 0;
      if (link == 11 && row > 20) {
        ends[0].deltas[XmitBytes] = 0;
        ends[0].saturated = {XmitBytes};
        ends[0].known = kSweptCounters - ends[0].saturated;
      }
      block[row][2 * link] = ends[0];
      if (link != 7 || row != 30) block[row][2 * link + 1] = ends[1];
    }
  }
  return block;
}

SummaryGrid sums_of(const Block& block) {
  SummaryGrid grid;
  seal(block, [&](size_t slot, const Series& series) {
    series.for_each_run([&](size_t begin, size_t end, const Flags& flags) {
      grid.add(slot, series, begin, end, flags);
    });
  });
  return grid;
}

std::vector<SheetColumn> columns_of(ByteView sheet) {
  SheetReader reader;
  reader.open(sheet);
  std::vector<SheetColumn> columns;
  for (size_t number = 0; number < column::kLimit; ++number)
    columns.push_back(reader.column(number));
  return columns;
}

// These are also where the fuzzer starts.
Bytes stored_blob(const std::string& name) {
  std::ifstream file("tests/fuzz/seeds/chunk/" + name, std::ios::binary);
  return test::with_checksum(Bytes(std::istreambuf_iterator<char>(file), {}));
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

bool documented(std::string_view text) {
  std::ifstream manual("docs/internals/format.md");
  return std::string(std::istreambuf_iterator<char>(manual), {}).find(text) != std::string::npos;
}

}  // namespace

TEST_CASE("the chunk in the manual is what the codec writes and reads") {
  const Block block = link_sending({1000, 1010, 990, 1000});
  CHECK(seal(block) == documented_chunk());
  CHECK(holds(documented_chunk(), block));
}

TEST_CASE("chunks and rollups of every version are read") {
  CHECK(holds(stored_blob("link"), link_sending({1000, 1010, 990, 1000})));
  CHECK(holds(stored_blob("chunk_version_1"), mixed_links()));
  CHECK(holds(stored_blob("chunk_version_2"), mixed_links()));
  const auto sums = columns_of(sums_of(mixed_links()).encode());
  CHECK(columns_of(stored_blob("rollup_version_1")) == sums);
  CHECK(columns_of(stored_blob("rollup_version_2")) == sums);
}

TEST_CASE("chunks and rollups are smaller than those of version 1") {
  CHECK(holds(seal(mixed_links()), mixed_links()));
  CHECK(seal(mixed_links()).size() < stored_blob("chunk_version_1").size() * 0.95);
  CHECK(sums_of(mixed_links()).encode().size() < stored_blob("rollup_version_1").size() * 0.9);
}

TEST_CASE("any one counter of any one port can be read alone") {
  const Block block = mixed_links();
  for (const char* name : {"chunk_version_1", "chunk_version_2"}) {
    ChunkReader reader;
    reader.open(stored_blob(name));
    for (size_t slot = 0; slot < block[0].size(); ++slot) {
      for (const Counter counter : kSweptCounters) {
        std::vector<std::pair<Time, uint64_t>> expected, found;
        for (const auto& row : block) {
          if (row[slot]) expected.emplace_back(row[slot]->time, row[slot]->deltas[counter]);
        }
        reader.read(SlotSet().set(slot), {counter}, [&](size_t, const Series& series) {
          series.for_each_sample({}, Period::everything(), {counter}, [&](const Sample& sample) {
            found.emplace_back(sample.time, sample.deltas[counter]);
          });
        });
        INFO(name << ", slot " << slot << ", counter " << index(counter));
        REQUIRE((found == expected));
      }
    }
  }
}

TEST_CASE("every shape's code is complete, and carries misses of any size") {
  for (size_t shape = 0; shape < kShapes.size(); ++shape) {
    unsigned room = 0;
    for (const char length : kShapes[shape]) room += 1U << (kLongestCode - (length - '0'));
    CHECK(room == 1U << kLongestCode);
    CHECK(documented(kShapes[shape]));
    for (unsigned k = 0; k < 64; ++k) {
      std::array<uint8_t, 2048> bytes{};
      BitWriter out(bytes.data());
      for (unsigned bit = 0; bit < 64; ++bit) kMissCodes[shape].write(out, UINT64_MAX >> bit, k);
      BitReader in(out.bytes());
      for (unsigned bit = 0; bit < 64; ++bit)
        REQUIRE(kMissCodes[shape].read(in, k) == UINT64_MAX >> bit);
    }
  }
}

TEST_CASE("a sheet of any values survives either packing") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    SlotSet slots;
    std::vector<SheetColumn> columns(column::kLimit);
    for (size_t n = 1 + random() % 1000; n > 0; --n) {
      const size_t slot = random() % kBlockPorts;
      slots.set(slot);
      for (SheetColumn& values : columns) {
        values[slot] = random() % 3 ? random() >> random() % 64 : values[random() % kBlockPorts];
      }
    }
    for (const Packing packing : {Packing::Quick, Packing::Tight}) {
      REQUIRE(columns_of(encode_sheet(slots, columns, packing)) == columns);
    }
  }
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
