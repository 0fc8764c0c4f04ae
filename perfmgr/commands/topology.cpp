#include <algorithm>
#include <unordered_set>

#include "base/units.h"
#include "discovery/dump.h"
#include "perfmgr/commands/basic_commands.h"
#include "perfmgr/commands/event_rows.h"
#include "perfmgr/commands/graphviz.h"
#include "perfmgr/commands/net_changes.h"
#include "perfmgr/history/groups.h"
#include "perfmgr/history/moment.h"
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
  View(Context& context, Period moment, std::span<const naming::Selection> selections)
      : context_(context),
        scope_(context, {}, moment),
        links_(context, scope_, Per::Link),
        tiers_(tiers(scope_.topology())) {
    for (const size_t link : links_.by_name()) {
      const size_t near = links_.members(link)[0];
      const Event ends{.subject = scope_.keys()[near], .other = scope_.port(near).far_end};
      if (!selections.empty() && !concerns(ends, selections)) continue;
      shown_links_.push_back(link);
      shown_nodes_.insert(ends.subject->node);
      if (ends.other) shown_nodes_.insert(ends.other->node);
    }
  }

  std::string census() const {
    size_t switches = 0, adapters = 0, down = 0;
    for (const Node& node : scope_.topology().nodes()) {
      if (!node.present || !shown_nodes_.contains(node.guid)) continue;
      switches += node.is_switch();
      adapters += node.type == NodeType::Adapter;
    }
    for (const size_t link : shown_links_) down += !scope_.port(links_.members(link)[0]).up();
    return fmt::format("{}, {}, {} up and {} down", count_of(switches, "switch"),
                       count_of(adapters, "adapter"), count_of(shown_links_.size() - down, "link"),
                       down);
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
      row.push_back(Cell(to_string(port.state)).with(port.up() ? Tone::Plain : Tone::Bad));
      sink.add(row);
    }
  }

  void write_nodes(RowSink& sink) const {
    const Node* previous = nullptr;
    for (const size_t position : positions_by_name(context_, scope_)) {
      const Node& node = scope_.node(position);
      if (std::exchange(previous, &node) == &node || !shown_nodes_.contains(node.guid)) continue;
      const auto named = context_.names().find(node.guid);
      const bool has_host = named != context_.names().end() && !named->second.host.empty();
      sink.add(Row{node.guid, name_of(context_.names(), node.guid), to_string(node.type),
                   tiers_[*scope_.topology().position(node.guid)],
                   has_host ? Cell(named->second.host) : Cell(), node.present, node.port_count,
                   std::ranges::count_if(node.ports, &Port::up), node.description});
    }
  }

 private:
  Context& context_;
  Scope scope_;
  Groups links_;
  std::vector<unsigned> tiers_;
  std::vector<size_t> shown_links_;
  std::unordered_set<Guid> shown_nodes_;
};

bool is_graphviz(std::string_view format) { return format == "dot" || format == "graphviz"; }

Report fabric_at(Context& context, Period moment, std::span<const naming::Selection> selections) {
  const auto view = std::make_shared<View>(context, moment, selections);
  const std::string format = context.arguments().get_or("format", "");
  if (is_graphviz(format))
    return {.document = format_graphviz(view->shown_part(), context.names())};
  if (format == "ibnetdiscover")
    return {.document = discovery::format_dump(view->shown_part(), context.names())};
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

Report changes_in(Context& context, Period period, std::span<const naming::Selection> selections) {
  const std::string format = context.arguments().get_or("format", "");
  if (is_graphviz(format) || format == "ibnetdiscover") {
    throw UsageError("--format {} shows one moment. Give --at in place of --since.", format);
  }
  storage::Reader& reader = context.reader();
  std::vector<Event> changes = net_changes(
      reader.topology(period.since), reader.topology(period.until), context.names(), period.until);
  if (!selections.empty()) {
    std::erase_if(changes, [&](const Event& change) { return !concerns(change, selections); });
  }
  Report report = report_about(period);
  report.summary = "How the fabric differs, from " + period_text(period);
  Table& table = report.tables.emplace_back(events_table());
  context.check_rows(changes.size());
  table.stream = [&context, changes = std::move(changes)](RowSink& sink) {
    write_events(context, changes, sink);
  };
  table.key = "changes";
  table.columns[0].audience = Audience::Programs;
  table.when_empty = was_watched(context, period)
                         ? "It is the same. 'perfmgr-query events' shows changes that were undone."
                         : "Whether it differs is unknown.";
  return report;
}

Report answer(Context& context) {
  const Period period = moment_period(context);
  note_if_before_recording(context, period.since);
  const std::vector<naming::Selection> selections = context.selections(period);
  return (context.arguments().has("since") ? changes_in : fabric_at)(context, period, selections);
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
               .details =
                   "--format also takes dot (or graphviz), ibnetdiscover, and text for table."},
      .answer = answer,
      .formats = {"dot", "graphviz", "ibnetdiscover", "text"}};
}

}  // namespace perfmgr::commands
