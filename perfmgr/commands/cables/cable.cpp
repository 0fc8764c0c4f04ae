#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/periods.h"
#include "base/units.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/history/cable_life.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/granularity.h"
#include "storage/last_values.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;
using namespace std::chrono_literals;

constexpr int kMostSteps = 16;
constexpr size_t kMostDrops = 30;

constexpr std::pair<const char*, Property> kIdentity[] = {
    {"device_model", Property::Model},       {"device_serial", Property::SerialNumber},
    {"device_firmware", Property::Firmware}, {"vendor", Property::ModuleVendor},
    {"part", Property::ModulePart},          {"revision", Property::ModuleRevision},
    {"serial", Property::ModuleSerial},      {"firmware", Property::ModuleFirmware},
    {"medium", Property::CableMedium},       {"length_metres", Property::CableLength},
    {"fec_mode", Property::FecMode}};

// The levels of one quantity, with its limits: for people in a line, and for programs apart.
void add_levels(const CableEndRecord& end, Gauge first, unsigned lanes, Row& row) {
  std::vector<Row> levels;
  std::vector<std::string> words;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (const auto level = end.levels.get(nth(first, lane))) {
      levels.push_back({lane + 1, *level});
      words.push_back(fmt::format("{:.1f}", *level));
    }
  }
  const auto rounded = [](std::optional<double> limit) {
    return limit ? Cell(std::round(*limit * 100) / 100) : Cell();
  };
  const Cell low = rounded(end.limits.low(first)), high = rounded(end.limits.high(first));
  std::string line = fmt::format("{} {}", fmt::join(words, " "), info(first).unit);
  if (low.known() || high.known())
    line += fmt::format(" (limits {} to {})", cell_text(low), cell_text(high));
  row.push_back(levels.empty() ? Cell() : Cell(line));
  row.push_back(levels.empty() ? Cell()
                : lanes == 1   ? levels[0][1]
                               : nested({{"lane"}, {"value"}}, levels));
  row.insert(row.end(), {low, high});
}

Table ends_table(Source& source, const CableRecord& cable, const PeriodNames& names) {
  constexpr std::pair<const char*, Gauge> kLevels[] = {{"temperature", Gauge::ModuleTemperature},
                                                       {"rx_power", Gauge::RxPower1},
                                                       {"tx_power", Gauge::TxPower1},
                                                       {"laser_bias", Gauge::LaserBias1}};
  Table table{.key = "ends",
              .columns = {{"", Unit::Port},
                          for_programs("label"),
                          for_programs("rack"),
                          for_programs("height"),
                          for_people("place"),
                          for_people("node guid")},
              .as_blocks = true};
  for (const auto& [key, property] : kIdentity) table.columns.push_back({key});
  add_rate_columns(table.columns);
  table.columns.push_back({"drops_since_clear", Unit::Count});
  for (const auto& [key, gauge] : kLevels) {
    std::string heading = key;
    std::ranges::replace(heading, '_', ' ');
    table.columns.insert(table.columns.end(), {for_people(heading), for_programs(key),
                                               for_programs(std::string(key) + "_low"),
                                               for_programs(std::string(key) + "_high")});
  }
  for (const CableEndRecord& end : cable.ends) {
    const NodeName* name = names.find(end.port.node);
    const NodeName known = name ? *name : NodeName();
    Row row{names.named(end.port),
            text_cell(known.place.label(end.port.number)),
            text_cell(known.place.rack),
            text_cell(known.place.height),
            text_cell(place_of({{end.port.node, known}}, end.port)),
            end.port.node};
    for (const auto& [key, property] : kIdentity) {
      const PortKey subject =
          info(property).owner == Owner::Device ? PortKey{end.port.node, 0} : end.port;
      Cell& cell = row.emplace_back();
      storage::visit_properties(
          source.reader().database(), {&subject, 1}, std::array{property}, names.period().until,
          [&](size_t, Property, const PropertyContent& value) { cell = property_cell(value); });
    }
    add_rates(end.errors(), row);
    const Ledger ledger = source.reader().ledger({&end.port, 1});
    const Tally* tally = ledger.find(end.port);
    row.push_back(tally && tally->time < names.period().until &&
                          tally->present.has(Counter::LinkDowned)
                      ? Cell(tally->values[Counter::LinkDowned])
                            .with(Marks{.saturated = tally->stuck().has(Counter::LinkDowned)})
                      : Cell());
    for (const auto& [key, gauge] : kLevels) {
      add_levels(end, gauge, gauge == Gauge::ModuleTemperature ? 1 : kModuleLanes, row);
    }
    table.rows.push_back(std::move(row));
  }
  hide_unknown_columns(table, 4);
  return table;
}

