#include "perfmgr/cabling/writers.h"

#include <fmt/core.h>

#include <bit>
#include <cctype>
#include <set>

#include "fabric/tier.h"
#include "naming/host_list.h"
#include "perfmgr/cabling/locator.h"
#include "perfmgr/reports/cell_text.h"
#include "perfmgr/reports/render.h"

namespace perfmgr::cabling {
namespace {

PlannedEnd by_guid(CableEnd end) {
  return {to_string(end.node->guid), std::to_string(end.port->number)};
}

// A name that was made up from the cabling would be another in another database.
PlannedEnd by_name(const Layout& layout, CableEnd end) {
  const NodeName& name = layout.names.at(end.node->guid);
  const bool is_given =
      name.source() == NameSource::Map || name.source() == NameSource::Description;
  // A spreadsheet takes some other starts for a formula.
  if (!is_given || !std::isalnum(static_cast<unsigned char>(name.text()[0]))) return by_guid(end);
  const std::string adapter(layout.adapter_name(*end.node));
  if (adapter.empty() || !name.mapped.empty())
    return {name.text(), std::to_string(end.port->number)};
  return {name.host,
          end.port->number == 1 ? adapter : fmt::format("{}/{}", adapter, end.port->number)};
}

// Slurm splits a line at spaces, and reads names as host lists.
std::string slurm_word(std::string name) {
  const auto is_special = [](unsigned char c) {
    return c >= 0x80 || (!std::isalnum(c) && c != '-' && c != '.');
  };
  std::ranges::replace_if(name, is_special, '_');
  return name;
}

class SlurmWriter {
 public:
  explicit SlurmWriter(const Layout& layout) : layout_(layout) {
    for (const Cable& cable : cables(layout.topology)) add(cable);
  }

  std::string write() {
    std::vector<const Node*> order;
    for (const auto& [node, own] : switches_) order.push_back(node);
    const auto name = [&](const Node* node) { return name_of(layout_.names, node->guid); };
    std::ranges::sort(order, [&](const Node* a, const Node* b) {
      return layout_.tier_of(a) != layout_.tier_of(b) ? layout_.tier_of(a) < layout_.tier_of(b)
                                                      : naming::natural_less(name(a), name(b));
    });
    keep_one_leaf_for_each_host(order);
    for (const Node* node : order) write_switch(name(node), switches_[node]);

    // Slurm spreads a job only over nodes that are all below some one switch.
    std::vector<std::string> tops;
    bool one_reaches_all = false;
    for (const auto& [node, own] : switches_) {
      if (!own.name.empty() && !own.has_parent) tops.push_back(own.name);
      size_t reached = 0;
      for (const uint64_t bits : own.reaches) reached += std::popcount(bits);
      one_reaches_all |= reached == hosts_.size();
    }
    if (!one_reaches_all && !tops.empty()) {
      text_ += "# No switch is above every host, so this one stands for the rest of the fabric.\n";
      write_line("fabric", "Switches", std::move(tops));
    }
    if (nameless_ > 0) {
      text_ += fmt::format("# Left out: {} with no host name.\n",
                           reports::count_of(nameless_, "adapter port"));
    }
    return std::move(text_);
  }

 private:
  struct Switch {
    std::vector<std::string> hosts;
    std::set<const Node*> below;
    std::string name;               // empty if it has no line, since no host is below it
    std::vector<uint64_t> reaches;  // a bit for each of hosts_
    bool has_parent = false;
  };

  void add(const Cable& cable) {
    const Node *near = cable.near.node, *far = cable.far->node;
    if (!near->is_switch() || layout_.names.at(near->guid).replaced_by) return;
    if (in_host(far->type)) {
      const std::string host(layout_.host_name(*far));
      if (host.empty() || host != slurm_word(host)) {
        nameless_ += cable.up();
        return;
      }
      hosts_.try_emplace(host, hosts_.size());
      switches_[near].hosts.push_back(host);
    } else if (far->is_switch() && layout_.tree && layout_.tier_of(near) != layout_.tier_of(far)) {
      if (layout_.tier_of(near) < layout_.tier_of(far)) std::swap(near, far);
      switches_[far];
      switches_[near].below.insert(far);
    }
  }

