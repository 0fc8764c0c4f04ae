#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "perfmgr/health/rule_table.h"
#include "perfmgr/health/rules/equipment.h"
#include "perfmgr/health/rules/rules.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::health {
namespace {

constexpr double kLargestPacketBytes = 4096;
constexpr size_t kMostEchoes = 8;
// Fewer bit errors prove no rate: 10 would be reached by chance about once a week among 6,000 good
// ports.
constexpr uint64_t kFewestBitErrors = 20;
// Applications feel symbol errors, so this many in a burst are critical on the fastest link too.
constexpr uint64_t kCriticalSymbolErrors = 100;

// What one counter of one port grew by.
struct Increase {
  PortKey port;
  Counter counter;
  uint64_t count;
  Milliseconds duration;
  bool lower_bound;
  std::optional<uint64_t> packets_sent;
};

// Where traffic is not read, the link is taken to be full, which gives the lowest discard rate.
uint64_t packets_offered(const Increase& increase, LinkRate rate) {
  const double full = rate.data_bytes_per_second() * seconds_in(increase.duration);
  const uint64_t sent = increase.packets_sent.value_or(uint64_t(full / kLargestPacketBytes));
  return sent + std::min(increase.count, UINT64_MAX - sent);
}

std::string evidence_for(const Increase& increase, const Bucket& stretch, double bits_per_second) {
  std::string text =
      fmt::format("counted {}{} in {}", stretch.lower_bound ? "at least " : "",
                  reports::count_of(stretch.count, judged_counter(increase.counter)->noun),
                  format_duration(stretch.duration));
  const bool bit_errors = increase.counter == Counter::SymbolErrors ||
                          increase.counter == Counter::FecUncorrectableBlocks;
  if (bit_errors && bits_per_second > 0) {
    text += fmt::format(", a bit error rate of {:.1e}",
                        double(stretch.count) / bits_per_second / seconds_in(stretch.duration));
  } else if (increase.counter == Counter::XmitDiscards && increase.packets_sent) {
    text += fmt::format(", 1 in {:.0f} of its packets at the time",
                        double(stretch.packets) / double(stretch.count));
  }
  return text;
}

// Fills in what the settings leave to the link. The count is what the rate comes to in the period
// that the limits are meant for, so that a short burst on a good link reaches no threshold.
RuleSettings for_link(RuleSettings settings, Counter counter, const Receiver& receiver) {
  const bool symbols = counter == Counter::SymbolErrors;
  const BitErrorLimits limits = bit_error_limits(receiver.design);
  const BitErrorLimit limit = symbols ? limits.symbol : limits.after_fec;
  const double bits = receiver.rate.data_bytes_per_second() * 8 * seconds_in(kBitErrorPeriod);
  const auto fill = [&](std::optional<Threshold>& threshold, double by_link, uint64_t most) {
    if (!threshold) return;
    if (threshold->rate == kRateByLink) threshold->rate = by_link;
    if (threshold->count != kCountByLink) return;
    threshold->count =
        std::clamp(uint64_t(std::llround(threshold->rate * bits)), kFewestBitErrors, most);
  };
  fill(settings.warning, limit.warning, symbols ? kFewestBitErrors : UINT64_MAX);
  fill(settings.critical, limit.critical, symbols ? kCriticalSymbolErrors : UINT64_MAX);
  return settings;
}

Growth& growth_of(Memory& memory, const Increase& increase) {
  for (Growth& growth : memory.growth) {
    if (growth.port == increase.port && growth.counter == increase.counter) return growth;
  }
  return memory.growth.emplace_back(Growth{increase.port, increase.counter});
}

void judge_increase(Evaluation& evaluation, const EquipmentMemory& equipment, const Cable& cable,
                    const Increase& increase) {
  const Rule rule = judged_counter(increase.counter)->rule;
  const Subject subject = Subject::of(cable);
  const Milliseconds window = longest_window(evaluation.rules.of(rule, subject));
  if (window == Milliseconds() || (rule == Rule::Discards && evaluation.rerouting)) return;

  const LinkRate rate = cable.near.port->rate;
  Growth& growth = growth_of(evaluation.memories.edit(subject.key), increase);
  growth.forget_at = evaluation.now + window;
  const uint64_t packets = rule == Rule::Discards ? packets_offered(increase, rate) : 0;
  add_bucket(growth.buckets,
             {evaluation.now, increase.duration, increase.count, packets, increase.lower_bound},
             window);

  const double bits_per_second = rate.data_bytes_per_second() * 8;
  evaluation.check_thresholds(
      subject, rule,
      for_link(evaluation.rules.of(rule, subject), increase.counter,
               receiver_at(equipment, cable, increase.port)),
      increase.port, growth.buckets, bits_per_second,
      [&](const Bucket& stretch) { return evidence_for(increase, stretch, bits_per_second); });
}

// The port's cable, unless its errors are to be expected just now.
std::optional<Cable> steady_cable(const Evaluation& evaluation, PortKey port,
                                  Milliseconds duration) {
  const auto cable = cable_at(evaluation.topology, port);
  return cable && !is_settling(evaluation, *cable, duration) ? cable : std::nullopt;
}

void judge_sample(Evaluation& evaluation, const EquipmentMemory& equipment, const Sample& sample,
                  CounterSet counters) {
  std::optional<Cable> cable;
  for (const Counter counter : counters) {
    if (sample.deltas[counter] == 0) continue;
    if (!cable) cable = steady_cable(evaluation, sample.port, sample.duration);
    if (!cable) return;
    Increase increase{sample.port, counter, sample.deltas[counter], sample.duration,
                      (sample.cleared | sample.saturated).has(counter)};
    if ((sample.known - sample.cleared - sample.saturated).has(Counter::XmitPackets)) {
      increase.packets_sent = sample.deltas[Counter::XmitPackets];
    }
    judge_increase(evaluation, equipment, *cable, increase);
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
void judge_echoes(Evaluation& evaluation, const EquipmentMemory& equipment,
                  std::span<const Sample* const> eventful) {
  Echoes echoes;
  for (const Sample* sample : eventful) {
    if (sample->deltas[Counter::RcvRemotePhysicalErrors] == 0) continue;
    const Port* port = evaluation.topology.port(sample->port);
    if (port && port->far_end) echoes[port->far_end->node].push_back(sample->port);
  }
  if (echoes.empty()) return;

  std::vector<Guid> sources;
  for (const auto& [key, incident] : evaluation.incidents.open()) {
    for (const Rule rule : kRules) {
      if (!rule_info(rule).damages_packets) continue;
      evaluation.incidents.amend(key, rule, [&](Finding& finding) {
        sources.push_back(finding.port->node);
        auto found = echoes_downstream(echoes, finding.port->node);
        if (found.size() >= finding.related.size()) finding.related = std::move(found);
      });
    }
  }
  // Drop the echoes that those cables explain. The rest are judged as errors of their own.
  while (!sources.empty()) {
    const auto explained = echoes.extract(sources.back());
    sources.pop_back();
    if (!explained) continue;
    for (const PortKey port : explained.mapped()) sources.push_back(port.node);
  }
  for (const Sample* sample : eventful) {
    const Port* port = evaluation.topology.port(sample->port);
    if (port && port->far_end && echoes.contains(port->far_end->node)) {
      judge_sample(evaluation, equipment, *sample, {Counter::RcvRemotePhysicalErrors});
    }
  }
}

}  // namespace

void judge_errors(Evaluation& evaluation, const EquipmentMemory& equipment,
                  std::span<const Sample* const> eventful) {
  constexpr CounterSet kJudgedApart{Counter::LinkDowned, Counter::RcvRemotePhysicalErrors};
  for (const Sample* sample : eventful)
    judge_sample(evaluation, equipment, *sample, kErrorCounters - kJudgedApart);
  for (const DetailSample& detail : evaluation.record.details) {
    if (!judged_counter(detail.counter) || detail.delta == 0) continue;
    // These samples are minutes long, and a link that retrains at any time in one explains it.
    if (const auto cable = steady_cable(evaluation, detail.port, detail.duration * 2)) {
      judge_increase(evaluation, equipment, *cable,
                     {detail.port, detail.counter, detail.delta, detail.duration,
                      detail.cleared || detail.saturated});
    }
  }
  judge_echoes(evaluation, equipment, eventful);
}

}  // namespace perfmgr::health
