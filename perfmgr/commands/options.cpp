#include "perfmgr/commands/options.h"

#include <algorithm>

#include "base/text.h"
#include "fabric/properties.h"
#include "naming/host_list.h"

namespace perfmgr::commands {
namespace {

using namespace history;

constexpr std::array<std::string_view, 5> kPerNames{"port", "link", "host", "switch", "all"};

constexpr std::array kTypes{NodeType::Adapter, NodeType::Switch, NodeType::Router,
                            NodeType::AggregationNode};

}  // namespace

Option selector_argument(bool required) {
  return {.name = "selector",
          .value_name = "SELECTOR",
          .help = "A name, host, host list, glob, GUID or lid:N, each with an optional :PORT",
          .required = required,
          .repeatable = true};
}

Option since_option(std::string shown_default) {
  return {.name = "since",
          .value_name = "TIME",
          .help = "Start of the period: 90m, 'yesterday 14:00', ISO 8601 or epoch seconds",
          .shown_default = std::move(shown_default)};
}

Option until_option() {
  return {
      .name = "until", .value_name = "TIME", .help = "End of the period", .shown_default = "now"};
}

Option limit_option(std::string shown_default) {
  return {.name = "limit",
          .value_name = "N",
          .help = "Show at most so many rows; 0 shows all",
          .shown_default = std::move(shown_default)};
}

Option at_option() {
  return {.name = "at",
          .value_name = "TIME",
          .help = "Show the fabric as it was then",
          .shown_default = "now"};
}

Option step_option(std::string_view line) {
  return {"step", "DURATION", fmt::format("The time that each {} covers", line), "a round one"};
}

Option points_option(std::string_view line) {
  return {"points", "N", fmt::format("Choose a step that gives at most about so many {}s", line),
          "60"};
}

Option type_option() {
  Option option{
      .name = "type", .value_name = "TYPE", .help = "Only the ports of this type of node"};
  for (const NodeType type : kTypes) {
    option.choices.emplace_back(to_string(type));
  }
  return option;
}

std::optional<NodeType> parse_type(const Arguments& arguments) {
  for (const NodeType type : kTypes) {
    if (arguments.get("type") == to_string(type)) return type;
  }
  return {};
}

Option per_option(Per last, std::string shown_default) {
  return {.name = "per",
          .value_name = "WHAT",
          .help = "What each row adds up",
          .shown_default = std::move(shown_default),
          .choices = {kPerNames.begin(), kPerNames.begin() + static_cast<size_t>(last) + 1}};
}

Groups parse_groups(const Arguments& arguments, const Scope& scope, Per by_default) {
  const auto* found = std::ranges::find(kPerNames, arguments.get_or("per", ""));
  const Per per =
      found == kPerNames.end() ? by_default : static_cast<Per>(found - kPerNames.begin());
  Groups groups(scope, per);
  if (groups.size() == 0 && scope.size() > 0) {
    throw UsageError("none of these ports is on a {}. Try another --per.",
                     kPerNames[static_cast<size_t>(per)]);
  }
  return groups;
}

Option counters_option(std::string shown_default) {
  return {
      .name = "counters",
      .value_name = "LIST",
      .help = "Counters by name or IBA name, or the groups traffic, errors, all, details and phy",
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
        add(kSweptCount, kPerfMgtCount - 1);
      } else if (word == "phy") {
        add(kPerfMgtCount, kCounterCount - 1);
      } else if (const auto gauge = find_gauge(word)) {
        if (!std::ranges::count(choice.gauges, *gauge)) choice.gauges.push_back(*gauge);
      } else if (const auto property = find_property(word)) {
        if (!std::ranges::count(choice.properties, *property))
          choice.properties.push_back(*property);
      } else {
        const size_t counter = index(word == "stall" ? Counter::XmitWait : parse_counter(item));
        add(counter, counter);
      }
    }
  }
  if (choice.counters.empty() && !choice.error_sum && choice.gauges.empty() &&
      choice.properties.empty()) {
    throw UsageError("--counters is empty. Give some such as xmit_bytes,symbol_errors.");
  }
  return choice;
}

}  // namespace perfmgr::commands
