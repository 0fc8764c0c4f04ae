#include <algorithm>
#include <unordered_set>

#include "base/units.h"
#include "discovery/dump.h"
#include "fabric/host.h"
#include "fabric/tier.h"
#include "perfmgr/cabling/writers.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/event_rows.h"
#include "perfmgr/commands/topology/graphviz.h"
#include "perfmgr/commands/topology/net_changes.h"
#include "perfmgr/history/groups.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

// The whole fabric at one moment, and the part of it that was asked about.
class View {
 public:
  View(Source& source, const Selected& selected)
      : scope_(source, selected.names),
        links_(scope_, Per::Link),
        tiers_(tiers(scope_.topology())) {
    for (const size_t link : links_.by_name()) {
      const size_t near = links_.members(link)[0];
      const Event ends{.subject = scope_.keys()[near], .other = scope_.port(near).far_end};
      if (!selected.ports.empty() && !concerns(ends, selected.ports)) continue;
      shown_links_.push_back(link);
      shown_nodes_.insert(ends.subject->node);
      if (ends.other) shown_nodes_.insert(ends.other->node);
    }
  }

  std::string census() const {
    size_t switches = 0, adapters = 0, up = 0, in_init = 0, down = 0;
    for (const Node& node : scope_.topology().nodes()) {
      if (!node.present || !shown_nodes_.contains(node.guid)) continue;
      switches += node.is_switch();
      adapters += in_host(node.type);
    }
    for (const size_t link : shown_links_) {
      const PortState state = scope_.port(links_.members(link)[0]).state;
      ++(state == PortState::Active ? up : state == PortState::Down ? down : in_init);
    }
    return fmt::format("{}, {}, {} up{} and {} down", count_of(switches, "switch"),
                       count_of(adapters, "adapter"), count_of(up, "link"),
                       in_init ? fmt::format(", {} in Init", in_init) : "", down);
  }

  Topology shown_part() const {
    Topology whole = scope_.topology(), part;
    std::unordered_set<PortKey> ports;
    for (const size_t link : shown_links_) {
      for (const uint32_t position : links_.members(link)) ports.insert(scope_.keys()[position]);
    }
    part.origin = whole.origin;
    for (Node& node : whole.nodes()) {
      std::erase_if(node.ports, [&](const Port& port) {
        return !ports.contains({node.guid, port.number});
      });
      if (shown_nodes_.contains(node.guid)) part.set_node(std::move(node));
    }
    return part;
  }

  void write_links(RowSink& sink) const {
    for (const size_t link : shown_links_) {
      const Port& port = scope_.port(links_.members(link)[0]);
      Row row = links_.cells(link);
      row.push_back(port.rate.known() ? Cell(to_string(port.rate)) : Cell());
      row.push_back(Cell(to_string(port.state))
                        .with(port.state == PortState::Active ? Tone::Plain : Tone::Bad));
      sink.add(row);
    }
  }

  void write_nodes(RowSink& sink) const {
    const Names& names = scope_.names().all();
    const Node* previous = nullptr;
    for (const size_t position : positions_by_name(scope_)) {
      const Node& node = scope_.node(position);
      if (std::exchange(previous, &node) == &node || !shown_nodes_.contains(node.guid)) continue;
      const auto named = names.find(node.guid);
      const bool has_host = named != names.end() && !named->second.host.empty();
      sink.add(Row{node.guid, name_of(names, node.guid), to_string(node.type),
                   tiers_[*scope_.topology().position(node.guid)],
                   has_host ? Cell(named->second.host) : Cell(), node.present, node.port_count,
                   std::ranges::count_if(node.ports, &Port::up), node.description});
    }
  }

 private:
  Scope scope_;
  Groups links_;
  std::vector<unsigned> tiers_;
  std::vector<size_t> shown_links_;
  std::unordered_set<Guid> shown_nodes_;
};

using Writer = std::string (*)(const Topology&, const Names&);

// Null for the formats of every report.
Writer writer_for(std::string_view format) {
  if (format == "dot" || format == "graphviz") return format_graphviz;
  if (format == "ibnetdiscover") return discovery::format_dump;
  if (format == "plan") return cabling::format_plan;
  return format == "slurm" ? cabling::format_slurm_topology : nullptr;
}

Report fabric_at(Input& input, Period moment, const Selected& selected) {
  const auto view = std::make_shared<View>(input.source(), selected);
  if (const Writer writer = writer_for(input.arguments().get_or("format", ""))) {
    return {.document = writer(view->shown_part(), selected.names.all())};
  }
  Table links{.key = "links",
              .columns = {{"", Unit::Port}, {"far", Unit::Port, "far end"}, {"link"}, {"state"}},
              .stream = [view](RowSink& sink) { view->write_links(sink); }};
  Table nodes{.key = "nodes",
              .columns = {{"node_guid"},
                          {"name"},
                          {"type"},
                          {"tier"},
                          for_programs("host"),
                          {"present"},
                          {"ports"},
                          {"ports_up"},
                          {"description"}},
              .stream = [view](RowSink& sink) { view->write_nodes(sink); }};
  return {.summary = fmt::format("At {}: {}", format_local(moment.since), view->census()),
          .facts = {{for_programs("at"), moment.since}},
          .tables = {std::move(links), std::move(nodes)}};
}

Report changes_in(Input& input, Period period, const Selected& selected) {
  const std::string format = input.arguments().get_or("format", "");
  if (writer_for(format)) {
    throw UsageError("--format {} shows one moment. Give --at in place of --since.", format);
  }
  storage::Reader& reader = input.source().reader();
  std::vector<Event> changes =
      net_changes(reader.topology(period.since), reader.topology(period.until),
                  selected.names.all(), period.until);
  if (!selected.ports.empty()) {
    std::erase_if(changes, [&](const Event& change) { return !concerns(change, selected.ports); });
  }
  Report report = report_about(period);
  report.summary = "How the fabric differs, from " + period_text(period);
  Table& table = report.tables.emplace_back(events_table());
  input.source().check_rows(changes.size());
  table.stream = [names = selected.names, changes = std::move(changes)](RowSink& sink) {
    write_events(names, changes, sink);
  };
  table.key = "changes";
  table.columns[0].audience = Audience::Programs;
  table.when_empty = was_watched(input.source(), period)
                         ? "It is the same. 'perfmgr-query events' shows changes that were undone."
                         : "Whether it differs is unknown.";
  return report;
}

Report answer(Input& input) {
  const Period period = input.moment();
  note_if_before_recording(input.source(), period.since);
  const Selected selected = input.select(period);
  return (input.arguments().has("since") ? changes_in : fabric_at)(input, period, selected);
}

}  // namespace

Command topology_command() {
  return {
      .spec = {.name = "topology",
               .summary = "The fabric as it was at a time, or what changed",
               .positionals = {selector_argument()},
               .options = {at_option(),
                           {.name = "since",
                            .value_name = "TIME",
                            .help = "Show what differs between then and --until"},
                           until_option()},
               .examples = {{"perfmgr-query topology --since 7d", "What differs from a week ago"},
                            {"perfmgr-query topology --at yesterday --format ibnetdiscover",
                             "For ibsim or --simulate"},
                            {"perfmgr-query topology leaf07 --format dot | dot -Tsvg > leaf07.svg",
                             "Draw a switch and its neighbours"}},
               .details = "--format also takes dot (or graphviz), ibnetdiscover, plan (CSV for "
                          "verify), slurm (a topology.conf), and text for table."},
      .answer = answer,
      .formats = {"dot", "graphviz", "ibnetdiscover", "plan", "slurm", "text"}};
}

}  // namespace perfmgr::commands
