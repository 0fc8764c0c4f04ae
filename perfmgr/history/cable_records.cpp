#include "perfmgr/history/cable_records.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "perfmgr/history/unrecorded.h"
#include "storage/granularity.h"
#include "storage/last_values.h"
#include "storage/reader.h"
#include "storage/series/slow_tables.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;
using storage::kSlowDay, storage::kSlowHour;

// Whether nothing was recorded after the period.
bool ends_with_recording(Source& source, Period period) {
  const auto recorded = source.recorded();
  return recorded && recorded->until <= period.until && !source.status().excerpt;
}

// A scope with selectors has only the nodes that they name.
Topology with_far_ends(const Scope& scope, Period period) {
  std::unordered_set<Guid> nodes;
  for (size_t i = 0; i < scope.size(); ++i) {
    nodes.insert(scope.keys()[i].node);
    if (const auto& far = scope.port(i).far_end) nodes.insert(far->node);
  }
  const std::vector<Guid> wanted(nodes.begin(), nodes.end());
  return scope.source().reader().topology(period.until - 1ms, wanted);
}

// Where `lately` starts.
Time split_of(Period period) {
  const Milliseconds quarter = period.length() / 4;
  if (quarter >= kSlowDay) return storage::round_down(period.until - kSlowDay, kSlowDay);
  if (quarter >= kSlowHour) return storage::round_down(period.until - quarter, kSlowHour);
  return period.until - quarter;
}

class CableReader {
 public:
  explicit CableReader(const Scope& scope)
      : source_(scope.source()), period_(scope.names().period()) {
    const Topology own = scope.has_selectors() ? with_far_ends(scope, period_) : Topology();
    list(scope, scope.has_selectors() ? own : scope.topology());
  }

  std::vector<CableRecord> run() {
    if (cables_.empty()) return {};
    read_changes();
    read_properties();
    read_errors();
    read_modules();
    read_drops();
    read_incidents();
    return std::move(cables_);
  }

 private:
  CableRecord& cable(size_t position) { return cables_[positions_[position].first]; }
  CableEndRecord& end(size_t position) { return cable(position).ends[positions_[position].second]; }

  void list(const Scope& scope, const Topology& topology) {
    for (size_t i = 0; i < scope.size(); ++i) {
      const auto found = scope.superseded(i) ? std::nullopt : cable_at(topology, scope.keys()[i]);
      if (!found || (!found->far && !found->up())) continue;
      // An aggregation node is part of its switch.
      if (found->far && found->far->node->type == NodeType::AggregationNode) continue;
      if (!by_port_.try_emplace(found->near.key(), cables_.size()).second) continue;
      if (found->far) by_port_.emplace(found->far->key(), cables_.size());
      CableRecord& record = cables_.emplace_back(CableRecord{.up = found->up()});
      record.ends.reserve(2);
      for (const auto& each : {std::optional(found->near), found->far}) {
        if (!each) continue;
        ports_.push_back(each->key());
        positions_.emplace_back(cables_.size() - 1, record.ends.size());
        record.ends.push_back({each->key(), {*each->node, *each->port, {}, {}}});
      }
    }
  }

  void read_changes() {
    for (const Event& event : source_.reader().events(
             period_, {.kinds = {EventKind::CableReplaced, EventKind::CableMoved}})) {
      const auto found = by_port_.find(*event.subject);
      if (found != by_port_.end()) cables_[found->second].fitted = event.time;
    }
  }

  void read_properties() {
    std::vector<Property> wanted{Property::ModuleSerial, Property::FecMode, Property::CableMedium};
    wanted.insert(wanted.end(), kModuleLimits.begin(), kModuleLimits.end());
    const auto take = [&](size_t position, Property property, const PropertyContent& value) {
      const auto* text = std::get_if<std::string>(&value);
      if (!text) return end(position).limits.set(property, value);
      if (property == Property::ModuleSerial) end(position).serial = *text;
      // These are the link's, so either end may tell them.
      for (CableEndRecord& each : cable(position).ends) {
        LinkDesign& design = each.receiver.design;
        if (property == Property::FecMode && design.fec == Fec::Unknown) design.fec = fec_of(*text);
        if (property == Property::CableMedium && design.medium == Medium::Unknown) {
          design.medium = medium_of(*text);
        }
      }
    };
    storage::visit_properties(source_.reader().database(), ports_, wanted, period_.until, take);
  }

