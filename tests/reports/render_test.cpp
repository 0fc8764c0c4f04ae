#include "perfmgr/reports/render.h"

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/reports/cell_text.h"
#include "tests/support/catch.h"

namespace perfmgr::reports {
namespace {

using namespace std::chrono_literals;

std::string rendered(const Report& report, Format format, std::optional<Terminal> terminal = {}) {
  StringOutput output;
  render(report, {format, terminal}, output);
  return output.text;
}

Report one_cell(Cell cell, Unit unit = Unit::None) {
  return {.tables = {{.key = "rows", .columns = {{"x", unit}}, .rows = {{std::move(cell)}}}}};
}

TEST_CASE("prose is wrapped by its columns, not its bytes") {
  std::string text = "äöüäöüäöü";
  for (int word = 1; word < 6; ++word) text += " äöüäöüäöü";
  const std::string page = rendered({.text = {text}}, Format::Table, Terminal{.columns = 40});
  CHECK(display_width(page.substr(0, page.find('\n'))) == 39);
}

TEST_CASE("zero, unknown, stuck, a lower bound, an estimate and a gap differ in every format") {
  const std::vector<Cell> cells{Cell(0),
                                Cell(),
                                Cell().with({.saturated = true}),
                                Cell(0).with({.cleared = true}),
                                Cell(0).with({.estimate = true}),
                                Cell(0).with({.gap = true})};
  for (const Format format : {Format::Table, Format::Csv, Format::Json}) {
    std::set<std::string> texts;
    for (const Cell& cell : cells) texts.insert(rendered(one_cell(cell, Unit::Count), format));
    CHECK(texts.size() == cells.size());
  }
  CHECK(rendered(one_cell(cells[2], Unit::Count), Format::Csv) == "x,flags\n,saturated:x\n");
  CHECK(rendered(one_cell(cells[3], Unit::Count), Format::Table) ==
        "  x\n>=0\n\n>= a lower bound\n");
}

TEST_CASE("a cell can hold a table, with its own ports, flags and nested tables") {
  const Cell lanes = nested({{"lane"}}, {{1}, {2}});
  const Cell ends =
      nested({{"", Unit::Port}, {"load", Unit::Fraction}, {"lanes"}},
             {{NamedPort{{Guid{1}, 7}, "a,\"b"}, Cell(0.5).with({.estimate = true}), lanes},
              {NamedPort{{Guid{2}, 1}, "c"}, Cell(), nested({{"lane"}}, {})}});
  const auto json = nlohmann::json::parse(rendered(one_cell(ends), Format::Json))["rows"][0]["x"];
  CHECK(json == nlohmann::json::parse(R"([
      {"node_guid": "0x0000000000000001", "port": 7, "name": "a,\"b", "load": 0.5,
       "lanes": [{"lane": 1}, {"lane": 2}], "flags": ["estimate:load"]},
      {"node_guid": "0x0000000000000002", "port": 1, "name": "c", "load": null,
       "lanes": [], "flags": []}])"));
  CHECK(rendered(one_cell(lanes), Format::Csv) == "x\n\"[{\"\"lane\"\":1},{\"\"lane\"\":2}]\"\n");
  CHECK_THAT(rendered(one_cell(ends), Format::Table), mentions("a,\"b:7 ~50.0% 1, 2, c:1 -"));
}

TEST_CASE("programs get exact values") {
  const Report report{.tables = {{.key = "rows",
                                  .columns = {{"time"},
                                              {"", Unit::Port},
                                              {"far", Unit::Port},
                                              {"seconds"},
                                              {"bytes", Unit::Bytes},
                                              {"chart", Unit::None, "", Audience::People}},
                                  .rows = {{Time(1'798'877'247'005ms),
                                            NamedPort{{Guid{0xfedcba9876543210}, 7}, "a"}, Cell(),
                                            1020ms, Cell(Integer{UINT64_MAX} * 4), "###"}}}}};
  CHECK(rendered(report, Format::Csv) ==
        "time,node_guid,port,name,far_node_guid,far_port,far_name,seconds,bytes,flags\n"
        "2027-01-02T08:07:27.005Z,0xfedcba9876543210,7,a,,,,1.020,73786976294838206460,\n");
  CHECK(
      rendered(report, Format::Json) ==
      "{\n \"rows\":[\n  "
      R"({"time":"2027-01-02T08:07:27.005Z","node_guid":"0xfedcba9876543210","port":7,"name":"a",)"
      R"("far_node_guid":null,"far_port":null,"far_name":null,"seconds":1.020,)"
      R"("bytes":73786976294838206460,"flags":[]}],)"
      "\n \"notes\":[]\n}\n");
}

TEST_CASE("each row has its own port and flags") {
  const NamedPort a{{Guid{1}, 1}, "a"}, whole{{Guid{1}, 0}, "a"};
  const Report report{.tables = {{.key = "rows",
                                  .columns = {{"", Unit::Port}, {"x", Unit::Count}},
                                  .rows = {{a, Cell(1).with({.cleared = true})},
                                           {Cell(), 2},
                                           {a, Cell(3).with({.gap = true})},
                                           {whole, 4}}}}};
  CHECK(rendered(report, Format::Csv) ==
        "node_guid,port,name,x,flags\n0x0000000000000001,1,a,1,cleared:x\n,,,2,\n"
        "0x0000000000000001,1,a,3,gap\n0x0000000000000001,,a,4,\n");
}

TEST_CASE("every time is written as the library would write it") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 500; ++i) {
    const Time time(Milliseconds(random() % 4'000'000'000'000));
    REQUIRE(rendered(one_cell(time), Format::Csv) == "x\n" + format_utc(time) + "\n");
  }
}

