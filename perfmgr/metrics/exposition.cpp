#include "perfmgr/metrics/exposition.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "perfmgr/metrics/port_families.h"

namespace perfmgr::metrics {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;
// A port that has missed more sweeps than this is unknown.
constexpr int kSweepsOfGrace = 2;

// What the lines of one port share, formatted once.
struct Row {
  Place place;
  const PortTotals* totals;
  std::array<char, 18> guid;
};

class TextWriter {
 public:
  explicit TextWriter(const std::function<void(std::string_view)>& write) : write_(write) {}

  void add(const PortFamily& family, const Row& row, double value) {
    start(family.name, family.type, family.help);
    put("{guid=\"");
    put({row.guid.data(), row.guid.size()});
    if (family.has_port_label) {
      put("\",port=\"");
      put_integer(row.place.port->number);
    }
    put("\"");
    if (family.labels) put_labels(",", family.labels(family.counter, row.place));
    put("} ");
    put_value(value);
    // With the time of the reading, a rate is right however scrapes fall between sweeps.
    if (family.type == Type::Counter) {
      put(" ");
      put_integer(row.totals->time.time_since_epoch().count());
    }
    end_line();
  }

  void add(const Series& series) {
    start(series.name, series.type, series.help);
    put_labels("{", series.labels);
    put(series.labels.empty() ? " " : "} ");
    put_value(series.value);
    end_line();
  }

  void flush() {
    write_({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  void start(std::string_view name, Type type, std::string_view help) {
    if (name != family_) {
      family_ = name;
      fmt::format_to(fmt::appender(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                     type == Type::Counter ? "counter" : "gauge");
    }
    put(name);
  }

  void put(std::string_view text) {
    const size_t size = text_.size();
    text_.resize(size + text.size());
    std::memcpy(text_.data() + size, text.data(), text.size());
  }

  void put_integer(int64_t number) {
    const fmt::format_int digits(number);
    put({digits.data(), digits.size()});
  }

  void put_value(double value) {
    if (std::abs(value) < 0x1p63 && value == double(int64_t(value))) {
      put_integer(int64_t(value));
    } else {
      fmt::format_to(fmt::appender(text_), "{}", value);
    }
  }

  void put_labels(std::string_view separator, const Labels& labels) {
    for (const Label& label : labels) {
      put(std::exchange(separator, ","));
      put(label.name);
      put("=\"");
      for (const char c : label.value) {
        if (c == '"' || c == '\\' || c == '\n') text_.push_back('\\');
        text_.push_back(c == '\n' ? 'n' : c);
      }
      put("\"");
    }
  }

  void end_line() {
    put("\n");
    if (text_.size() >= kPieceBytes) flush();
  }

  const std::function<void(std::string_view)>& write_;
  fmt::memory_buffer text_;
  std::string_view family_;
};

// Adapters' rows, then switches'.
using Rows = std::array<std::vector<Row>, 2>;

Rows rows_of(const LiveState& state) {
  static constexpr PortTotals kUnknown{};
  const Time oldest =
      state.last_sweep ? state.last_sweep->started -
                             kSweepsOfGrace * std::max(state.run.interval, state.last_sweep->took)
                       : Time::max();
  Rows rows;
  for (const ExportedPort& port : exported_ports(state)) {
    Row row{port.place, port.totals && port.totals->time >= oldest ? port.totals : &kUnknown};
    to_string(port.place.guid()).copy(row.guid.data(), row.guid.size());
    rows[port.place.node->is_switch()].push_back(row);
  }
  return rows;
}

}  // namespace

void write_exposition(const LiveState& state, const Selection& selection,
                      std::span<const Series> others,
                      const std::function<void(std::string_view)>& write) {
  const std::vector<PortFamily> families = port_families(selection);
  const Rows rows = families.empty() ? Rows() : rows_of(state);
  TextWriter writer(write);
  for (const PortFamily& family : families) {
    for (const Row& row : rows[family.for_switches]) {
      if (const auto value = family.value(family.counter, row.place, *row.totals)) {
        writer.add(family, row, *value);
      }
    }
  }
  for (const Series& series : others) writer.add(series);
  writer.flush();
}

}  // namespace perfmgr::metrics
