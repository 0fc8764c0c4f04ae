#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace perfmgr::metrics {

enum class Type : uint8_t { Counter, Gauge };

struct Label {
  std::string_view name;
  std::string value;  // printable

  bool operator==(const Label&) const = default;
};

using Labels = std::vector<Label>;

// One value that is not of a PortFamily. Those of one family stand together.
struct Series {
  std::string_view name;
  Type type = Type::Gauge;
  std::string_view help;
  double value = 0;
  Labels labels;
};

// The series lasts only for the call.
using SeriesVisitor = std::function<void(const Series&)>;

}  // namespace perfmgr::metrics
