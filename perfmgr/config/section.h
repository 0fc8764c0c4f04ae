#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace perfmgr::config {

// Its message starts "FILE:LINE: KEY: ", or "--FLAG: ".
class Mistake : public UsageError {
 public:
  using UsageError::UsageError;
};

// Part of the configuration (a value, a list or a set of keys) that knows where it was written.
// Its functions throw Mistake.
class Section {
 public:
  // A set with no keys.
  Section() = default;

  static Section read_file(const std::string& path);
  static Section parse(const std::string& yaml, const std::string& file);

  // Gives a key the value of the flag with the same name.
  void override_with_flag(const std::string& key, std::span<const std::string> values, bool list);

  // A set of keys, in which '_' and '-' are the same. A key with nothing after it is an empty set
  // or list.
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  const Section* find(std::string_view key) const;
  const Section& require(std::string_view key) const;
  std::span<const Section> entries() const;
  // Its own key, as written.
  const std::string& key() const { return key_; }

  // A list. Anything else stands for a list of itself.
  std::span<const Section> items() const;

  bool is_value() const { return kind_ == Kind::Value; }
  bool is_keys() const { return kind_ == Kind::Keys; }
  const std::string& text() const;
  bool boolean() const;
  double number(double least, double most) const;
  uint64_t integer(uint64_t least, uint64_t most) const;  // decimal, or hex after 0x
  Milliseconds duration(Milliseconds least = {}) const;
  // Which of the words it is.
  size_t choice(std::initializer_list<std::string_view> words) const;

  // Calls read(text()), and says where the text was written if that throws Error.
  template <typename Read>
  auto as(Read read) const {
    const std::string& value = text();
    try {
      return read(value);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  enum class Kind { Empty, Value, List, Keys };
  friend class YamlConverter;

  Kind kind_ = Kind::Empty;
  std::string place_;
  std::string key_;
  std::string text_;
  std::vector<Section> children_;
};

}  // namespace perfmgr::config
