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
// With readings further apart, the usual five minutes would hold too few of them for a rate.
constexpr std::chrono::minutes kLongestStampedInterval{2};

template <size_t kCapacity>
struct ShortText {
  std::array<char, kCapacity> bytes{};
  uint8_t size = 0;

  template <typename... Args>
  void append(fmt::format_string<Args...> format, Args&&... args) {
    size = fmt::format_to(bytes.data() + size, format, std::forward<Args>(args)...) - bytes.data();
  }
};

// What the lines of one port share, formatted once.
struct Row {
  PortView view;
  const PortTotals* totals;
  ShortText<39> labels;  // {guid="...",port="..."
  ShortText<23> time;    // with the space before it, or empty
};

constexpr size_t kGuidLabelSize = std::string_view(R"({guid="0x0123456789abcdef")").size();

class TextWriter {
 public:
  explicit TextWriter(const std::function<void(std::string_view)>& write) : write_(write) {}

  void add(const PortFamily& family, std::span<const Row> rows) {
    bool described = false;
    for (const Row& row : rows) {
      const std::optional<double> value = family.value(family.counter, row.view, *row.totals);
      if (!value) continue;
      if (!std::exchange(described, true)) describe(family.name, family.type, family.help);
      put(family.name);
      put(row.labels, family.has_port_label ? row.labels.size : kGuidLabelSize);
      if (family.labels) put_labels(",", family.labels(family.counter, row.view));
      put("} ");
      put_value(*value);
      if (family.type == Type::Counter) put(row.time, row.time.size);
      end_line();
    }
  }

  void add(const Series& series) {
    describe(series.name, series.type, series.help);
    put(series.name);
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
  void describe(std::string_view name, Type type, std::string_view help) {
    if (name == family_) return;
    family_ = name;
    fmt::format_to(fmt::appender(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                   type == Type::Counter ? "counter" : "gauge");
  }

  // A copy of a fixed size takes a few instructions, and no call.
  template <size_t kCapacity>
  void put(const ShortText<kCapacity>& text, size_t size) {
    put({text.bytes.data(), kCapacity});
    text_.resize(text_.size() - kCapacity + size);
  }

  void put(std::string_view text) {
    const size_t size = text_.size();
    text_.resize(size + text.size());
    std::memcpy(text_.data() + size, text.data(), text.size());
  }

  void put_value(double value) {
    if (std::abs(value) < 0x1p63 && value == double(int64_t(value))) {
      const fmt::format_int digits(static_cast<int64_t>(value));
      put({digits.data(), digits.size()});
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
  std::string family_;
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
    Row row{port.view, port.totals && port.totals->time >= oldest ? port.totals : &kUnknown};
    row.labels.append(R"({{guid="{}",port="{}")", to_string(port.view.guid()),
                      port.view.port->number);
    // With the time of the reading, a rate is right however scrapes fall between sweeps.
    if (state.run.interval <= kLongestStampedInterval) {
      row.time.append(" {}", row.totals->time.time_since_epoch().count());
    }
    rows[port.view.node->is_switch()].push_back(row);
  }
  return rows;
}

}  // namespace

void write_exposition(const LiveState& state, const Selection& selection,
                      std::span<const Series> others,
                      const std::function<void(std::string_view)>& write,
                      const std::function<void(const SeriesVisitor&)>& more) {
  const std::vector<PortFamily> families = port_families(selection);
  const Rows rows = families.empty() ? Rows() : rows_of(state);
  TextWriter writer(write);
  for (const PortFamily& family : families) writer.add(family, rows[family.for_switches]);
  for (const Series& series : others) writer.add(series);
  if (more) more([&](const Series& series) { writer.add(series); });
  writer.flush();
}

}  // namespace perfmgr::metrics
