#include "storage/backup.h"

#include "base/units.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/status.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

Report answer(Input& input) {
  const Arguments& arguments = input.arguments();
  const std::string file = *arguments.get("file");
  std::optional<Period> period;
  if (arguments.has("since") || arguments.has("until"))
    period = input.source().recorded_part(input.period_or_everything());
  storage::backup(input.environment().database, file, period);
  const uint64_t bytes = storage::disk_use(file).file_bytes;
  return {.summary = fmt::format("Copied {} to {} ({}).",
                                 period ? period_text(*period) : "the whole history", file,
                                 format_quantity(double(bytes), "B")),
          .facts = {{for_programs("file"), file}, {for_programs("file_bytes"), bytes}}};
}

}  // namespace

Command backup_command() {
  return {
      .spec =
          {.name = "backup",
           .summary = "Make a consistent copy, of everything or of one period",
           .positionals = {{.name = "file",
                            .value_name = "FILE",
                            .help = "The copy, which must not exist yet",
                            .required = true}},
           .options = {since_option("the beginning"), until_option()},
           .examples = {{"perfmgr-query backup night.db --since 'yesterday 22:00' --until 06:00",
                         "Last night, for a vendor"}},
           .details = "The daemon may keep running. Every command reads the copy with --db FILE."},
      .answer = answer,
      .local_only = true};
}

}  // namespace perfmgr::commands
