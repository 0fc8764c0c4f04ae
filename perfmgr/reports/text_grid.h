#pragma once

#include "perfmgr/reports/writers.h"

namespace perfmgr::reports {

// The marks that a page has shown, for its legend.
struct MarksShown {
  bool stuck = false;
  bool lower_bound = false;
  bool estimate = false;
  bool gap = false;
};

// A page for people.
struct TextPage {
  Page& page;
  bool colour = false;
  size_t width = 0;  // of prose
  MarksShown shown;

  // Writes printable text, in colour if the page has it.
  void put(std::string_view text, Tone tone);
  void put_heading(std::string_view text);
  // Writes lines that end in a line feed. The caller has written the first one's indent.
  void put_wrapped(std::string_view text, size_t indent, Tone tone = Tone::Plain);
  // As cell_text, remembering the marks.
  std::string text_of(const Cell& cell, Unit unit);
};

std::string heading_of(const Column& column);

// Aligned columns under their headings. Returns the number of rows.
size_t write_grid(const Table& table, TextPage& page);

}  // namespace perfmgr::reports