Milliseconds step_for(Input& input, Period period) {
  if (const auto step = input.duration("step")) return *step;
  for (const Milliseconds step :
       std::initializer_list<Milliseconds>{5min, 15min, 1h, 3h, 12h, 24h, 48h}) {
    if (period.length() <= step * kMostSteps && step >= input.source().finest_step(period))
      return step;
  }
  return std::chrono::weeks(1) * (1 + period.length() / (std::chrono::weeks(1) * kMostSteps));
}

// Each end's module, in whichever port it was at the time.
Table history_table(Input& input, const CableLife& life, const PeriodNames& names, Period period) {
  struct Step {
    PortKey port;
    BitErrors errors;
    std::optional<double> temperature, rx_power, tx_power;
  };
  const Milliseconds step = step_for(input, period);
  std::vector<SlowSeries> series(kBitErrorSeries.begin(), kBitErrorSeries.end());
  series.insert(series.end(), kModuleGauges.begin(), kModuleGauges.end() - kModuleLanes);
  Table table{
      .key = "history",
      .columns = {{"time"}, {"", Unit::Port}},
      .title = "Error rates, highest temperature and weakest light, every " + format_duration(step),
      .when_empty = "Neither end has given its error rates or light."};
  add_rate_columns(table.columns);
  table.columns.insert(table.columns.end(), {{"temperature", Unit::None, "temp C"},
                                             {"rx_power", Unit::None, "rx dBm"},
                                             {"tx_power", Unit::None, "tx dBm"}});
  for (const std::vector<Stay>& stays : life.ends) {
    for (const Stay& stay : stays) {
      const Period part = overlap(stay.period, period);
      if (part.since >= part.until) continue;
      std::map<Time, Step> steps;
      const auto add = [&](size_t, size_t column, Time time, const SlowSummary& sum) {
        const bool counter = column < kBitErrorSeries.size();
        // Such a sample began with another cable.
        const bool mixed = counter && stay.changed_at_start &&
                           time < stay.period.since + kLongestSample &&
                           sum.covered <= 2 * kLongestSample;
        if (!sum.known || mixed) return;
        Step& each = steps[std::max(storage::round_down(time, step), part.since)];
        if (counter) return each.errors.add(column, double(sum.sum));
        const Gauge gauge = series[column].gauge();
        const bool heat = gauge == Gauge::ModuleTemperature;
        ModuleLevels levels;
        levels.set({gauge, heat ? sum.greatest : sum.least});
        const auto level = levels.get(gauge);
        auto& kept = heat                      ? each.temperature
                     : gauge < Gauge::TxPower1 ? each.rx_power
                                               : each.tx_power;
        if (level && (!kept || (heat ? level > kept : level < kept))) kept = level;
      };
      input.source().reader().slow_parts({{stay.port}, part, series}, step, add);
      for (const auto& [time, each] : steps) {
        Row row{time, names.named(stay.port)};
        add_rates(each.errors, row);
        row.insert(row.end(), {each.temperature, each.rx_power, each.tx_power});
        table.rows.push_back(std::move(row));
      }
      input.source().check_rows(table.rows.size());
    }
  }
  return table;
}

// By the counters, so there may be more than the drops whose times are known.
std::optional<bool> has_dropped(const CableRecord& cable, const CableLife& life) {
  const Cell& ever = life.ends.front().back().drops;
  const std::optional<double> drops = (ever.known() ? ever : cable.drops).number();
  return drops ? std::optional(*drops > 0) : std::nullopt;
}

Table drops_table(Input& input, const CableRecord& cable, const CableLife& life,
                  const PeriodNames& names, Period period) {
  std::vector<Drop> drops;
  for (const Stay& stay : life.ends.front()) {
    for (Drop& drop : read_drops(input.source(), stay, period)) drops.push_back(std::move(drop));
  }
  if (const size_t limit = input.limit(kMostDrops); drops.size() > limit) {
    input.source().note(
        fmt::format("These are the last {} of {}.", limit, count_of(drops.size(), "drop")));
    drops.erase(drops.begin(), drops.end() - std::ptrdiff_t(limit));
  }
  const std::optional<bool> dropped = has_dropped(cable, life);
  Table table{.key = "drops",
              .columns = {{"time"},
                          {"", Unit::Port},
                          {"reason"},
                          {"far_reason", Unit::None, "reason at far end"},
                          {"blamed", Unit::Port},
                          for_programs("read"),
                          {"detail"}},
              .title = "Drops",
              .when_empty = dropped == false ? "The link did not go down."
                            : dropped        ? "The link went down, at times that are not known."
                                             : "Whether the link went down is not known."};
  for (const Drop& drop : drops) {
    table.rows.push_back({drop.time, names.named(drop.port), text_cell(drop.reason),
                          text_cell(drop.far_reason), names.named(drop.blamed), drop.read,
                          text_cell(drop.detail)});
  }
  if (!drops.empty()) hide_unknown_columns(table, table.columns.size() - 1);
  return table;
}

