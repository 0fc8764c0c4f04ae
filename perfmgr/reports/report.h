#pragma once

#include <functional>
#include <span>

#include "perfmgr/reports/cell.h"

namespace perfmgr::reports {

// How people are shown a number; programs get it bare.
enum class Unit : uint8_t {
  None,  // text, times, durations, and numbers that are written in full
  Port,  // NamedPort cells. The key is a prefix: "far" gives far_node_guid, far_port and far_name
  Size,  // bytes that are not traffic, such as a file's
  PreciseTime,  // with its milliseconds
  // Measurements. Only these may have marks: in CSV and JSON, a table that has one of them ends in
  // `flags`, which lists each row's marks as `gap`, `cleared:KEY`, `saturated:KEY`, `partial:KEY`
  // and `estimate:KEY`.
  Count,     // 1234, 12.3 M
  Bytes,     // 1.25 GB
  Rate,      // 12.3 k/s
  ByteRate,  // 1.25 GB/s
  Fraction,  // 0.125 is 12.5%
  Seconds,   // 1m30s
};

enum class Audience : uint8_t { All, People, Programs };

struct Column {
  std::string key;  // lower case with underscores
  Unit unit = Unit::None;
  std::string heading;  // for people; by default the key, with spaces
  Audience audience = Audience::All;
};

inline Column for_programs(std::string key, Unit unit = Unit::None) {
  return {std::move(key), unit, "", Audience::Programs};
}

inline Column for_people(std::string heading, Unit unit = Unit::None) {
  return {std::move(heading), unit, "", Audience::People};
}

using Row = std::vector<Cell>;

// Takes the rows of a table that is too long to hold.
class RowSink {
 public:
  virtual void add(std::span<const Cell> row) = 0;
  // Shows what has been added without waiting for more.
  virtual void flush() = 0;
  // Adds to the report's notes.
  virtual void note(std::string text) = 0;

 protected:
  ~RowSink() = default;
};

struct Table {
  std::string key;  // its name in JSON and for --table
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::string title;       // for people
  std::string when_empty;  // for people, in place of headings with no rows
  Audience audience = Audience::All;
  bool as_blocks = false;  // people get each row as lines of "heading  value", for long text
  // Gives further rows while the table is being rendered.
  std::function<void(RowSink&)> stream;
  bool endless = false;  // so in JSON the report is these rows alone, one object to a line
};

// A cell that holds rows of its own, which may nest in turn. The column's unit is None.
inline Cell nested(std::vector<Column> columns, std::vector<Row> rows) {
  return {
      std::make_shared<const Table>(Table{.columns = std::move(columns), .rows = std::move(rows)})};
}

struct Fact {
  Column column;
  Cell cell;
};

// The answer to one question, in the order that people are shown it. In JSON it is one object:
// `summary`, `text`, each fact and each table (an array of objects) under its key, and `notes`.
// CSV is the first table, or the facts as one row if there is none.
struct Report {
  std::string summary;            // the first line, never wrapped
  std::vector<std::string> text;  // paragraphs
  std::vector<Fact> facts;
  std::vector<Table> tables;
  std::vector<std::string> notes;       // what limits the answer, in sentences
  std::optional<std::string> document;  // in some other language, such as Graphviz; replaces all
  // For a live view: waits, then gives the report that takes this one's place, or none to end.
  std::function<std::optional<Report>()> next;
  int exit_code = 0;

  void add_fact(Column column, Cell cell) { facts.push_back({std::move(column), std::move(cell)}); }
};

}  // namespace perfmgr::reports
