#include "perfmgr/cabling/plan.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

#include "base/csv.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "discovery/dump.h"
#include "fabric/shortfall.h"
#include "naming/description.h"
#include "naming/numbered.h"
#include "perfmgr/cabling/plan_columns.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::cabling {
namespace {

constexpr size_t kMostCables = 500'000;  // twice those of the largest subnet, in both directions
constexpr size_t kLongestCell = 255;
constexpr size_t kMostTitleRows = 50;

// With single plain spaces, and without the ="..." or ' that keep a spreadsheet from converting it.
std::string plain_text(std::string_view cell) {
  if (cell.size() > kLongestCell) throw Error("a cell has over {} characters.", kLongestCell);
  if (cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"')) {
    cell = cell.substr(2, cell.size() - 3);
  }
  if (cell.starts_with('\'')) cell.remove_prefix(1);
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const std::string text = printable(cell);
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const bool no_break = rest.starts_with(kNoBreakSpace);
    const char c = no_break ? ' ' : rest[0];
    if (c != ' ' || !plain.ends_with(' ')) plain += c;
    rest.remove_prefix(no_break ? kNoBreakSpace.size() : 1);
  }
  return std::string(trim(plain));
}

// What a spreadsheet makes of the labels 1/8/2 and 1/8: "1/8/2002", "01.08.2002" or "8-Jan".
bool is_date(std::string_view port) {
  const std::string text = lower_case(port);
  const auto numbers = naming::numbers_in(text);
  if (text.find_first_not_of("0123456789/.-") == text.npos) {
    return numbers.size() == 3 && (numbers[0].digits.size() == 4 || numbers[2].digits.size() == 4);
  }
  constexpr std::string_view kMonths = " jan feb mar apr may jun jul aug sep oct nov dec ";
  std::string letters;
  std::ranges::copy_if(text, std::back_inserter(letters), [](char c) { return c >= 'a'; });
  return letters.size() == 3 && kMonths.find(' ' + letters + ' ') != kMonths.npos;
}

// "4xHDR", "HDR", "HDR100", "200G", "200 Gb/s", or Mb/s as in "200000".
PlannedSpeed parse_speed(std::string_view cell) {
  std::string text = lower_case(cell);
  std::erase_if(text, [](char c) { return c == ' ' || c == ',' || c == '\''; });
  if (const auto rate = parse_link_rate(text)) return {*rate};
  if (const auto rate = parse_link_rate("4x" + text)) return {*rate};
  for (const naming::Numbered& number : naming::numbers_in(text)) {
    if (number.suffix.starts_with('x')) continue;
    const double figure = std::strtod(text.c_str() + number.prefix.size(), nullptr);
    constexpr double kLeastMegabits = 2000;
    return {.gigabits = figure < kLeastMegabits ? figure : figure / 1000};
  }
  for (auto speed = uint8_t(Speed::SDR); speed <= uint8_t(Speed::XDR); ++speed) {
    if (text.find(lower_case(to_string(Speed{speed}))) != text.npos) return {{4, Speed{speed}}};
  }
  return {};
}

bool is_other_network(std::string_view link_type) {
  const std::string text = lower_case(link_type);
  return std::ranges::any_of(std::array{"mgmt", "manage", "eth", "power", "console", "serial"},
                             [&](const char* word) { return text.find(word) != text.npos; });
}

class SheetReader {
 public:
  SheetReader(Plan& plan, size_t file) : plan_(plan), file_(file) {}

  void read(char separator) {
    const PlanFile& file = plan_.files[file_];
    std::string_view text = file.text;
    for_each_csv_row(text, separator, file.path, [&](auto cells, size_t line) {
      // Several files may have been joined, headers and all.
      if (const auto header = may_be_header(cells) ? parse_plan_header(cells) : std::nullopt) {
        columns_ = header;
      } else if (columns_ && !cells[0].starts_with('#')) {
        add_row(cells, line);
      }
    });
    note_skipped(one_ended_, "with one end alone");
    note_skipped(other_network_, "whose LinkType is of another network");
  }

