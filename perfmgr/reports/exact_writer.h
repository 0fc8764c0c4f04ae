#pragma once

#include "perfmgr/reports/writers.h"

namespace perfmgr::reports {

// Rows for programs. CSV and JSON have the same fields and the same digits, and differ in syntax.
class ExactWriter : public RowWriter {
 public:
  void add(std::span<const Cell> row) override;

 protected:
  struct Syntax {
    std::string_view unknown;
    std::string_view quote;  // around a time or a GUID
  };

  ExactWriter(std::span<const Column> columns, Syntax syntax, Page& page);
  ~ExactWriter() = default;

  virtual std::string text_field(std::string_view printable_text) const = 0;
  virtual std::string words_field(const Words& words) const = 0;
  virtual void put_nested(const Table& table) = 0;

  std::vector<std::string> keys_;      // of the fields
  std::vector<std::string> prefixes_;  // what to write before each field

 private:
  // Rows come in runs with the same port, day and marks, so their text is kept for the next.
  struct Slot {
    size_t column;
    size_t field;  // its first
    bool is_port;
    Marks marks;
    std::optional<NamedPort> port;
    std::string port_text;
  };

  void put(const Cell& cell);
  void put_port(const Cell& cell, Slot& slot);
  void put_integer(Integer number);
  void put_real(double number);
  void put_seconds(Milliseconds duration);
  void put_time(Time time);
  std::string guid_field(Guid guid) const;
  std::string flags_field() const;

  std::span<const Column> columns_;
  Syntax syntax_;
  std::vector<Slot> slots_;
  bool has_flags_ = false;
  std::optional<std::string> flags_text_;
  Time day_ = Time::min();
  std::string day_text_;
};

}  // namespace perfmgr::reports
