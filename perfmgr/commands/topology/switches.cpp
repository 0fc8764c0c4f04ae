#include <numeric>

#include "fabric/host.h"
#include "fabric/tier.h"
#include "naming/leaf_rails.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/criterion.h"
#include "perfmgr/commands/tables/reading.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/meter.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

// A link that is left in Init is as good as down.
bool carries_data(const Port& port) { return port.state == PortState::Active; }

struct Switch {
  const Node* node;
  size_t ports_down = 0;
  std::optional<size_t> worst;  // the position of its port with the highest figure
  Words cables, hosts;
  std::vector<Row> other_cables;  // to routers and aggregation nodes
};

class SwitchList {
 public:
  SwitchList(Source& source, const Criterion& criterion, Period period)
      : scope_(source, PeriodNames(source, period)),
        figures_(scope_.size()),
        other_columns_{{"port"},
                       {"up"},
                       {"reading", criterion.unit},
                       {"far", Unit::Port},
                       {"far_type"},
                       {"far_reading", criterion.unit}} {
    const Groups ports(scope_, Per::Port);
    std::vector<size_t> all(ports.size());
    std::iota(all.begin(), all.end(), size_t{0});
    measure(ports, all, criterion.counters, period, [&](size_t port, const Usage& usage) {
      figures_[ports.members(port)[0]] = criterion.score(usage);
    });
    list_switches();
    const Groups links(scope_, Per::Link);
    for (size_t link = 0; link < links.size(); ++link) add_link(links.members(link));
  }

  std::vector<Row> rows() && {
    const std::vector<unsigned> tier = tiers(scope_.topology());
    const auto rails = naming::leaf_rails(scope_.topology(), scope_.names().all());
    std::vector<Row> rows;
    for (Switch& entry : switches_) {
      const Node& node = *entry.node;
      const Cell& worst = figures_[*entry.worst];
      const auto rail = rails.find(node.guid);
      const bool on_rail = rail != rails.end();
      rows.push_back({node.guid, name_of(scope_.names().all(), node.guid),
                      tier[*scope_.topology().position(node.guid)], node.present, node.ports.size(),
                      entry.ports_down, worst,
                      worst.number() > 0.0 ? Cell(scope_.keys()[*entry.worst].number) : Cell(),
                      std::move(entry.cables), std::move(entry.hosts),
                      nested(other_columns_, std::move(entry.other_cables)),
                      on_rail ? Cell(rail->second.number) : Cell(),
                      on_rail ? Cell(rail->second.adapter) : Cell()});
    }
    return rows;
  }

 private:
  void list_switches() {
    for (const size_t position : positions_by_name(scope_)) {
      const Node& node = scope_.node(position);
      if (!node.is_switch() || scope_.heir(position) != node.guid) continue;
      if (rows_.try_emplace(node.guid, switches_.size()).second) switches_.push_back({&node});
      Switch& entry = switches_.back();
      entry.ports_down += !carries_data(scope_.port(position));
      if (!entry.worst || figures_[position].number() > figures_[*entry.worst].number()) {
        entry.worst = position;
      }
    }
  }

  void add_link(std::span<const uint32_t> ends) {
    const auto near = rows_.find(scope_.keys()[ends[0]].node);
    if (ends.size() < 2 || near == rows_.end()) return;
    const PortKey far = scope_.keys()[ends[1]];
    const std::string both = fmt::format("{},{}", end_words(ends[0]), end_words(ends[1]));
    Switch& entry = switches_[near->second];
    if (const auto row = rows_.find(far.node); row != rows_.end()) {
      entry.cables.push_back(fmt::format("{},{}", both, row->second));
    } else if (const NodeType type = scope_.node(ends[1]).type; in_host(type)) {
      entry.hosts.push_back(fmt::format("{},{}", both, scope_.names().text(far.node)));
    } else {
      const Port& port = scope_.port(ends[0]);
      entry.other_cables.push_back({port.number, carries_data(port), figures_[ends[0]],
                                    scope_.names().named(far), to_string(type), figures_[ends[1]]});
    }
  }

  std::string end_words(size_t position) const {
    const Port& port = scope_.port(position);
    return fmt::format("{},{}", port.number,
                       carries_data(port) ? reading_word(figures_[position]) : "down");
  }

  Scope scope_;
  std::vector<Cell> figures_;
  std::vector<Column> other_columns_;
  std::vector<Switch> switches_;
  std::unordered_map<Guid, size_t> rows_;
};

Report answer(Input& input) {
  const Criterion criterion = parse_criterion(input.arguments());
  const Period period = input.source().recorded_part(input.period());
  note_health_mode(input.source(), criterion.counters);
  Report report = report_about(period);
  report.summary = fmt::format("Each switch by {}, {}", criterion.name, period_text(period));
  report.tables.push_back({.key = "switches",
                           .columns = {for_programs("node_guid"),
                                       {"name", Unit::None, "switch"},
                                       {"tier"},
                                       for_programs("present"),
                                       {"ports"},
                                       {"ports_down"},
                                       {"worst", criterion.unit},
                                       {"worst_port"},
                                       for_programs("cables"),
                                       for_programs("hosts"),
                                       for_programs("other_cables"),
                                       for_programs("rail"),
                                       for_programs("rail_adapter")},
                           .rows = SwitchList(input.source(), criterion, period).rows(),
                           .when_empty = "The fabric has no switches."});
  return report;
}

}  // namespace

Command switches_command() {
  return {
      .spec = {.name = "switches",
               .summary = "Every switch with its tier, its worst port and its cables",
               .options = {since_option(), until_option(), by_option("Show")},
               .examples = {{"perfmgr-query switches --by stall --since 5m",
                             "Each switch's most stalled port"}},
               .details = "CSV and JSON also list every cable once, with a figure for each end."},
      .answer = answer};
}

}  // namespace perfmgr::commands
