#include "perfmgr/history/counter_choice.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "naming/host_list.h"
#include "storage/status.h"

namespace perfmgr::history {

CounterSet CounterChoice::swept() const {
  CounterSet set = error_sum ? kErrorCounters : CounterSet();
  for (const Counter counter : counters) {
    if (!is_detail(counter)) set.add(counter);
  }
  return set;
}

std::vector<Counter> CounterChoice::details() const {
  std::vector<Counter> chosen;
  std::ranges::copy_if(counters, std::back_inserter(chosen), is_detail);
  return chosen;
}

Option counters_option(std::string shown_default) {
  return {.name = "counters",
          .value_name = "LIST",
          .help = "Counters by name or IBA name, or the groups traffic, errors, all and details",
          .shown_default = std::move(shown_default),
          .repeatable = true};
}

CounterChoice parse_counter_choice(std::span<const std::string> lists) {
  CounterChoice choice;
  const auto add = [&](size_t first, size_t last) {
    for (size_t i = first; i <= last; ++i) {
      if (!std::ranges::count(choice.counters, Counter(i))) choice.counters.push_back(Counter(i));
    }
  };
  for (const std::string& list : lists) {
    for (const std::string_view item : naming::split_list(list, ", ")) {
      const std::string word = lower_case(item);
      if (word == "errors") {
        choice.error_sum = true;
      } else if (word == "traffic") {
        add(index(Counter::XmitBytes), index(Counter::MulticastRcvPackets));
      } else if (word == "all") {
        add(0, kSweptCount - 1);
      } else if (word == "details") {
        add(kSweptCount, kCounterCount - 1);
      } else {
        const size_t counter = index(word == "stall" ? Counter::XmitWait : parse_counter(item));
        add(counter, counter);
      }
    }
  }
  if (choice.counters.empty() && !choice.error_sum) {
    throw UsageError("--counters is empty. Give some such as xmit_bytes,symbol_errors.");
  }
  return choice;
}

reports::Column counter_column(Counter counter) {
  const CounterInfo& about = info(counter);
  return {std::string(about.name),
          about.unit == CounterUnit::Words ? reports::Unit::Bytes : reports::Unit::Count};
}

void note_health_mode(Context& context, CounterSet counters) {
  if (context.status().run.mode == Mode::Health && !(counters - kErrorCounters).empty()) {
    context.note("In health mode only errors are recorded, and only when they grow.");
  }
}

}  // namespace perfmgr::history