 private:
  bool may_be_header(std::span<const std::string> cells) const {
    if (!columns_) return true;
    const auto column = columns_->ends[0].port ? columns_->ends[0].port : columns_->ends[0].adapter;
    return *column >= cells.size() || cells[*column].find_first_of("03456789") == std::string::npos;
  }

  static std::string cell_at(std::span<const std::string> cells, PlanColumns::Column column) {
    return column && *column < cells.size() ? plain_text(cells[*column]) : "";
  }

  static PlannedEnd read_end(std::span<const std::string> cells, const PlanColumns::End& columns) {
    PlannedEnd end{cell_at(cells, columns.device), cell_at(cells, columns.port),
                   cell_at(cells, columns.rack), cell_at(cells, columns.height),
                   parse_guid(cell_at(cells, columns.guid))};
    if (is_date(end.port)) {
      throw Error(
          "the port '{}' is a label that the spreadsheet took for a date. Format the column as "
          "text, enter the labels again, and save it.",
          end.port);
    }
    if (end.port.ends_with(".0")) end.port.resize(end.port.size() - 2);
    if (const std::string adapter = cell_at(cells, columns.adapter); !adapter.empty()) {
      end.port = end.port.empty() ? adapter : adapter + '/' + end.port;
    }
    if (end.device.empty() && end.guid) end.device = to_string(*end.guid);
    if (end.rack.empty()) end.rack = cell_at(cells, columns.location);
    return end;
  }

  void add_row(std::span<const std::string> cells, size_t line) {
    PlannedCable cable{read_end(cells, columns_->ends[0]), read_end(cells, columns_->ends[1]),
                       parse_speed(cell_at(cells, columns_->speed)), file_, line};
    const auto blank = [](const PlannedEnd& end) { return end.device.empty() && end.port.empty(); };
    if (blank(cable.start) && blank(cable.end)) return;
    if (blank(cable.start) || blank(cable.end)) return one_ended_.push_back(line);
    if (is_other_network(cell_at(cells, columns_->link_type)))
      return other_network_.push_back(line);
    if (cable.start.device.empty() || cable.end.device.empty()) {
      throw Error("this row has a port but no device. If cells were merged, fill in every row.");
    }
    if (std::max(columns_->ends[0].port, columns_->ends[1].port) >= cells.size()) {
      throw Error("this row ends before its second port. Check that the file is whole.");
    }
    if (plan_.cables.size() == kMostCables) throw Error("a plan has at most {} rows.", kMostCables);
    plan_.cables.push_back(std::move(cable));
  }

  void note_skipped(const std::vector<size_t>& lines, std::string_view why) {
    if (lines.empty()) return;
    plan_.skipped.push_back(fmt::format("Skipped: {} {}, from {}:{} on.",
                                        reports::count_of(lines.size(), "row"), why,
                                        plan_.files[file_].path, lines.front()));
  }

  Plan& plan_;
  size_t file_;
  std::optional<PlanColumns> columns_;
  std::vector<size_t> one_ended_, other_network_;  // lines
};

// The one with which some row near the top is a header.
std::optional<char> find_separator(std::string_view text) {
  std::vector<std::string> cells;
  for (const char separator : {',', ';', '\t', '|'}) {
    std::string_view rest = text;
    try {
      for (size_t row = 0; row < kMostTitleRows && !rest.empty(); ++row) {
        take_csv_row(rest, separator, cells);
        if (parse_plan_header(cells)) return separator;
      }
    } catch (const Error&) {  // quotes pair up only under the right separator
      continue;
    }
  }
  return {};
}

PlannedEnd end_in_dump(CableEnd end) {
  const std::string name = naming::described_chip_name(*end.node);
  return {.device = name.empty() ? to_string(end.node->guid) : name,
          .port = std::to_string(end.port->number),
          .guid = end.node->guid};
}