Table stays_table(std::string key, std::string title, std::span<const Stay> stays,
                  const PeriodNames& names) {
  Table table{.key = std::move(key),
              .columns = {{"", Unit::Port}, {"serial"}, {"since"}, {"until"}},
              .title = std::move(title),
              .audience = stays.empty() ? Audience::Programs : Audience::All};
  add_rate_columns(table.columns);
  table.columns.insert(table.columns.end(), {{"marginal"}, {"drops", Unit::Count}});
  for (const Stay& stay : stays) {
    Row row{names.named(stay.port), text_cell(stay.serial),
            stay.changed_at_start ? Cell(stay.period.since) : Cell(),
            stay.present ? Cell() : Cell(stay.period.until)};
    add_rates(stay.errors, row);
    row.insert(row.end(), {stay.marginal, stay.drops});
    table.rows.push_back(std::move(row));
  }
  return table;
}

// What a change of cable or of port has shown. Empty if there has been none, or it shows nothing.
std::string where_the_fault_lies(const CableLife& life, const PeriodNames& names) {
  const std::vector<Stay>& stays = life.ends.front();
  const std::optional<bool> here = stays.back().marginal;
  if (stays.size() > 1 && stays.end()[-2].marginal == true && here) {
    const std::string former = cell_text(names.named(stays.end()[-2].port));
    return *here ? fmt::format("It was marginal in {} too, so the fault follows the cable.", former)
                 : fmt::format(
                       "It was marginal in {} and has not been here, so suspect that link's ports.",
                       former);
  }
  if (life.earlier_cables.empty() || life.earlier_cables.back().marginal != true || !here)
    return "";
  return *here ? "The cable before it was marginal here too, so the fault stays with the ports."
               : "The cable before it was marginal here, and this one has not been.";
}

Report answer(Input& input) {
  const Period period = recorded_period(input, Period::everything().length());
  // Its state is that of the last day, as `cables` gives it.
  const Period last_day{std::max(period.since, period.until - 24h), period.until};
  const Scope scope = input.scope(last_day);
  const std::vector<CableRecord> cables = read_cables(scope);
  const PeriodNames& names = scope.names();
  if (cables.empty()) {
    throw UsageError("that names no cable. 'perfmgr-query ports' shows what is cabled to what.");
  }
  if (cables.size() > 1) {
    throw UsageError(
        "that names {}. Give one port, such as '{}'; 'perfmgr-query cables' lists them.",
        count_of(cables.size(), "cable"), cell_text(names.named(scope.keys().front())));
  }
  const CableRecord& cable = cables.front();
  const CableLife life = read_cable_life(input.source(), cable, period);

  Report report = report_about(period);
  const CableEndRecord& near = cable.ends.front();
  report.summary =
      fmt::format("Cable {} <-> {}, {}: {}", cell_text(names.named(near.port)),
                  cable.ends.size() > 1 ? cell_text(names.named(cable.ends.back().port)) : "?",
                  cell_text(text_cell(to_string(near.receiver.rate))), to_string(cable.state));
  report.add_fact(for_programs("state"), to_string(cable.state));
  report.add_fact(for_programs("dropped"), has_dropped(cable, life));
  for (std::string sentence : {cable_evidence(cable, names), where_the_fault_lies(life, names)}) {
    if (!sentence.empty()) report.text.push_back(std::move(sentence));
  }
  std::vector<Stay> moves;
  for (const std::vector<Stay>& stays : life.ends) {
    if (stays.size() > 1) moves.insert(moves.end(), stays.begin(), stays.end());
  }
  report.tables = {
      ends_table(input.source(), cable, names), drops_table(input, cable, life, names, period),
      history_table(input, life, names, period),
      stays_table("moves", "Where it has been", moves, names),
      stays_table("earlier_cables", "Earlier cables in these ports", life.earlier_cables, names)};
  return report;
}

}  // namespace

Command cable_command() {
  Option port = selector_argument(true);
  port.help = "Either end of the cable, such as leaf07:12";
  Option limit = limit_option(std::to_string(kMostDrops));
  limit.help = "The most drops to list; 0 for all";
  return {
      .spec = {.name = "cable",
               .summary = "One cable's whole record, fit for a ticket",
               .positionals = {port},
               .options = {since_option("the start"), until_option(), step_option("row"), limit},
               .examples = {{"perfmgr-query cable leaf07:12",
                             "Its ends, drops, error rates and light"}},
               .details =
                   "The state, and the rates of each end, are those of the last day. A cable "
                   "that was moved is followed by its serial number."},
      .answer = answer};
}

}  // namespace perfmgr::commands
