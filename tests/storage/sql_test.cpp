#include "storage/sql.h"

#include "storage/sql/sql_tables.h"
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
  for (int third = 0; third < 3; ++third) {
    history.record(42);
    SweepRecord record = history.next_sweep();
    record.samples[third * 65].deltas[Counter::SymbolErrors] = 3;
    record.samples[65].deltas[Counter::RcvErrors] = 1;
    history.commit(record);
  }
  auto reader = history.reader();
  const int64_t time = history.samples.at(history.ports[0])[70].time.time_since_epoch().count();
  // A plus sign in place of the @ keeps SQLite from pushing the constraint down.
  const std::vector<std::string> conditions{"@name = 'leaf1:3'",
                                            "@node IN ('node3', 'leaf0')",
                                            "@host = 'node69' AND @port = 1",
                                            "@node = 'LEAF1' COLLATE NOCASE",
                                            "@node_guid = '0xb83fd20300a00001'",
                                            "@port_id = 129",
                                            "@port_id IN (7, 8.0, 9.5, -1, 1e9, 'x')",
                                            "@time > {0}",
                                            "@time >= {0} AND @time < {0} + 2000",
                                            "@time <= {0}.5",
                                            "@time = {0}",
                                            "@name = 'leaf0:1' OR @time = {0}",
                                            "@name LIKE 'LEAF1:_'",
                                            "@name LIKE 'leaf1%'",
                                            "@name LIKE 'leaf1:!1' ESCAPE '!'",
                                            "@host GLOB 'node[1-3]*'",
                                            "@node NOT LIKE 'leaf%'",
                                            "@host BETWEEN 'node2' AND 'node30'",
                                            "@host > 'NODE5' COLLATE NOCASE",
                                            "@node > 5",
                                            "@node != 'LEAF1' COLLATE NOCASE",
                                            "@port > 38 AND @port_id <= 78",
                                            "@port < 'x'",
                                            "@symbol_errors > 0",
                                            "@symbol_errors != 0",
                                            "@symbol_errors = 3",
                                            "@symbol_errors >= 0",
                                            "@symbol_errors != 3",
                                            "@symbol_errors = 0",
                                            "@symbol_errors > 0 OR @rcv_errors >= 1"};
  const auto answer = [&](const std::string& condition, char mark) {
    std::string text = fmt::format(fmt::runtime(condition), time);
    std::ranges::replace(text, '@', mark);
    return first_row(reader, "SELECT count(*), sum(xmit_bytes) FROM samples WHERE " + text);
  };
  for (const std::string& condition : conditions) {
    INFO(condition);
    const Row pushed = answer(condition, ' ');
    CHECK(std::get<int64_t>(pushed[0]) > 0);
    CHECK((pushed == answer(condition, '+')));
  }
}

TEST_CASE("the tables of sums agree with the samples, and outlast them") {
  History history(3, {.interval = 1min}, {2h, 4h, 48h, 48h, 0, 0});
  history.record(430);
  auto reader = history.reader();
  const auto [name, width] =
      GENERATE(table<std::string, Milliseconds>({{"sums_5m", 5min}, {"sums_1h", 1h}}));
  const Time first = name == "sums_5m" ? kMidnight + 4h : kMidnight;
  storage::SqlResult result(
      reader.database(), "SELECT time, xmit_bytes, seconds, peak_xmit_bytes_per_second FROM " +
                             name +
                             " WHERE (port_id = 0 OR name = 'leaf0:1') AND time > 1 ORDER BY time");
  Time time = first;
  for (Row row; result.next(row); time += width) {
    const Summary sum = history.expected_totals({{history.ports[0]}, {time, time + width}})[0];
    REQUIRE((row == Row{time.time_since_epoch().count(), int64_t(4 * sum.sums[Counter::XmitBytes]),
                        seconds_in(sum.covered), 4 * *sum.peak_rate(Counter::XmitBytes)}));
  }
  CHECK(time > history.now);
}

TEST_CASE("SQL sees the ports and names that came since its connection's last statement") {
  History history;
  history.record(3);
  auto reader = history.reader();
  storage::register_sql_tables(reader.database());
  const std::string_view count = "SELECT count(*) FROM samples WHERE node = 'renamed'";
  CHECK(reader.database().integer(count) == 0);
  Names names = *history.names;
  names[history.ports[1].node].mapped = "renamed";
  history.names = std::make_shared<Names>(names);
  history.record(1);
  CHECK(reader.database().integer(count) == 3);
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
  CHECK_THROWS_WITH(first_row(reader, "SELECT * FROM ports JOIN samples USING (node_guid, port)"),
                    mentions("printf"));
  CHECK_THROWS_WITH(first_row(reader, "SELECT sum(1 << 62) FROM samples"), mentions("total()"));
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
