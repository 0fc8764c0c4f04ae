#include "storage/sql.h"

#include "perfmgr/commands/command.h"
#include "storage/reader.h"
#include "storage/tables/names_table.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

struct ToCell {
  Cell operator()(std::monostate) const { return {}; }
  Cell operator()(const auto& value) const { return value; }
};

Report answer(Input& input) {
  if (!input.environment().node_name_map.empty()) {
    storage::overlay_names(input.source().reader().database(), PeriodNames(input.source()).all());
  }
  const auto result = std::make_shared<storage::SqlResult>(input.source().reader().database(),
                                                           *input.arguments().get("statement"));
  Table table{.key = "rows"};
  for (const std::string& name : result->columns())
    table.columns.push_back({name, Unit::None, name});
  table.stream = [result](RowSink& sink) {
    std::vector<storage::SqlValue> values;
    Row row(result->columns().size());
    while (result->next(values)) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = std::visit(ToCell(), values[i]);
      sink.add(row);
    }
  };
  return {.tables = {std::move(table)}};
}

}  // namespace

Command sql_command() {
  return {
      .spec = {.name = "sql",
               .summary = "SQL over the samples",
               .positionals = {{.name = "statement",
                                .value_name = "SQL",
                                .help = "One statement, which may only read",
                                .required = true}},
               .examples = {{"perfmgr-query sql 'SELECT name, port, sum(xmit_bytes) FROM "
                             "samples GROUP BY 1, 2'",
                             "Each port's bytes"}},
               .details =
                   "The table `samples` has a row for each port and sample. docs/reference/sql.md "
                   "describes it and the others."},
      .answer = answer,
      .local_only = true};
}

}  // namespace perfmgr::commands
