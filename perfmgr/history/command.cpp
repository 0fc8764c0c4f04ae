#include "perfmgr/history/command.h"

namespace perfmgr::history {
namespace {

// Holds a stream to the context's limits.
class LimitedSink final : public reports::RowSink {
 public:
  LimitedSink(const Context& context, reports::RowSink& sink) : context_(context), sink_(sink) {}

  void add(std::span<const reports::Cell> row) override {
    context_.check_rows(++rows_);
    if (rows_ % 1024 == 0) context_.check();
    sink_.add(row);
  }
  void flush() override { sink_.flush(); }
  void note(std::string text) override { sink_.note(std::move(text)); }

 private:
  const Context& context_;
  reports::RowSink& sink_;
  size_t rows_ = 0;
};

}  // namespace

reports::Report build_report(const Command& command, Context& context) {
  reports::Report report = command.answer(context);
  for (std::string& note : context.take_notes()) report.notes.push_back(std::move(note));
  for (reports::Table& table : report.tables) {
    context.check_rows(table.rows.size());
    if (!table.stream) continue;
    table.stream = [&context, stream = std::move(table.stream)](reports::RowSink& sink) {
      LimitedSink limited(context, sink);
      stream(limited);
      for (std::string& note : context.take_notes()) sink.note(std::move(note));
    };
  }
  return report;
}

reports::Report report_about(Period period) {
  return {.facts = {{reports::for_programs("since"), period.since},
                    {reports::for_programs("until"), period.until}}};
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

}  // namespace perfmgr::history
