#include "perfmgr/commands/command.h"

namespace perfmgr::commands {

reports::Report build_report(const Command& command, Context& context) {
  reports::Report report = command.answer(context);
  for (std::string& note : context.take_notes()) report.notes.push_back(std::move(note));
  for (reports::Table& table : report.tables) {
    context.check_rows(table.rows.size());
    if (!table.stream) continue;
    table.stream = [&context, stream = std::move(table.stream)](reports::RowSink& sink) {
      stream(sink);
      for (std::string& note : context.take_notes()) sink.note(std::move(note));
    };
  }
  return report;
}

Option selector_argument(bool required) {
  return {.name = "selector",
          .value_name = "SELECTOR",
          .help = "A name, host, host list, glob, GUID or lid:N, each with an optional :PORT",
          .required = required,
          .repeatable = true};
}

Option since_option(std::string shown_default) {
  return {.name = "since",
          .value_name = "TIME",
          .help = "Start of the period: 90m, 'yesterday 14:00', ISO 8601 or epoch seconds",
          .shown_default = std::move(shown_default)};
}

Option until_option() {
  return {
      .name = "until", .value_name = "TIME", .help = "End of the period", .shown_default = "now"};
}

Option limit_option(std::string shown_default) {
  return {.name = "limit",
          .value_name = "N",
          .help = "Show at most so many rows; 0 shows all",
          .shown_default = std::move(shown_default)};
}

}  // namespace perfmgr::commands
