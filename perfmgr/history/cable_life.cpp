#include "perfmgr/history/cable_life.h"

#include <algorithm>
#include <map>

#include "base/periods.h"
#include "fabric/phy.h"
#include "storage/last_values.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

// The port's modules, oldest first; never empty. One that was taken out and put back has one stay.
std::vector<Stay> stays_in(Source& source, PortKey port, Time until) {
  std::vector<Stay> stays{{.port = port, .period = {Time(), until}}};
  for (const storage::PropertySpan& span :
       source.reader().properties(Property::ModuleSerial, {Period{Time(), until}, {port}})) {
    const auto* serial = std::get_if<std::string>(&span.value);
    if (!serial || *serial == stays.back().serial) continue;
    if (!stays.back().serial.empty()) {
      stays.back().period.until = span.since;
      stays.push_back({.port = port, .period = {span.since, until}, .changed_at_start = true});
    }
    stays.back().serial = *serial;
  }
  return stays;
}

// The stays of the module that ends with `last`, by the events of its moves.
std::vector<Stay> follow_back(Source& source, Stay last) {
  std::vector<Stay> stays{std::move(last)};
  for (;;) {
    Stay& later = stays.back();
    std::vector<Event> moves =
        source.reader().events({std::max(later.period.since - 1ms, Time()), later.period.until},
                               {.nodes = {later.port.node}, .kinds = {EventKind::CableMoved}});
    std::erase_if(moves,
                  [&](const Event& move) { return move.subject != later.port || !move.other; });
    if (moves.empty()) break;
    const Event& move = moves.back();
    later.period.since = move.time;
    later.changed_at_start = true;
    std::vector<Stay> there = stays_in(source, *move.other, move.time);
    std::erase_if(there, [&](const Stay& stay) { return stay.serial != later.serial; });
    if (there.empty()) break;
    stays.push_back(std::move(there.back()));
  }
  std::ranges::reverse(stays);
  return stays;
}

// The port, and the far end that it had for most of the stay.
std::vector<PortKey> link_of(Source& source, const Stay& stay, Period within) {
  const Time middle = within.since + within.length() / 2;
  const Topology topology = source.reader().topology(middle, {&stay.port.node, 1});
  const Port* port = topology.port(stay.port);
  if (port && port->far_end) return {stay.port, *port->far_end};
  return {stay.port};
}

// The part of the stay in the period, less the samples that may have begun with another cable.
std::optional<Period> counted_part(const Stay& stay, Period period) {
  Period own = stay.period;
  if (stay.changed_at_start) own.since += kLongestSample;
  own = overlap(own, period);
  return own.since < own.until ? std::optional(own) : std::nullopt;
}

void measure(Source& source, Stay& stay, Period period) {
  const auto part = counted_part(stay, period);
  if (!part) return;
  storage::Reader& reader = source.reader();
  const std::vector<PortKey> ports = link_of(source, stay, *part);
  const std::vector<Guid> nodes{ports.front().node, ports.back().node};
  const Time middle = part->since + part->length() / 2;
  const Topology topology = reader.topology(middle, nodes);
  Fec fec = Fec::Unknown;
  Medium medium = Medium::Unknown;
  storage::visit_properties(reader.database(), ports,
                            std::array{Property::FecMode, Property::CableMedium}, middle + 1ms,
                            [&](size_t, Property property, const PropertyContent& value) {
                              const auto* text = std::get_if<std::string>(&value);
                              if (text && property == Property::FecMode) fec = fec_of(*text);
                              if (text && property == Property::CableMedium)
                                medium = medium_of(*text);
                            });
  // By the day, since a bad last day would be lost in the mean of a good year.
  std::vector<std::map<Time, BitErrors>> days(ports.size());
  reader.slow_parts({ports, *part, {kBitErrorSeries.begin(), kBitErrorSeries.end()}}, 24h,
                    [&](size_t i, size_t column, Time time, const SlowSummary& sum) {
                      if (sum.known)
                        days[i][std::chrono::floor<std::chrono::days>(time)].add(column,
                                                                                 double(sum.sum));
                    });
  std::optional<double> worst;
  for (size_t i = 0; i < ports.size(); ++i) {
    const auto end = end_at(topology, ports[i]);
    if (!end) continue;
    const Receiver receiver(*end->node, *end->port, fec, medium);
    BitErrors all;
    bool past_limit = false;
    for (const auto& [day, errors] : days[i]) {
      all.add(errors);
      past_limit |= marginal(errors, receiver).has_value();
    }
    const auto share = share_of_limit(all, receiver);
    if (share) stay.marginal = stay.marginal == true || past_limit || marginal(all, receiver);
    if (share > worst) {
      worst = share;
      stay.errors = all;
    }
  }
  for (const Summary& sum : reader.totals({ports, *part, {Counter::LinkDowned}}).ports) {
    if (!sum.known.has(Counter::LinkDowned)) continue;
    const reports::Cell drops = sum.sums[Counter::LinkDowned];
    if (drops.number() > stay.drops.number()) stay.drops = drops;
  }
}

