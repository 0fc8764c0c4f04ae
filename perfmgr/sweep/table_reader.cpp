#include "perfmgr/sweep/table_reader.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "discovery/smp_attributes.h"

namespace perfmgr::sweep {
namespace {

using mad::SmpAttribute;
using mad::SmpData;

constexpr SmpAttribute kSwitchInfo{0x12}, kLinearForwardingTable{0x19};
constexpr uint16_t kLastUnicastLid = 0xBFFF;

// Each step asks one question, and lives on in the callback that takes the answer.
struct TableReader : std::enable_shared_from_this<TableReader> {
  SmpQueue* smps = nullptr;
  TableQuery query;
  std::function<void(const TableAnswer&)> done;
  ForwardingTable table;
  uint16_t top = 0;
  std::vector<uint16_t> blocks;
  size_t next = 0;

  void start() {
    table = query.known && query.blocks ? *query.known : ForwardingTable();
    top = query.top;
    query.reads_top ? ask(kSwitchInfo, 0, &TableReader::take_switch_info) : list_blocks();
  }

  void ask(SmpAttribute attribute, uint32_t modifier, void (TableReader::*step)(SmpData)) {
    auto take = [self = shared_from_this(), step](const SmpQueue::Answer& answer) {
      answer.good() ? ((*self).*step)(answer.data()) : self->fail(answer.result);
    };
    query.lid ? smps->ask(*query.lid, attribute, modifier, std::move(take))
              : smps->ask(query.hops, attribute, modifier, std::move(take));
  }

  void fail(mad::Result result) {
    if (!query.lid) return done({result});
    query.lid.reset();
    start();
  }

  void take_switch_info(SmpData data) {
    const uint16_t capacity = boost::endian::load_big_u16(data.data());
    if (capacity == 0) return done({mad::Result::Unsupported});
    top =
        std::min({boost::endian::load_big_u16(&data[6]), uint16_t(capacity - 1), kLastUnicastLid});
    list_blocks();
  }

  void list_blocks() {
    blocks.clear();
    next = 0;
    for (size_t block = 0; block <= top / kLidsPerBlock; ++block) {
      const bool added = top > query.top && block >= query.top / kLidsPerBlock;
      if (!query.blocks || added || std::ranges::binary_search(*query.blocks, block)) {
        blocks.push_back(block);
      }
    }
    table.ports.resize(top + 1, kNoRoute);
    ask_next();
  }

  void ask_next() {
    if (next < blocks.size()) {
      return ask(kLinearForwardingTable, blocks[next], &TableReader::take_block);
    }
    table.ports[0] = kNoRoute;  // it is no LID
    while (!table.ports.empty() && table.ports.back() == kNoRoute) table.ports.pop_back();
    if (query.known && table == *query.known) return finish(query.known);
    ask(SmpAttribute::NodeInfo, 0, &TableReader::take_node_info);
  }

  void take_block(SmpData data) {
    const size_t first = blocks[next++] * kLidsPerBlock;
    std::copy_n(data.begin(), std::min(kLidsPerBlock, top + 1 - first), &table.ports[first]);
    ask_next();
  }

  void take_node_info(SmpData data) {
    if (discovery::decode_node_info(data).guid != query.node) return fail(mad::Result::Malformed);
    table.ports.shrink_to_fit();
    finish(std::make_shared<const ForwardingTable>(std::move(table)));
  }

  void finish(std::shared_ptr<const ForwardingTable> read) {
    done({.table = std::move(read), .top = top, .by_lid = query.lid.has_value()});
  }
};

}  // namespace

void read_table(SmpQueue& smps, TableQuery query, std::function<void(const TableAnswer&)> done) {
  const auto reader = std::make_shared<TableReader>();
  reader->smps = &smps;
  reader->query = std::move(query);
  reader->done = std::move(done);
  reader->start();
}

}  // namespace perfmgr::sweep
