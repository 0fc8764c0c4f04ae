#include "discovery/text_cursor.h"
#include "perfmgr/import/parsers.h"

namespace perfmgr::imports {
namespace {

using discovery::TextCursor;

constexpr uint64_t kLastUnicastLid = 0xBFFF;

// Unicast lids [0x0-0x91] of switch Lid 2 guid 0x000b8cffff004939 (leaf):
// 0x0001 015 : (Channel Adapter portguid ...)
// 134 valid lids dumped
//
// dump_ucast_routes: Switch 0x000b8cffff004939
// 0x0001 : 015  : 01   : yes
class RouteReader {
 public:
  explicit RouteReader(Snapshot& snapshot) : routes_(snapshot.routes) {}

  void read(TextCursor cursor) {
    if (cursor.take("Unicast lids")) {
      start(cursor, " guid ");
      needs_end_ = true;
    } else if (cursor.take("Multicast mlids")) {
      finish();
    } else if (cursor.rest().starts_with("0x")) {
      if (table_) add_entry(cursor);
    } else if (cursor.take("PLFT_NUM:")) {
      // Private tables other than the first serve only some of the ports.
      if (cursor.number() != 0) table_ = nullptr;
    } else if (cursor.skip_past("dump_ucast_routes")) {
      start(cursor, "Switch");
    } else if (cursor.skip_past("lids dumped")) {
      needs_end_ = false;
      finish();
    }
  }

  void finish() {
    if (needs_end_) {
      throw Error("the table of {} stops before its last line, 'lids dumped'. It is cut short.",
                  to_string(current_));
    }
    table_ = nullptr;
  }

 private:
  void start(TextCursor cursor, std::string_view before_guid) {
    finish();
    const auto guid = cursor.skip_past(before_guid) ? cursor.number(16) : std::nullopt;
    if (!guid) throw Error("the heading of a table gives no switch's GUID.");
    current_ = Guid{*guid};
    table_ = &routes_[current_].ports;
    table_->clear();
  }

  void add_entry(TextCursor cursor) {
    const auto lid = cursor.number();
    cursor.take(":");
    if (cursor.take("UNREACHABLE")) return;
    const auto port = cursor.number();
    if (!lid || !port || *port > kNoRoute) throw Error("expected a LID and then a port.");
    if (*lid > kLastUnicastLid) throw Error("{:#x} is not a unicast LID.", *lid);
    if (*port == kNoRoute) return;
    if (table_->size() <= *lid) {
      constexpr size_t kMostEntries = 200'000'000;  // 4,000 switches with every LID in use
      entries_ += *lid + 1 - table_->size();
      if (entries_ > kMostEntries) throw Error("the tables have over {} entries.", kMostEntries);
      table_->resize(*lid + 1, kNoRoute);
    }
    (*table_)[*lid] = uint8_t(*port);
  }

  std::map<Guid, ForwardingTable>& routes_;
  Guid current_{};
  std::vector<uint8_t>* table_ = nullptr;
  bool needs_end_ = false;
  size_t entries_ = 0;
};

}  // namespace

Parsed parse_routes(TextFile& file) {
  Parsed parsed{.time = stamp_in_header(file.start())};
  RouteReader reader(parsed.snapshot);
  file.locate_errors([&] {
    while (const auto line = file.next_line()) reader.read(TextCursor(*line));
    reader.finish();
  });
  return parsed;
}

}  // namespace perfmgr::imports