  // Slurm wants a node below one leaf. The fullest leaves choose first, so rails stay together.
  void keep_one_leaf_for_each_host(std::vector<const Node*> order) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](const Node* node) { return switches_[node].hosts.size(); });
    std::vector<bool> placed(hosts_.size());
    for (const Node* node : order) {
      std::vector<std::string> own;
      for (std::string& host : switches_[node].hosts) {
        const size_t number = hosts_[host];
        if (!placed[number]) own.push_back(std::move(host));
        placed[number] = true;
      }
      switches_[node].hosts = std::move(own);
    }
  }

  void write_switch(const std::string& name, Switch& own) {
    own.reaches.resize(hosts_.size() / 64 + 1);
    for (const std::string& host : own.hosts) {
      own.reaches[hosts_[host] / 64] |= uint64_t{1} << hosts_[host] % 64;
    }
    std::vector<std::string> children;
    for (const Node* node : own.below) {
      Switch& child = switches_[node];
      if (child.name.empty()) continue;
      child.has_parent = true;
      children.push_back(child.name);
      for (size_t i = 0; i < own.reaches.size(); ++i) own.reaches[i] |= child.reaches[i];
    }
    // A switch has either nodes or switches below it.
    if (children.empty()) {
      if (!own.hosts.empty()) own.name = write_line(name, "Nodes", own.hosts);
      return;
    }
    if (!own.hosts.empty()) children.push_back(write_line(name + "-hosts", "Nodes", own.hosts));
    own.name = write_line(name, "Switches", std::move(children));
  }

  // Gives the name that the switch got.
  std::string write_line(const std::string& wanted, std::string_view key,
                         std::vector<std::string> list) {
    std::string name = slurm_word(wanted);
    while (!taken_.insert(name).second) name += '_';
    text_ += fmt::format("SwitchName={} {}={}\n", name, key,
                         naming::compress_host_list(std::move(list)));
    return name;
  }

  const Layout& layout_;
  std::map<const Node*, Switch> switches_;
  std::unordered_map<std::string, size_t> hosts_;
  std::set<std::string> taken_;
  size_t nameless_ = 0;
  std::string text_ = "# topology.conf for Slurm's TopologyPlugin=topology/tree\n";
};

}  // namespace

std::string format_plan(const Topology& topology, const Names& names) {
  const Layout layout(topology, names);
  std::vector<CableEnd> ends;
  for (const Cable& cable : layout.cables) ends.insert(ends.end(), {cable.near, *cable.far});
  std::vector<PlannedEnd> planned;
  for (const CableEnd end : ends) planned.push_back(by_name(layout, end));
  std::vector<const PlannedEnd*> pointers;
  for (const PlannedEnd& end : planned) pointers.push_back(&end);
  const std::vector<Located> located = locate(layout, pointers);

  reports::Report report;
  reports::Table& table = report.tables.emplace_back();
  for (const char* key : {"StartDevice", "StartPort", "EndDevice", "EndPort", "Speed", "StartRack",
                          "StartHeight", "EndRack", "EndHeight", "Comment"}) {
    table.columns.push_back({key});
  }
  for (size_t first = 0; first < ends.size(); first += 2) {
    reports::Row& row = table.rows.emplace_back();
    bool has_guid = false;
    for (const size_t i : {first, first + 1}) {
      if (located[i].only() != ends[i].key()) planned[i] = by_guid(ends[i]);
      has_guid |= parse_guid(planned[i].device).has_value();
      row.insert(row.end(), {planned[i].device, planned[i].port});
    }
    row.emplace_back(to_string(ends[first].port->rate));
    for (const size_t i : {first, first + 1}) {
      const Place& place = layout.names.at(ends[i].node->guid).place;
      row.insert(row.end(), {place.rack, place.height});
    }
    row.emplace_back(has_guid ? layout.name(ends[first].key()) + " to " +
                                    layout.name(ends[first + 1].key())
                              : "");
  }
  reports::StringOutput output;
  reports::render(report, {.format = reports::Format::Csv}, output);
  return std::move(output.text);
}

std::string format_slurm_topology(const Topology& topology, const Names& names) {
  const Layout layout(topology, names);
  return SlurmWriter(layout).write();
}

}  // namespace perfmgr::cabling