  void read_errors(Period period, BitErrors CableEndRecord::*sums) {
    const auto read = [&](std::vector<size_t> positions, Period part) {
      if (positions.empty() || part.since >= part.until) return storage::Coverage{part};
      storage::SlowQuery query{{}, part, {kBitErrorSeries.begin(), kBitErrorSeries.end()}};
      for (const size_t position : positions) query.ports.push_back(ports_[position]);
      // Side by side, since the visitor runs millions of times.
      std::vector<BitErrors> found(positions.size());
      const storage::Coverage coverage = source_.reader().slow_parts(
          query, Period::everything().length(),
          [&](size_t i, size_t column, Time, const SlowSummary& sum) {
            if (sum.known)
              found[i].add(column, sum.sum >> 63 ? double(sum.sum) : double(int64_t(sum.sum)));
          });
      for (size_t i = 0; i < positions.size(); ++i) end(positions[i]).*sums = found[i];
      return coverage;
    };
    std::vector<size_t> whole;
    std::map<Time, std::vector<size_t>> by_start;
    for (size_t i = 0; i < ports_.size(); ++i) {
      const auto& fitted = cable(i).fitted;
      const bool later = fitted && *fitted + kLongestSample > period.since;
      (later ? by_start[*fitted + kLongestSample] : whole).push_back(i);
    }
    source_.note(read(std::move(whole), period), period);
    for (const auto& [start, positions] : by_start) read(positions, {start, period.until});
  }

  void read_errors() {
    const Time split = split_of(period_);
    Time until = period_.until;
    if (ends_with_recording(source_, period_)) until = storage::round_up(until, kSlowDay);
    read_errors({period_.since, split}, &CableEndRecord::earlier);
    read_errors({split, until}, &CableEndRecord::lately);
  }

  void read_modules() {
    read_levels(source_, ports_, kModuleGauges, period_,
                [&](size_t i, GaugeValue level, Time time) {
                  // What the module that was read first showed is from before the other was found
                  // new.
                  const auto& fitted = cable(i).fitted;
                  const bool dark = !cable(i).up && level.gauge != Gauge::ModuleTemperature;
                  if (!dark && (!fitted || time + kLongestSample >= *fitted))
                    end(i).levels.set(level);
                });
  }

  void read_drops() {
    constexpr Counter kDrops = Counter::LinkDowned;
    if (!was_watched(source_, period_)) return;
    storage::Reader& reader = source_.reader();
    std::vector<Summary> sums = reader.totals({ports_, period_, {kDrops}}).ports;
    // Health mode stores no sample of a port without errors.
    const Ledger ledger =
        source_.status().run.mode == Mode::Health ? reader.ledger(ports_) : Ledger();
    for (size_t i = 0; i < ports_.size(); ++i) {
      CableRecord& record = cable(i);
      if (record.fitted) {
        const Period since_then{std::min(*record.fitted + 1ms, period_.until), period_.until};
        sums[i] = reader.totals({{ports_[i]}, since_then, {kDrops}}).ports[0];
      }
      const Tally* tally = ledger.find(ports_[i]);
      const bool quiet = tally && tally->time >= period_.since && !tally->stuck().has(kDrops);
      const bool stuck = sums[i].saturated.has(kDrops) || (tally && tally->stuck().has(kDrops));
      reports::Cell drops =
          sums[i].known.has(kDrops) || quiet ? sums[i].sums[kDrops] : reports::Cell();
      // An adapter's counters are cleared whenever its host restarts, and its switch counts on.
      drops.marks = {.cleared = sums[i].cleared.has(kDrops), .saturated = stuck};
      if (positions_[i].second == 0 || drops.number() > record.drops.number()) record.drops = drops;
    }
  }

  void read_incidents() {
    storage::Database& database = source_.reader().database();
    const Period last{period_.until - 1ms, period_.until};
    std::vector<Incident> incidents = storage::open_incidents(database);
    for (Incident& past : storage::past_incidents(database, last, SIZE_MAX)) {
      if (*past.closed >= period_.until) incidents.push_back(std::move(past));
    }
    for (const Incident& incident : incidents) {
      const auto found = incident.subject ? by_port_.find(*incident.subject) : by_port_.end();
      if (found == by_port_.end() || incident.opened >= period_.until) continue;
      CableRecord& record = cables_[found->second];
      record.incident = incident.rule();
      for (const Finding& finding : incident.findings) {
        record.worsening |=
            finding.rule == Rule::ErrorsClimbing || finding.rule == Rule::LightFalling;
        const CableState state = finding.rule == Rule::Marginal         ? CableState::Marginal
                                 : finding.rule == Rule::ErrorsClimbing ? CableState::Climbing
                                                                        : CableState::Incident;
        if (state >= record.state) continue;
        record.state = state;
        record.blamed = finding.port;
        record.evidence = finding.evidence;
      }
    }
  }

  Source& source_;
  Period period_;
  std::vector<CableRecord> cables_;
  std::vector<PortKey> ports_;
  std::vector<std::pair<uint32_t, uint32_t>> positions_;  // of each of ports_: cable and end
  std::unordered_map<PortKey, size_t> by_port_;
};

