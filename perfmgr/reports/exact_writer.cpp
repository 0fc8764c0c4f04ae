#include "perfmgr/reports/exact_writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace perfmgr::reports {
namespace {

constexpr size_t kLongestNumber = 48;

bool is_measurement(const Column& column) { return column.unit >= Unit::Count; }

}  // namespace

ExactWriter::ExactWriter(std::span<const Column> columns, Syntax syntax, Page& page)
    : RowWriter(page), columns_(columns), syntax_(syntax) {
  for (const Column& column : columns) {
    if (column.audience == Audience::People) continue;
    has_flags_ |= is_measurement(column);
    if (column.unit == Unit::Port) {
      const std::string prefix = column.key.empty() ? "" : column.key + "_";
      for (const char* part : {"node_guid", "port", "name"}) keys_.push_back(prefix + part);
    } else {
      keys_.push_back(column.key);
    }
  }
  if (has_flags_) keys_.emplace_back("flags");
}

void ExactWriter::add(std::span<const Cell> row) {
  assert(row.size() == columns_.size());
  field_ = 0;
  bool marked = false;
  for (size_t i = 0; i < row.size(); ++i) {
    if (columns_[i].audience == Audience::People) continue;
    marked |= row[i].marks != Marks();
    if (columns_[i].unit == Unit::Port) {
      put_port(row[i]);
    } else {
      start_field();
      put(row[i]);
    }
  }
  assert(has_flags_ || !marked);
  if (has_flags_) put_flags(marked ? row : std::span<const Cell>());
}

void ExactWriter::put(const Cell& cell) {
  const Cell::Value& value = cell.value;
  if (const auto* whole = std::get_if<Integer>(&value)) return put_integer(*whole);
  if (const auto* real = std::get_if<double>(&value)) return put_real(*real);
  if (const auto* time = std::get_if<Time>(&value)) return put_time(*time);
  if (const auto* duration = std::get_if<Milliseconds>(&value)) return put_seconds(*duration);
  if (const auto* text = std::get_if<std::string>(&value)) return put_untrusted(*text);
  if (const auto* guid = std::get_if<Guid>(&value)) return put_guid(*guid);
  if (const auto* flag = std::get_if<bool>(&value)) return page_.put(*flag ? "true" : "false");
  if (const auto* words = std::get_if<Words>(&value)) return put_words(*words);
  assert(!cell.known());
  page_.put(syntax_.unknown);
}

void ExactWriter::put_port(const Cell& cell) {
  const auto* port = std::get_if<NamedPort>(&cell.value);
  assert(port || !cell.known());
  start_field();
  port ? put_guid(port->key.node) : page_.put(syntax_.unknown);
  start_field();
  port && port->key.number != 0 ? put_integer(port->key.number) : page_.put(syntax_.unknown);
  start_field();
  port ? put_untrusted(port->name) : page_.put(syntax_.unknown);
}

void ExactWriter::put_untrusted(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  plain ? put_text(text) : put_text(printable(text));
}

void ExactWriter::put_integer(Integer number) {
  if (number == 0) return page_.put('0');
  char* start = page_.reserve(kLongestNumber);
  const auto narrow = static_cast<uint64_t>(number);
  page_.advance(narrow == number ? fmt::format_to(start, FMT_COMPILE("{}"), narrow)
                                 : fmt::format_to(start, "{}", number));
}

void ExactWriter::put_real(double number) {
  if (!std::isfinite(number)) return page_.put(syntax_.unknown);
  page_.advance(fmt::format_to(page_.reserve(kLongestNumber), FMT_COMPILE("{}"), number));
}

void ExactWriter::put_seconds(Milliseconds duration) {
  if (duration.count() < 0) page_.put('-');
  const auto count = static_cast<uint64_t>(std::abs(duration.count()));
  put_integer(count / 1000);
  const char fraction[] = {'.', char('0' + count / 100 % 10), char('0' + count / 10 % 10),
                           char('0' + count % 10)};
  page_.put({fraction, sizeof fraction});
}

void ExactWriter::put_time(Time time) {
  const Time minute = std::chrono::floor<std::chrono::minutes>(time);
  if (minute != minute_) {
    minute_ = minute;
    minute_text_ = format_utc(minute);
    minute_text_.resize(minute_text_.rfind(':') + 1);
  }
  page_.put(syntax_.quote);
  page_.put(minute_text_);
  if (time - minute < std::chrono::seconds(10)) page_.put('0');
  put_seconds(time - minute);
  page_.put('Z');
  page_.put(syntax_.quote);
}

void ExactWriter::put_guid(Guid guid) {
  page_.put(syntax_.quote);
  page_.put("0x");
  char* digits = page_.reserve(16);
  for (int shift = 60; shift >= 0; shift -= 4)
    *digits++ = "0123456789abcdef"[raw(guid) >> shift & 15];
  page_.advance(digits);
  page_.put(syntax_.quote);
}

void ExactWriter::put_flags(std::span<const Cell> row) {
  Words flags;
  if (std::ranges::any_of(row, [](const Cell& cell) { return cell.marks.gap; })) {
    flags.emplace_back("gap");
  }
  for (size_t i = 0; i < row.size(); ++i) {
    const Marks marks = row[i].marks;
    if (columns_[i].audience == Audience::People) continue;
    if (marks.cleared) flags.push_back("cleared:" + columns_[i].key);
    if (marks.saturated) flags.push_back("saturated:" + columns_[i].key);
    if (marks.partial) flags.push_back("partial:" + columns_[i].key);
    if (marks.estimate) flags.push_back("estimate:" + columns_[i].key);
  }
  start_field();
  put_words(flags);
}

}  // namespace perfmgr::reports
