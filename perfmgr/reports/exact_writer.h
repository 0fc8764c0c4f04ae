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

  virtual void put_text(std::string_view printable_text) = 0;
  virtual void put_words(const Words& words) = 0;

  std::vector<std::string> keys_;      // of the fields
  std::vector<std::string> prefixes_;  // what to write before each field

 private:
  void put(const Cell& cell);
  void put_port(const Cell& cell);
  void put_untrusted(std::string_view text);
  void put_integer(Integer number);
  void put_real(double number);
  void put_seconds(Milliseconds duration);
  void put_time(Time time);
  void put_guid(Guid guid);
  void put_flags(std::span<const Cell> row);
  void start_field() { page_.put(prefixes_[field_++]); }

  std::span<const Column> columns_;
  Syntax syntax_;
  bool has_flags_ = false;
  size_t field_ = 0;
  // Rows come in runs of nearly the same time.
  Time minute_ = Time::min();
  std::string minute_text_;
};

}  // namespace perfmgr::reports