// The state may already be that of an incident.
void judge(CableRecord& cable) {
  bool known = cable.ends.size() == 2;
  for (const CableEndRecord& end : cable.ends) {
    const auto note = [&](CableState state, std::optional<std::string> evidence) {
      if (!evidence || state >= cable.state) return;
      cable.state = state;
      cable.blamed = end.port;
      cable.evidence = std::move(*evidence);
    };
    note(CableState::Marginal, marginal(end.lately, end.receiver));
    note(CableState::Marginal, marginal(end.errors(), end.receiver));
    note(CableState::Light, light_outside(end.levels, end.limits));
    note(CableState::Heat, heat_outside(end.levels, end.limits));
    auto climb = climbing(end.lately, end.earlier, end.receiver);
    cable.worsening |= climb.has_value();
    note(CableState::Climbing, std::move(climb));
    const auto share = share_of_limit(end.errors(), end.receiver);
    if (share > 1.0) {
      note(CableState::Suspect,
           "has an error rate past its limit, but too few errors so far to be sure");
    }
    known &= share.has_value();
  }
  if (!cable.up) cable.state = std::min(cable.state, CableState::Down);
  if (known && cable.state == CableState::Unknown) cable.state = CableState::Ok;
}

std::optional<double> highest(const CableRecord& cable, const auto& value) {
  std::optional<double> found;
  for (const CableEndRecord& end : cable.ends) found = std::max(found, value(end));
  return found;
}

std::optional<double> negated(std::optional<double> value) {
  return value ? std::optional(-*value) : std::nullopt;
}

}  // namespace

std::string_view to_string(CableState state) {
  constexpr std::array kNames{"marginal", "light", "heat",    "climbing", "incident",
                              "suspect",  "down",  "unknown", "ok"};
  return kNames.at(size_t(state));
}

BitErrors CableEndRecord::errors() const {
  BitErrors all = earlier;
  all.add(lately);
  return all;
}

std::optional<double> CableRecord::rate(ErrorKind kind) const {
  return highest(*this, [&](const CableEndRecord& end) { return end.errors().rate(kind); });
}

std::optional<double> CableRecord::share_of_limit() const {
  return highest(*this, [](const CableEndRecord& end) {
    return perfmgr::share_of_limit(end.errors(), end.receiver);
  });
}

std::optional<double> CableRecord::temperature() const {
  return highest(
      *this, [](const CableEndRecord& end) { return end.levels.get(Gauge::ModuleTemperature); });
}

std::optional<double> CableRecord::weakest_light() const {
  return negated(highest(*this, [](const CableEndRecord& end) {
    return negated(end.levels.weakest(Gauge::RxPower1));
  }));
}

std::vector<CableRecord> read_cables(const Scope& scope) {
  std::vector<CableRecord> cables = CableReader(scope).run();
  for (CableRecord& cable : cables) judge(cable);
  return cables;
}

void rank_cables(std::vector<CableRecord>& cables, CableOrder order, size_t limit) {
  using Score = std::array<std::optional<double>, 3>;
  std::vector<Score> scores;
  for (const CableRecord& cable : cables) {
    // A link that is down, or says nothing, must not push the worst of the others off the page.
    const CableState state = cable.state >= CableState::Down ? CableState::Ok : cable.state;
    const std::optional<double> first = order == CableOrder::State         ? -double(state)
                                        : order == CableOrder::Drops       ? cable.drops.number()
                                        : order == CableOrder::Temperature ? cable.temperature()
                                        : order == CableOrder::Light
                                            ? negated(cable.weakest_light())
                                            : std::nullopt;
    scores.push_back({first, cable.share_of_limit(), cable.drops.number()});
  }
  std::vector<size_t> positions(cables.size());
  std::iota(positions.begin(), positions.end(), size_t{0});
  std::ranges::stable_sort(positions, [&](size_t a, size_t b) {
    return std::lexicographical_compare(scores[b].begin(), scores[b].end(), scores[a].begin(),
                                        scores[a].end());
  });
  positions.resize(std::min(limit, positions.size()));
  std::vector<CableRecord> ranked;
  for (const size_t position : positions) ranked.push_back(std::move(cables[position]));
  cables = std::move(ranked);
}

void read_levels(Source& source, std::span<const PortKey> subjects,
                 std::span<const SlowSeries> gauges, Period period,
                 const storage::LevelVisitor& visit) {
  const bool at_end = ends_with_recording(source, period);
  storage::ReadObserver watch{[&] { source.check(); }};
  storage::visit_levels(source.reader().database(), watch, subjects, gauges,
                        at_end ? source.recorded()->until : period.until, at_end, visit);
  if (watch.skipped > 0) source.note("Some levels are left out as damaged.");
}

}  // namespace perfmgr::history