void add_dump(Plan& plan, size_t file) {
  const auto& [path, text] = plan.files[file];
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0")) {
    throw Error("{} is a workbook. Save its sheet of cables as CSV.", path);
  }
  const Topology topology = discovery::parse_labelled_dump(text, path).topology;
  if (topology.nodes().empty()) {
    throw Error(
        "{} is no plan. Give a dump of ibnetdiscover, or CSV whose header has the columns "
        "StartDevice, StartPort, EndDevice and EndPort.",
        path);
  }
  for (const Cable& cable : cables(topology)) {
    if (cable.far->node->type == NodeType::AggregationNode) continue;
    plan.cables.push_back(
        {end_in_dump(cable.near), end_in_dump(*cable.far), {cable.near.port->rate}, file});
  }
}

}  // namespace

bool PlannedSpeed::is_above(LinkRate actual) const {
  if (!actual.known()) return false;
  return rate.known() ? slower(actual, rate)
                      : actual.signalling_bytes_per_second() * 8 < 0.99e9 * gigabits;
}

std::string PlannedSpeed::text() const {
  return rate.known() ? to_string(rate) : fmt::format("{:g} Gb/s", gigabits);
}

std::string Plan::source_of(const PlannedCable& cable) const {
  const std::string path = printable(files[cable.file].path);
  return cable.line == 0 ? path : fmt::format("{}:{}", path, cable.line);
}

Plan parse_plan(std::vector<PlanFile> files) {
  Plan plan{std::move(files)};
  for (size_t file = 0; file < plan.files.size(); ++file) {
    const size_t before = plan.cables.size();
    if (const auto separator = find_separator(plan.files[file].text)) {
      SheetReader(plan, file).read(*separator);
    } else {
      add_dump(plan, file);
    }
    if (plan.cables.size() == before) throw Error("{} lists no cable.", plan.files[file].path);
  }
  return plan;
}

Plan read_plan(std::span<const std::string> paths) {
  std::vector<PlanFile> files;
  for (const std::string& path : paths) {
    files.push_back({path, read_text_file(path, discovery::kLargestDump)});
  }
  return parse_plan(std::move(files));
}

std::string BladePort::board_of(std::string_view director) const {
  return fmt::format("{}/L{:02}", director, board);
}

std::optional<BladePort> parse_blade_port(std::string_view text) {
  if (lower_case(text.substr(0, 5)) != "blade") return {};
  const auto numbers = naming::numbers_in(text);
  if (numbers.size() != 2 && numbers.size() != 3) return {};
  return BladePort{unsigned(numbers[0].value), numbers.size() == 3 ? unsigned(numbers[1].value) : 1,
                   std::string(numbers.back().digits)};
}

std::vector<naming::RackEntry> racks_in(const Plan& plan) {
  std::map<std::string, naming::RackEntry> entries;  // a director sorts before its boards
  for (const PlannedCable& cable : plan.cables) {
    for (const PlannedEnd* end : {&cable.start, &cable.end}) {
      const bool is_pattern = end->device.find_first_of("[]*?,") != std::string::npos;
      if (is_pattern || (end->rack.empty() && end->height.empty())) continue;
      const auto blade = parse_blade_port(end->port);
      if (blade && !end->rack.empty()) entries[end->device] = {end->device, end->rack};
      const std::string selector = blade ? blade->board_of(end->device) : end->device;
      naming::RackEntry& entry = entries[selector];
      entry.selector = selector;
      if (entry.rack.empty()) entry.rack = end->rack;
      if (entry.height.empty()) entry.height = end->height;
    }
  }
  std::vector<naming::RackEntry> racks;
  for (auto& [selector, entry] : entries) racks.push_back(std::move(entry));
  return racks;
}

}  // namespace perfmgr::cabling
