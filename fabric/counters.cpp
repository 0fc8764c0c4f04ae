#include "fabric/counters.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "fabric/counter_table.h"

namespace perfmgr {

const CounterInfo& info(Counter counter) { return kCounterTable[index(counter)]; }

std::optional<Counter> find_counter(std::string_view name) {
  const std::string wanted = lower_case(trim(name));
  for (size_t i = 0; i < kCounterCount; ++i) {
    if (wanted == kCounterTable[i].name || wanted == lower_case(kCounterTable[i].iba_name)) {
      return static_cast<Counter>(i);
    }
  }
  return {};
}

Counter parse_counter(std::string_view name) {
  if (const auto counter = find_counter(name)) return *counter;
  std::vector<std::string_view> names;
  for (const CounterInfo& row : kCounterTable) names.insert(names.end(), {row.name, row.iba_name});
  const std::string hint = did_you_mean(name, names);
  throw UsageError("there is no counter '{}'.{}", printable(name),
                   hint.empty() ? " Give one such as xmit_bytes or PortXmitWait." : hint);
}

}  // namespace perfmgr