std::string text_at(Source& source, Property property, PortKey port, Time time) {
  const auto spans = source.reader().properties(property, {Period{time, time + 1ms}, {port}});
  const auto* text = spans.empty() ? nullptr : std::get_if<std::string>(&spans.front().value);
  return text ? *text : "";
}

}  // namespace

CableLife read_cable_life(Source& source, const CableRecord& cable, Period period) {
  CableLife life;
  for (const CableEndRecord& end : cable.ends) {
    std::vector<Stay> stays = stays_in(source, end.port, period.until);
    stays.back().present = true;
    life.ends.push_back(follow_back(source, stays.back()));
    life.earlier_cables.insert(life.earlier_cables.end(), stays.begin(), stays.end() - 1);
    for (Stay& stay : life.ends.back()) measure(source, stay, period);
  }
  std::erase_if(life.earlier_cables,
                [&](const Stay& stay) { return !stay.period.overlaps(period); });
  std::ranges::stable_sort(life.earlier_cables, {},
                           [](const Stay& stay) { return stay.period.until; });
  for (Stay& stay : life.earlier_cables) measure(source, stay, period);
  return life;
}

std::vector<Drop> read_drops(Source& source, const Stay& stay, Period period) {
  period = overlap(stay.period, period);
  if (period.since >= period.until) return {};
  const std::vector<PortKey> ports = link_of(source, stay, period);
  std::vector<Drop> drops;
  for (const Event& event : source.reader().events(
           period, {.nodes = {stay.port.node}, .kinds = {EventKind::LinkDown}})) {
    if (event.subject == stay.port || event.other == stay.port) {
      drops.push_back({event.time, stay.port, event.detail});
    }
  }
  // A reason belongs to the last drop before it was read, and says why the last drop was.
  for (const PortKey port : ports) {
    const PortKey other = port == ports.front() ? ports.back() : ports.front();
    for (const storage::PropertySpan& span :
         source.reader().properties(Property::DropNumber, {period, {port}})) {
      // The drop that brought the cable here was the last cable's.
      if (span.since < period.since) continue;
      auto drop = std::find_if(drops.rbegin(), drops.rend(),
                               [&](const Drop& each) { return each.time <= span.since; });
      if (drop == drops.rend() && stay.changed_at_start) continue;
      Drop& own = drop != drops.rend() ? *drop : *drops.insert(drops.begin(), {.port = stay.port});
      (port == stay.port ? own.reason : own.far_reason) =
          text_at(source, Property::DropReason, port, span.since);
      own.read = span.since;
      const std::string blame = text_at(source, Property::DropBlame, port, span.since);
      if (blame == kThisEnd) own.blamed = port;
      if (blame == kFarEnd && !own.blamed && other != port) own.blamed = other;
    }
  }
  return drops;
}

}  // namespace perfmgr::history
