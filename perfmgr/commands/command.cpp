#include "perfmgr/commands/command.h"

#include <algorithm>

#include "base/text.h"

namespace perfmgr::commands {
namespace {

// Holds a stream to the source's limits.
class LimitedSink final : public reports::RowSink {
 public:
  LimitedSink(const history::Source& source, reports::RowSink& sink)
      : source_(source), sink_(sink) {}

  void add(std::span<const reports::Cell> row) override {
    source_.check_rows(++rows_);
    if (rows_ % 1024 == 0) source_.check();
    sink_.add(row);
  }
  void flush() override { sink_.flush(); }
  void note(std::string text) override { sink_.note(std::move(text)); }

 private:
  const history::Source& source_;
  reports::RowSink& sink_;
  size_t rows_ = 0;
};

}  // namespace

reports::Report build_report(const Command& command, Input& input) {
  reports::Report report = command.answer(input);
  for (std::string& note : input.source().take_notes()) report.notes.push_back(std::move(note));
  for (reports::Table& table : report.tables) {
    input.source().check_rows(table.rows.size());
    if (!table.stream) continue;
    table.stream = [&input, stream = std::move(table.stream)](reports::RowSink& sink) {
      LimitedSink limited(input.source(), sink);
      stream(limited);
      for (std::string& note : input.source().take_notes()) sink.note(std::move(note));
    };
  }
  return report;
}

reports::Report report_about(Period period) {
  return {.facts = {{reports::for_programs("since"), period.since},
                    {reports::for_programs("until"), period.until}}};
}

reports::Format format_for(const Command& command, std::string_view name) {
  if (std::ranges::count(command.formats, name)) return reports::Format::Table;
  try {
    return reports::parse_format(name);
  } catch (const UsageError&) {
    std::string own;
    for (const std::string& format : command.formats) own += format + ", ";
    throw UsageError("'{}' is not a format of this report. Give {}table, csv or json.",
                     printable(name), own);
  }
}

void note_verdict_for_csv(Input& input, std::string verdict) {
  if (input.arguments().get("format") == "csv") input.source().note(std::move(verdict));
}

}  // namespace perfmgr::commands
