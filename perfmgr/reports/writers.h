#pragma once

#include <utility>

#include "perfmgr/reports/render.h"

// What the three renderers share. Nothing outside this folder needs it.
namespace perfmgr::reports {

// Text on its way to an Output, and the report's notes.
class Page {
 public:
  Page(Output& output, std::vector<std::string> first_notes)
      : notes(std::move(first_notes)), output_(output), buffer_(256) {}

  // Room for `size` bytes; advance() says how far they were filled.
  char* reserve(size_t size) {
    if (used_ + size > buffer_.size()) buffer_.resize(2 * (used_ + size));
    return buffer_.data() + used_;
  }
  void advance(const char* end) { used_ = end - buffer_.data(); }

  void put(char c) {
    *reserve(1) = c;
    ++used_;
  }
  void put(std::string_view text) {
    text.copy(reserve(text.size()), text.size());
    used_ += text.size();
  }

  void flush() {
    if (used_ > 0) output_.write({buffer_.data(), std::exchange(used_, 0)});
  }
  void flush_if_full() {
    if (used_ >= kPiece) flush();
  }

  std::vector<std::string> notes;

 private:
  static constexpr size_t kPiece = 64 * 1024;

  Output& output_;
  std::vector<char> buffer_;
  size_t used_ = 0;
};

class RowWriter : public RowSink {
 public:
  void flush() override { page_.flush(); }
  void note(std::string text) final { page_.notes.push_back(std::move(text)); }

  void add_all(const Table& table) {
    for (const Row& row : table.rows) add(row);
    if (table.stream) table.stream(*this);
  }

 protected:
  explicit RowWriter(Page& page) : page_(page) {}
  ~RowWriter() = default;

  Page& page_;
};

using Tables = std::span<const Table* const>;

void write_text(const Report& report, Tables tables, const std::optional<Terminal>& terminal,
                Page& page);
void write_csv(const Table& table, Page& page);
void write_json(const Report& report, Tables tables, Page& page);
// The rows as an array on one line.
void write_json_array(const Table& table, Page& page);

// One row, with a column for each fact.
Table facts_as_table(const Report& report);

}  // namespace perfmgr::reports
