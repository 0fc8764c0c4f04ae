#include "base/csv.h"

#include "tests/support/catch.h"

namespace perfmgr {

TEST_CASE("CSV rows come with their lines, whatever their quoting") {
  using Row = std::pair<size_t, std::vector<std::string>>;
  const auto read = [](std::string_view text, char separator = ',') {
    std::vector<Row> rows;
    for_each_csv_row(text, separator, "plan.csv", [&](auto cells, size_t line) {
      rows.push_back({line, {cells.begin(), cells.end()}});
    });
    return rows;
  };
  CHECK(read("a, b ,\"c,d\"\n,,\n\"two\nlines\",\"say \"\"hi\"\"\",\"\"\nlast,") ==
        std::vector<Row>{
            {1, {"a", "b", "c,d"}}, {3, {"two\nlines", "say \"hi\"", ""}}, {5, {"last", ""}}});
  CHECK(read("\"a \"b\" c\",19\" rack") == std::vector<Row>{{1, {"a \"b\" c", "19\" rack"}}});
  CHECK(read("a\t\t\"b\" \tc", '\t') == std::vector<Row>{{1, {"a", "", "b", "c"}}});
  CHECK_THROWS_WITH(read("a\n\"b,c\n"), mentions("plan.csv:2: a quote"));
}

}  // namespace perfmgr
