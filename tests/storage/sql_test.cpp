#include "storage/sql.h"

#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

using Row = std::vector<storage::SqlValue>;

Row first_row(storage::Reader& reader, const std::string& sql) {
  Row row;
  storage::SqlResult(reader.database(), sql).next(row);
  return row;
}

}  // namespace

TEST_CASE("constraints that are pushed down choose the same samples as those that are not") {
  History history(70);
  history.record(130);
  auto reader = history.reader();
  const int64_t time = history.samples.at(history.ports[0])[70].time.time_since_epoch().count();
  // A plus sign in place of the @ keeps SQLite from pushing the constraint down.
  const std::string condition =
      GENERATE("@name = 'leaf1:3'", "@node IN ('node3', 'leaf0')", "@host = 'node69' AND @port = 1",
               "@node = 'LEAF1' COLLATE NOCASE", "@node_guid = '0xb83fd20300a00001'",
               "@port_id = 129", "@time > {0}", "@time >= {0} AND @time < {0} + 2000",
               "@time <= {0}.5", "@time = {0}", "@name = 'leaf0:1' OR @time = {0}");
  const auto answer = [&](char mark) {
    std::string text = fmt::format(fmt::runtime(condition), time);
    std::ranges::replace(text, '@', mark);
    return first_row(reader, "SELECT count(*), sum(xmit_bytes) FROM samples WHERE " + text);
  };
  INFO(condition);
  CHECK(std::get<int64_t>(answer(' ')[0]) > 0);
  CHECK((answer(' ') == answer('+')));
}

TEST_CASE("SQL shows bytes, unknown as NULL, flags by name and huge counts as real numbers") {
  History history;
  history.record(1);
  SweepRecord record = history.next_sweep();
  using enum Counter;
  record.samples[0] = {history.ports[0], history.now, 1500ms, {XmitBytes, RcvBytes},
                       {RcvBytes},       {XmitWait},  true,   {{10, UINT64_MAX}}};
  history.commit(record);
  auto reader = history.reader();
  CHECK((first_row(reader,
                   "SELECT name, seconds, xmit_bytes, rcv_bytes, xmit_wait, flags FROM samples") ==
         Row{"leaf0:1", 1.5, 40, 0x1p66, {}, "gap cleared:rcv_bytes saturated:xmit_wait"}));
}

TEST_CASE("SQL that is mistaken, or would write, is refused") {
  History history;
  history.record(3);
  auto reader = history.reader();
  CHECK_THROWS_WITH(first_row(reader, "SELECT speed FROM samples"), mentions("no such column"));
  CHECK_THROWS_WITH(first_row(reader, "DELETE FROM chunks"), mentions("only a query"));
  CHECK_THROWS_WITH(first_row(reader, " -- nothing"), mentions("only a query"));
  CHECK_THROWS_WITH(first_row(reader, "SELECT 1; SELECT 2"), mentions("one statement"));
  CHECK_THROWS_WITH(first_row(reader, "SELECT * FROM samples WHERE time > '2027-01-01'"),
                    mentions("milliseconds"));
}

TEST_CASE("a result that is read slowly holds no transaction on the history") {
  History history;
  history.record(30);
  auto reader = history.reader();
  storage::SqlResult result(reader.database(), "SELECT time FROM samples;");
  Row row;
  REQUIRE(result.next(row));
  history.record(1);
  CHECK(history.store->database().integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0);
  size_t rows = 1;
  while (result.next(row)) ++rows;
  CHECK(rows == 29 * 4);
}

}  // namespace perfmgr::test
