#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reads CSV as spreadsheets write it, and as programs do that leave inner quotes unescaped.
namespace perfmgr {

// Takes one row from the front of `text` into `cells`, which lose their quotes and the space around
// them. A quoted cell may hold line feeds. Throws Error if a quote is never closed.
void take_csv_row(std::string_view& text, char separator, std::vector<std::string>& cells);

// Visits every row that is not blank, with the line that it starts on. An Error from the reading or
// from the visitor is thrown again with "SOURCE:LINE: " in front.
void for_each_csv_row(std::string_view text, char separator, std::string_view source,
                      const std::function<void(std::span<const std::string>, size_t line)>& visit);

// A column's name as it is compared: its letters and digits alone, in lower case.
std::string column_key(std::string_view name);

}  // namespace perfmgr
