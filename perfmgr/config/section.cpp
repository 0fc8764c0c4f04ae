#include "perfmgr/config/section.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/units.h"

namespace perfmgr::config {
namespace {

bool same_key(std::string_view a, std::string_view b) {
  const auto dashed = [](char c) { return c == '_' ? '-' : c; };
  return std::ranges::equal(a, b, {}, dashed, dashed);
}

std::string listed(std::span<const std::string_view> words) {
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace

void Section::override_with_flag(const std::string& key, std::span<const std::string> values,
                                 bool list) {
  Section flag;
  flag.kind_ = Kind::Value;
  flag.place_ = "--" + key;
  flag.key_ = key;
  std::vector<Section> items(values.size(), flag);
  for (size_t i = 0; i < values.size(); ++i) items[i].text_ = values[i];
  flag.kind_ = Kind::List;
  flag.children_ = items;

  std::erase_if(children_, [&](const Section& child) { return same_key(child.key_, key); });
  kind_ = Kind::Keys;
  children_.push_back(list ? flag : items.back());
}

void Section::allow_keys(std::span<const std::string_view> keys) const {
  for (const Section& entry : entries()) {
    if (std::ranges::any_of(keys, [&](auto key) { return same_key(key, entry.key_); })) continue;
    const std::string hint = did_you_mean(entry.key_, keys);
    entry.fail("unknown key." + (hint.empty() ? " The keys here are " + listed(keys) + "." : hint));
  }
}

void Section::allow_keys(std::initializer_list<std::string_view> keys) const {
  allow_keys(std::span(keys.begin(), keys.size()));
}

const Section* Section::find(std::string_view key) const {
  for (const Section& entry : entries()) {
    if (same_key(entry.key_, key)) return &entry;
  }
  return nullptr;
}

const Section& Section::require(std::string_view key) const {
  const Section* found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing.", key));
  return *found;
}

std::span<const Section> Section::entries() const {
  if (kind_ == Kind::Value || kind_ == Kind::List) {
    fail("expected lines of 'key: value', with a space after each colon.");
  }
  return children_;
}

std::span<const Section> Section::items() const {
  if (kind_ == Kind::List || kind_ == Kind::Empty) return children_;
  return {this, 1};
}

const std::string& Section::text() const {
  if (kind_ == Kind::Empty) fail("the value is missing.");
  if (kind_ != Kind::Value) fail("expected one value. Put it in quotes if it has [, { or a colon.");
  return text_;
}

bool Section::boolean() const {
  return choice({"true", "false", "yes", "no", "on", "off"}) % 2 == 0;
}

double Section::number(double least, double most) const {
  const std::string_view written = trim(text());
  double value = 0;
  const auto parsed = std::from_chars(written.begin(), written.end(), value);
  if (parsed.ec != std::errc() || parsed.ptr != written.end() || !(value >= least) ||
      value > most) {
    fail(fmt::format("'{}' is not a number from {:g} to {:g}.", written, least, most));
  }
  return value;
}

uint64_t Section::integer(uint64_t least, uint64_t most) const {
  const std::string written = lower_case(trim(text()));
  const bool hex = written.starts_with("0x");
  const char* end = written.data() + written.size();
  uint64_t value = 0;
  const auto parsed = std::from_chars(written.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
    fail(fmt::format("'{}' is not a whole number from {} to {}.", text(), least, most));
  }
  return value;
}

Milliseconds Section::duration(Milliseconds least) const {
  const Milliseconds value = as(parse_duration);
  if (value < least)
    fail(fmt::format("{} is under {}, the least.", text(), format_duration(least)));
  return value;
}

size_t Section::choice(std::initializer_list<std::string_view> words) const {
  const auto* found = std::ranges::find(words, lower_case(trim(text())));
  if (found == words.end()) fail(fmt::format("'{}' is not one of {}.", text(), listed(words)));
  return found - words.begin();
}

void Section::fail(std::string_view problem) const {
  throw Mistake("{}", printable(fmt::format("{}: {}", place_, problem)));
}

}  // namespace perfmgr::config