TEST_CASE("text stays text in a spreadsheet") {
  const auto field = [](const char* text) {
    return rendered(one_cell(text), Format::Csv).substr(2);
  };
  CHECK(field("=cmd|' /C calc'!A0") == "'=cmd|' /C calc'!A0\n");
  CHECK(field("\t@SUM(A1)") == "' @SUM(A1)\n");
  CHECK(field("-2+3,\"x\"") == "\"'-2+3,\"\"x\"\"\"\n");
  CHECK(field("a;=1+1") == "\"a;'=1+1\"\n");
  CHECK(field("MF0;sw1:MQM8700/U1") == "\"MF0;sw1:MQM8700/U1\"\n");
  CHECK(field("two\r\nlines") == "two  lines\n");
}

TEST_CASE("any bytes give valid JSON and a terminal without escapes") {
  std::mt19937 random(2);
  for (int i = 0; i < 300; ++i) {
    std::string bytes(random() % 65, ' ');
    for (char& c : bytes) c = random() % 4 ? char(random()) : "\"\\\x1b\n"[random() % 4];
    const Report report{.summary = bytes,
                        .text = {bytes},
                        .facts = {{{"fact"}, Words{bytes}}},
                        .tables = {{.key = "rows",
                                    .columns = {{"", Unit::Port}, {"x"}},
                                    .rows = {{NamedPort{{}, bytes}, bytes}}}},
                        .notes = {bytes}};
    const auto parsed = nlohmann::json::parse(rendered(report, Format::Json));
    REQUIRE(parsed["rows"][0]["name"] == printable(bytes));
    REQUIRE(parsed["fact"][0] == printable(bytes));
    REQUIRE(rendered(report, Format::Table).find('\x1b') == std::string::npos);
  }
}

TEST_CASE("columns line up by display width, numbers to the right") {
  const Report report{.tables = {{.key = "rows",
                                  .columns = {{"name"}, {"xmit_rate", Unit::ByteRate}},
                                  .rows = {{"計算機", 1.25e9}, {"é", Cell()}}}}};
  CHECK(rendered(report, Format::Table) ==
        "name    xmit rate\n"
        "計算機  1.25 GB/s\n"
        "é               -\n");
}

TEST_CASE("colour is for terminals alone") {
  const Report report = one_cell(Cell("down").with(Tone::Bad));
  CHECK_THAT(rendered(report, Format::Table, Terminal{.colour = true}), mentions("\x1b[31mdown"));
  CHECK(rendered(report, Format::Table, Terminal{}) == "x\ndown\n");
}

TEST_CASE("a stream is written as it comes, and its notes at the end") {
  struct Counting : Output {
    void write(std::string_view text) override {
      largest = std::max(largest, text.size());
      last = text;
    }
    size_t largest = 0;
    std::string last;
  };
  Report report = one_cell(0);
  report.tables[0].stream = [](RowSink& sink) {
    for (int i = 0; i < 100'000; ++i) sink.add(Row{i});
    sink.note("A chunk is damaged.");
  };
  for (const Format format : {Format::Table, Format::Csv, Format::Json}) {
    Counting output;
    const auto notes = render(report, {format}, output);
    CHECK(output.largest < 70'000);
    CHECK_THAT(format == Format::Csv ? notes.at(0) : output.last, mentions("A chunk is damaged."));
  }
}

TEST_CASE("CSV is the facts, the first table or the one asked for") {
  Report report{.facts = {{{"recording"}, true}, {{"interval"}, 10'000ms}}};
  CHECK(rendered(report, Format::Csv) == "recording,interval\ntrue,10.000\n");
  CHECK(rendered(report, Format::Table) == "recording  yes\ninterval   10s\n");
  report.tables = {{.key = "a", .columns = {{"x"}}}, {.key = "b", .columns = {{"y"}}}};
  CHECK(rendered(report, Format::Csv) == "x\n");
  StringOutput output;
  render(report, {.format = Format::Csv, .table = "b"}, output);
  CHECK(output.text == "y\n");
  CHECK_THROWS_WITH(render(report, {.table = "c"}, output), mentions("It has: a, b"));
}

TEST_CASE("what is nearly zero does not read as zero") {
  CHECK(cell_text(1e-6, Unit::Fraction) == "<0.1%");
  CHECK(cell_text(0.0, Unit::Fraction) == "0%");
  CHECK(cell_text(1e-6, Unit::Seconds) == "<1ms");
  const std::vector<std::optional<double>> values{0.0, std::nullopt, 8.0};
  CHECK(sparkline(values, 8) == "▁ █");
  CHECK(bar(0.0, 4) != bar(std::nullopt, 4));
}

}  // namespace
}  // namespace perfmgr::reports
