#include "perfmgr/health/error_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "perfmgr/health/counting.h"
#include "perfmgr/health/flapping.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

constexpr double kLargestPacketBytes = 4096;
constexpr size_t kMostEchoes = 8;

// What one counter of one port grew by.
struct Rise {
  PortKey port;
  Counter counter;
  uint64_t count;
  Milliseconds duration;
  bool lower_bound;
  std::optional<uint64_t> packets_sent;
};

// Where traffic is not read, discards are set against a link that is full.
uint64_t packets_offered(const Rise& rise, LinkRate rate) {
  const double full = rate.data_bytes_per_second() * seconds_in(rise.duration);
  const uint64_t sent = rise.packets_sent.value_or(uint64_t(full / kLargestPacketBytes));
  return sent + std::min(rise.count, UINT64_MAX - sent);
}

std::string evidence_for(const Rise& rise, const Bucket& stretch, double bits_per_second) {
  std::string text = fmt::format("counted {}{} in {}", stretch.lower_bound ? "at least " : "",
                                 reports::count_of(stretch.count, counted_by(rise.counter)->noun),
                                 format_duration(stretch.duration));
  if (rise.counter == Counter::SymbolErrors && bits_per_second > 0) {
    text += fmt::format(", a bit error rate of {:.1e}",
                        double(stretch.count) / bits_per_second / seconds_in(stretch.duration));
  } else if (rise.counter == Counter::XmitDiscards && rise.packets_sent) {
    text += fmt::format(", 1 in {:.0f} of its packets at the time",
                        double(stretch.packets) / double(stretch.count));
  }
  return text;
}

Growth& growth_of(Memory& memory, const Rise& rise) {
  for (Growth& growth : memory.growth) {
    if (growth.port == rise.port && growth.counter == rise.counter) return growth;
  }
  return memory.growth.emplace_back(Growth{rise.port, rise.counter});
}

void judge_rise(Hearing& hearing, const Cable& cable, const Rise& rise) {
  const Rule rule = counted_by(rise.counter)->rule;
  const Subject subject = cable.subject();
  const Milliseconds window = longest_window(hearing.rules.of(rule, subject));
  if (window == Milliseconds() || (rule == Rule::Discards && hearing.rerouting)) return;

  const LinkRate rate = cable.near.port->rate;
  Growth& growth = growth_of(hearing.notes.edit(subject.key), rise);
  growth.forget_at = hearing.now + window;
  const uint64_t packets = rule == Rule::Discards ? packets_offered(rise, rate) : 0;
  add_bucket(growth.buckets, {hearing.now, rise.duration, rise.count, packets, rise.lower_bound},
             window);

  const double bits_per_second = rate.data_bytes_per_second() * 8;
  hearing.weigh(
      subject, rule, rise.port, growth.buckets, bits_per_second,
      [&](const Bucket& stretch) { return evidence_for(rise, stretch, bits_per_second); });
}

// The port's cable, unless its errors are to be expected just now.
std::optional<Cable> steady_cable(const Hearing& hearing, PortKey port, Milliseconds duration) {
  const auto cable = cable_at(hearing.topology, port);
  return cable && !is_settling(hearing, *cable, duration) ? cable : std::nullopt;
}

void judge_sample(Hearing& hearing, const Sample& sample, CounterSet counters) {
  std::optional<Cable> cable;
  for (const Counter counter : counters) {
    if (sample.deltas[counter] == 0) continue;
    if (!cable) cable = steady_cable(hearing, sample.port, sample.duration);
    if (!cable) return;
    Rise rise{sample.port, counter, sample.deltas[counter], sample.duration,
              (sample.cleared | sample.saturated).has(counter)};
    if ((sample.known - sample.cleared - sample.saturated).has(Counter::XmitPackets)) {
      rise.packets_sent = sample.deltas[Counter::XmitPackets];
    }
    judge_rise(hearing, *cable, rise);
  }
}

// The ports that took in damaged packets, by the node that passed them on.
using Echoes = std::unordered_map<Guid, std::vector<PortKey>>;

std::vector<PortKey> echoes_downstream(const Echoes& echoes, Guid source) {
  std::vector<PortKey> found;
  std::vector<Guid> queue{source};
  std::unordered_set<Guid> reached{source};
  for (size_t i = 0; i < queue.size() && found.size() < kMostEchoes; ++i) {
    const auto next = echoes.find(queue[i]);
    if (next == echoes.end()) continue;
    for (const PortKey port : next->second) {
      if (found.size() < kMostEchoes) found.push_back(port);
      if (reached.insert(port.node).second) queue.push_back(port.node);
    }
  }
  return found;
}

// A switch forwards a packet before it has seen its checksum, so every later hop counts it too.
void judge_echoes(Hearing& hearing, std::span<const Sample* const> eventful) {
  Echoes echoes;
  for (const Sample* sample : eventful) {
    if (sample->deltas[Counter::RcvRemotePhysicalErrors] == 0) continue;
    const Port* port = hearing.topology.port(sample->port);
    if (port && port->far_end) echoes[port->far_end->node].push_back(sample->port);
  }
  if (echoes.empty()) return;

  std::vector<Guid> sources;
  for (const auto& [key, incident] : hearing.cases.open()) {
    for (const Rule rule : kDamagingRules) {
      hearing.cases.amend(key, rule, [&](Finding& finding) {
        sources.push_back(finding.port->node);
        auto found = echoes_downstream(echoes, finding.port->node);
        if (found.size() >= finding.related.size()) finding.related = std::move(found);
      });
    }
  }
  // What is left has no known source.
  while (!sources.empty()) {
    const auto explained = echoes.extract(sources.back());
    sources.pop_back();
    if (!explained) continue;
    for (const PortKey port : explained.mapped()) sources.push_back(port.node);
  }
  for (const Sample* sample : eventful) {
    const Port* port = hearing.topology.port(sample->port);
    if (port && port->far_end && echoes.contains(port->far_end->node)) {
      judge_sample(hearing, *sample, {Counter::RcvRemotePhysicalErrors});
    }
  }
}

}  // namespace

void judge_errors(Hearing& hearing, std::span<const Sample* const> eventful) {
  constexpr CounterSet kJudgedApart{Counter::LinkDowned, Counter::RcvRemotePhysicalErrors};
  for (const Sample* sample : eventful)
    judge_sample(hearing, *sample, kErrorCounters - kJudgedApart);
  for (const DetailSample& detail : hearing.record.details) {
    if (!counted_by(detail.counter) || detail.delta == 0) continue;
    // The slow poll's samples are long, and a bounce anywhere in one explains it.
    if (const auto cable = steady_cable(hearing, detail.port, detail.duration * 2)) {
      judge_rise(hearing, *cable,
                 {detail.port, detail.counter, detail.delta, detail.duration,
                  detail.cleared || detail.saturated});
    }
  }
  judge_echoes(hearing, eventful);
}

}  // namespace perfmgr::health
