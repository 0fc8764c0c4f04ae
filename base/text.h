#pragma once

#include <span>
#include <string>
#include <string_view>

namespace perfmgr {

// Valid UTF-8 that is safe on one line of a terminal or log. Control and format characters
// (escapes, line breaks, direction overrides) become spaces, and invalid bytes U+FFFD.
std::string printable(std::string_view bytes);

// Terminal columns that printable text takes.
size_t display_width(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Letters to insert, delete, change or swap to turn one word into the other, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b);

// " Did you mean 'x'?" if one of the choices is a likely reading of a mistyped word, else empty.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> choices);

}  // namespace perfmgr
