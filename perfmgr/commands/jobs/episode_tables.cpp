#include "perfmgr/commands/jobs/episode_tables.h"

#include <fmt/core.h>

#include "base/units.h"
#include "perfmgr/commands/jobs/cells.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace analysis;
using reports::Cell;
using reports::Column;
using reports::for_people;
using reports::for_programs;
using reports::Unit;

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

EpisodeTables::EpisodeTables(const Wording& wording, const std::vector<Column>& extra)
    : wording_(wording),
      episodes_{.key = "episodes",
                .columns = {{"episode"},
                            for_people("when"),
                            for_people("root link"),
                            for_programs("since"),
                            for_programs("until"),
                            for_programs("root", Unit::Port),
                            for_programs("far", Unit::Port)},
                .as_blocks = true},
      victims_{.key = "victims",
               .columns = {{"episode"},
                           {"", Unit::Port},
                           {"far", Unit::Port},
                           {"stalled_seconds", Unit::Seconds},
                           {"lost_capacity_seconds", Unit::Seconds}},
               .audience = reports::Audience::Programs},
      senders_{.key = "senders",
               .columns = {{"episode"},
                           {"", Unit::Port},
                           {"host"},
                           {"bytes_per_second_before", Unit::ByteRate},
                           {"bytes_per_second_during", Unit::ByteRate}},
               .audience = reports::Audience::Programs} {
  append(episodes_.columns, extra);
  append(episodes_.columns, {{"kind"},
                             {"cause"},
                             {"confidence"},
                             {"stalled_seconds", Unit::Seconds, "port time lost"},
                             {"senders"},
                             {"held_up"},
                             {"evidence"},
                             {"advice"},
                             for_programs("rate"),
                             for_programs("utilisation", Unit::Fraction),
                             for_programs("stall", Unit::Fraction),
                             for_programs("victim_count"),
                             for_programs("sender_count")});
}

void EpisodeTables::add(const Episode& episode, const reports::Row& extra) {
  const size_t number = episodes_.rows.size() + 1;
  const bool inferred = episode.measured_seconds < 0.99F * episode.stalled_seconds;
  const auto seconds = std::chrono::round<std::chrono::seconds>(episode.period.length());
  reports::Row row{
      number,
      fmt::format("{} ({})", reports::period_text(episode.period),
                  format_duration(seconds.count() ? seconds : episode.period.length())),
      wording_.link(episode.root),
      episode.period.since,
      episode.period.until,
      wording_.near(episode.root),
      wording_.far(episode.root)};
  append(row, extra);
  append(row,
         {to_string(episode.kind), wording_.cause(episode), to_string(episode.confidence),
          (inferred ? estimated : measured)(episode.stalled_seconds), wording_.senders(episode),
          wording_.held_up(episode), wording_.evidence(episode), wording_.advice(episode),
          to_string(episode.rate), measured(episode.evidence.utilisation),
          measured(episode.evidence.stall), episode.ports.count, episode.senders.count});
  episodes_.rows.push_back(std::move(row));
  add_ports(episode, number);
}

void EpisodeTables::add_ports(const Episode& episode, size_t number) {
  for (const Victim& victim : episode.ports.worst) {
    const Cell seconds = (victim.measured ? measured : estimated)(victim.stalled_seconds);
    // A faulty root need not wait to lose time: its figure is what it could not carry.
    const bool lost_capacity = victim.link == episode.root && !victim.measured;
    victims_.rows.push_back({number, wording_.near(victim.link), wording_.far(victim.link),
                             lost_capacity ? Cell() : seconds, lost_capacity ? seconds : Cell()});
  }
  const std::span senders = episode.senders.worst;
  for (const Victim& sender : senders.first(std::min(senders.size(), kMostListed))) {
    senders_.rows.push_back({number, wording_.near(sender.link), wording_.host(sender.link),
                             measured(sender.bytes_before), measured(sender.bytes_during)});
  }
}

void EpisodeTables::move_into(reports::Report& report) && {
  report.tables.push_back(std::move(episodes_));
  report.tables.push_back(std::move(victims_));
  report.tables.push_back(std::move(senders_));
}

}  // namespace perfmgr::commands
