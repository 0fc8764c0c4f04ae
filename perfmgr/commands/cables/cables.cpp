#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "naming/host_list.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/granularity.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;
using namespace std::chrono_literals;

constexpr size_t kMostExplained = 10;

CableOrder order_of(const Arguments& arguments) {
  const std::string by = arguments.get_or("by", "state");
  return by == "ber"           ? CableOrder::ErrorRate
         : by == "drops"       ? CableOrder::Drops
         : by == "temperature" ? CableOrder::Temperature
         : by == "light"       ? CableOrder::Light
                               : CableOrder::State;
}

void keep_first_by_name(std::vector<CableRecord>& cables, const PeriodNames& names, size_t limit) {
  std::vector<std::pair<std::string, CableRecord*>> named;
  for (CableRecord& cable : cables)
    named.emplace_back(cell_text(names.named(cable.ends.front().port)), &cable);
  const auto end = named.begin() + std::ptrdiff_t(std::min(limit, named.size()));
  std::partial_sort(named.begin(), end, named.end(), [](const auto& a, const auto& b) {
    return naming::natural_less(a.first, b.first);
  });
  std::vector<CableRecord> first;
  for (auto at = named.begin(); at != end; ++at) first.push_back(std::move(*at->second));
  cables = std::move(first);
}

// The ragged start of a long period would take as long to read as all the rest.
Period with_round_start(Input& input) {
  Period period = recorded_period(input, 24h);
  if (period.length() < 24h * 14) return period;
  period.since = std::max(storage::round_down(period.since, 24h),
                          input.source().recorded().value_or(period).since);
  return period;
}

Report answer(Input& input) {
  const size_t limit = input.limit(input.arguments().has("selector") ? 0 : 20);
  const Period period = with_round_start(input);
  const Scope scope = input.scope(period);
  std::vector<CableRecord> cables = read_cables(scope);
  std::map<CableState, size_t> states;
  size_t unknown = 0;
  for (const CableRecord& cable : cables) {
    ++states[cable.state];
    unknown += cable.up && !cable.share_of_limit();
  }
  std::vector<std::string> counts;
  for (const auto& [state, count] : states) {
    counts.push_back(fmt::format("{} {}", cell_text(count, Unit::Count), to_string(state)));
  }
  Report report = report_about(period);
  report.summary = fmt::format("{}, {}{}{}", count_of(cables.size(), "cable"), period_text(period),
                               counts.empty() ? "" : ": ", fmt::join(counts, ", "));
  report.add_fact(for_programs("matched"), cables.size());
  note_if_cut(input.source(), limit, cables.size(), "cable");
  if (unknown > 0) {
    input.source().note(fmt::format(
        "No error rate is known of {}. Rates take two readings of NVIDIA's registers, which older "
        "devices lack.",
        count_of(unknown, "cable")));
  }
  if (input.arguments().get("by") == "name") {
    keep_first_by_name(cables, scope.names(), limit);
  } else {
    rank_cables(cables, order_of(input.arguments()), limit);
  }
  input.source().check_rows(cables.size());
  report.tables.push_back(cables_table(cables, scope.names()));

  Table why{.key = "why", .columns = {{"why"}}, .audience = Audience::People};
  for (const CableRecord& cable : cables) {
    if (cable.evidence.empty() || why.rows.size() == kMostExplained) continue;
    why.rows.push_back({cable_evidence(cable, scope.names())});
  }
  if (!why.rows.empty()) report.tables.push_back(std::move(why));
  return report;
}

}  // namespace

Command cables_command() {
  return {
      .spec = {.name = "cables",
               .summary = "Each cable's error rates, drops, heat and light, worst first",
               .positionals = {selector_argument()},
               .options = {since_option("24h"),
                           until_option(),
                           {.name = "by",
                            .value_name = "WHAT",
                            .help = "Rank by",
                            .shown_default = "state",
                            .choices = {"state", "ber", "drops", "temperature", "light", "name"}},
                           limit_option("20, or all that a selector names")},
               .examples = {{"perfmgr-query cables", "The cables to look at first"},
                            {"perfmgr-query cables --by drops --since 30d",
                             "Those that went down most often"}},
               .details = "Each figure is that of the cable's worse end, since the cable was put "
                          "there. Heat and light are as last read. A period of two weeks or more "
                          "starts at midnight UTC."},
      .answer = answer};
}

}  // namespace perfmgr::commands
