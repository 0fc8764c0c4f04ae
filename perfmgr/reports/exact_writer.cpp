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

char* put_digits(char* out, uint32_t number, int width, char after) {
  for (int i = width - 1; i >= 0; --i, number /= 10) out[i] = char('0' + number % 10);
  out[width] = after;
  return out + width + 1;
}

}  // namespace

ExactWriter::ExactWriter(std::span<const Column> columns, Syntax syntax, Page& page)
    : RowWriter(page), columns_(columns), syntax_(syntax) {
  for (const Column& column : columns) {
    if (column.audience == Audience::People) continue;
    has_flags_ |= is_measurement(column);
    slots_.push_back({size_t(&column - columns.data()), keys_.size(), column.unit == Unit::Port});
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
  for (Slot& slot : slots_) {
    const Cell& cell = row[slot.column];
    if (cell.marks != slot.marks) [[unlikely]] {
      assert(has_flags_);
      slot.marks = cell.marks;
      flags_text_.reset();
    }
    const std::string& prefix = prefixes_[slot.field];
    prefix.size() == 1 ? page_.put(prefix[0]) : page_.put(prefix);
    if (const auto* whole = std::get_if<Integer>(&cell.value)) {
      *whole == 0 ? page_.put('0') : put_integer(*whole);
    } else {
      slot.is_port ? put_port(cell, slot) : put(cell);
    }
  }
  if (!has_flags_) return;
  if (!flags_text_) flags_text_ = prefixes_.back() + flags_field();
  page_.put(*flags_text_);
}

void ExactWriter::put(const Cell& cell) {
  const Cell::Value& value = cell.value;
  if (const auto* real = std::get_if<double>(&value)) return put_real(*real);
  if (const auto* time = std::get_if<Time>(&value)) return put_time(*time);
  if (const auto* duration = std::get_if<Milliseconds>(&value)) return put_seconds(*duration);
  if (const auto* text = std::get_if<std::string>(&value))
    return page_.put(text_field(printable(*text)));
  if (const auto* guid = std::get_if<Guid>(&value)) return page_.put(guid_field(*guid));
  if (const auto* flag = std::get_if<bool>(&value)) return page_.put(*flag ? "true" : "false");
  if (const auto* words = std::get_if<Words>(&value)) return page_.put(words_field(*words));
  if (const auto* table = std::get_if<Nested>(&value)) return put_nested(**table);
  assert(!cell.known());
  page_.put(syntax_.unknown);
}

void ExactWriter::put_port(const Cell& cell, Slot& slot) {
  const auto* port = std::get_if<NamedPort>(&cell.value);
  assert(port || !cell.known());
  if (!port || slot.port != *port) {
    const std::string unknown(syntax_.unknown);
    slot.port = port ? std::optional(*port) : std::nullopt;
    slot.port_text = (port ? guid_field(port->key.node) : unknown) + prefixes_[slot.field + 1] +
                     (port && port->key.number != 0 ? std::to_string(port->key.number) : unknown) +
                     prefixes_[slot.field + 2] +
                     (port ? text_field(printable(port->name)) : unknown);
  }
  page_.put(slot.port_text);
}

void ExactWriter::put_integer(Integer number) {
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
  const Time day = std::chrono::floor<std::chrono::days>(time);
  if (day != day_) {
    day_ = day;
    day_text_ = std::string(syntax_.quote) + format_utc(day);
    day_text_.resize(day_text_.find('T') + 1);
  }
  page_.put(day_text_);
  const auto count = static_cast<uint32_t>((time - day).count());
  char* out = page_.reserve(kLongestNumber);
  out = put_digits(out, count / 3'600'000, 2, ':');
  out = put_digits(out, count / 60'000 % 60, 2, ':');
  out = put_digits(out, count / 1000 % 60, 2, '.');
  page_.advance(put_digits(out, count % 1000, 3, 'Z'));
  page_.put(syntax_.quote);
}

std::string ExactWriter::guid_field(Guid guid) const {
  return fmt::format("{0}{1}{0}", syntax_.quote, to_string(guid));
}

std::string ExactWriter::flags_field() const {
  Words flags;
  if (std::ranges::any_of(slots_, [](const Slot& slot) { return slot.marks.gap; }))
    flags.emplace_back("gap");
  for (const Slot& slot : slots_) {
    const std::string& key = columns_[slot.column].key;
    if (slot.marks.cleared) flags.push_back("cleared:" + key);
    if (slot.marks.saturated) flags.push_back("saturated:" + key);
    if (slot.marks.partial) flags.push_back("partial:" + key);
    if (slot.marks.estimate) flags.push_back("estimate:" + key);
  }
  return words_field(flags);
}

}  // namespace perfmgr::reports
