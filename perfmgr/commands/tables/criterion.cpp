#include "perfmgr/commands/tables/criterion.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "perfmgr/history/counter_choice.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr std::string_view kChoices =
    "utilisation, peak, bytes, stall, errors, discards or a counter";

Cell busier_direction(const Usage& usage) {
  Cell xmit = usage.utilisation(Counter::XmitBytes), rcv = usage.utilisation(Counter::RcvBytes);
  return rcv.number() > xmit.number() ? rcv : xmit;
}

}  // namespace

Option by_option(std::string_view verb) {
  return {"by", "WHAT", fmt::format("{} {}", verb, kChoices), "utilisation"};
}

Criterion parse_criterion(const Arguments& arguments, std::vector<std::string_view> others) {
  const std::string name = lower_case(arguments.get_or("by", "utilisation"));
  if (name == "utilisation" || name == "utilization")
    return {"utilisation", kByteCounters, busier_direction};
  if (name == "peak") return {"peak utilisation", kByteCounters, &Usage::peak_utilisation};
  if (name == "stall") return {name, {Counter::XmitWait}, &Usage::worst_stall};
  if (name == "errors") return {name, kErrorCounters, errors_field().read, Unit::Count, {}, true};
  if (name == "bytes") {
    const Field both{{"bytes", Unit::Bytes},
                     [](const Usage& usage) { return usage.total(kByteCounters); }};
    return {name, kByteCounters, both.read, Unit::Bytes, {both}, true};
  }
  const std::optional<Counter> counter = name == "discards" ? Counter::XmitDiscards
                                         : name == "drops"  ? Counter::LinkDowned
                                                            : find_counter(name);
  if (!counter) {
    std::vector<std::string_view> choices{"utilisation", "peak",     "bytes", "stall",
                                          "errors",      "discards", "drops"};
    for (const Counter swept : kSweptCounters) choices.push_back(info(swept).name);
    choices.insert(choices.end(), others.begin(), others.end());
    others.push_back(kChoices);
    throw UsageError("--by cannot be '{}'.{} Give {}.", printable(name),
                     did_you_mean(name, choices), fmt::join(others, ", "));
  }
  if (is_detail(*counter)) {
    throw UsageError(
        "{0} is not read in every sweep, so it cannot be shown here. Try 'top --by {0}'.",
        info(*counter).name);
  }
  const Field total = total_field(*counter);
  return {total.column.key, {*counter}, total.read, total.column.unit, {total}, true};
}

}  // namespace perfmgr::commands
