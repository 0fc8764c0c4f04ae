#include "perfmgr/health/thresholds_file.h"

#include <cstdlib>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {
namespace {

std::optional<Counter> counter_named(std::string_view name) {
  for (const Rule rule : kRules) {
    for (const JudgedCounter& row : rule_info(rule).counters) {
      if (!name.empty() && lower_case(row.old_name) == lower_case(name)) return row.counter;
    }
  }
  return lower_case(name) == "xmtwait" ? Counter::XmitWait : find_counter(name);
}

std::string hint_for(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Rule rule : kRules) {
    for (const JudgedCounter& row : rule_info(rule).counters)
      names.push_back(info(row.counter).iba_name);
  }
  return did_you_mean(name, names);
}

// A C integer, as ibqueryerrors reads it.
std::optional<uint64_t> number_in(const std::string& text) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return {};
  char* end = nullptr;
  const uint64_t value = std::strtoull(text.c_str(), &end, 0);
  if (*end != '\0' || value == UINT64_MAX) return {};
  return value;
}

}  // namespace

std::map<Counter, uint64_t> parse_thresholds(std::string_view text, std::string_view source) {
  std::map<Counter, uint64_t> limits;
  std::istringstream lines{std::string(text)};
  size_t number = 0;
  for (std::string whole; std::getline(lines, whole);) {
    const std::string place = fmt::format("{}:{}", source, ++number);
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find('#')));
    if (line.empty()) continue;
    const size_t equals = line.find('=');
    const auto value =
        equals == line.npos ? std::nullopt : number_in(std::string(trim(line.substr(equals + 1))));
    if (!value) {
      throw UsageError("{}: expected a line like SymbolErrorCounter=10, not '{}'.", place,
                       printable(line.substr(0, 80)));
    }
    const std::string_view name = trim(line.substr(0, equals));
    const auto counter = counter_named(name);
    if (!counter) {
      log::warning("{}: {} is no counter, and is ignored.{}", place, name, hint_for(name));
    } else if (!judged_counter(*counter)) {
      log::info("{}: {} is ignored, since it does not count errors.", place, name);
    } else {
      limits[*counter] = *value;
    }
  }
  return limits;
}

}  // namespace perfmgr::health
