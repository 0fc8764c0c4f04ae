#include "discovery/dump.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "discovery/dump_records.h"
#include "discovery/port_list.h"
#include "discovery/smp_attributes.h"

namespace perfmgr::discovery {
namespace {

// ibnetdiscover calls a node "S-" or "H-" and its GUID. Files written for ibsim use any name.
std::optional<Guid> guid_in(std::string_view id) {
  if (id.size() < 2 || id[1] != '-') return {};
  return parse_guid(id.substr(2));
}

// Builds a topology from records. Errors are about `line`.
class Assembler {
 public:
  size_t line = 0;

  void add(const OriginRecord& origin) { origin_ = origin; }

  void add(const SettingRecord& setting) {
    if (setting.key == "vendid") {
      vendor_id_ = setting.value;
    } else if (setting.key == "devid") {
      device_id_ = setting.value;
    } else if (setting.key == "sysimgguid") {
      system_guid_ = Guid{setting.value};
    } else if (setting.key == "switchguid") {
      next_guid_[NodeType::Switch] = setting.value;
      switch_port_guid_ = setting.port_guid;
    } else {
      next_guid_[setting.key == "rtguid" ? NodeType::Router : NodeType::Adapter] = setting.value;
    }
  }

  void add(NodeRecord record) {
    uint64_t& next_guid = next_guid_[record.type];
    const Guid guid = guid_in(record.id).value_or(Guid{next_guid});
    next_guid = raw(guid) + 1 + (record.type == NodeType::Switch ? 0 : record.port_count);
    const Entry entry{guid, std::exchange(switch_port_guid_, {}).value_or(guid), record.lid,
                      record.lmc};
    const auto [place, added] = entries_.try_emplace(record.id, entry);
    if (!added || topology_.node(guid)) {
      throw Error("node \"{}\" is described twice. Keep one dump in a file.", printable(record.id));
    }
    current_ = &place->second;
    Node node{.guid = guid,
              .system_guid = std::exchange(system_guid_, {}).value_or(guid),
              .type = record.type,
              .vendor_id = vendor_id_,
              .device_id = device_id_,
              .port_count = record.port_count,
              .description = std::move(record.description)};
    node.type = classify(node);
    topology_.set_node(std::move(node));
  }

  void add(LinkRecord record) {
    if (!current_) throw Error("a port comes before any node. The start of the dump is missing.");
    links_.push_back({std::move(record), current_, line});
  }

  bool empty() const { return entries_.empty(); }

  LabelledDump finish() {
    // What a port's own line says goes before what its far end's line says of it.
    for (const Link& link : links_) {
      line = link.line;
      add_end(*link.owner, link.record.near, far_entry(link), link.record.far, link.record.rate);
    }
    for (const Link& link : links_) {
      line = link.line;
      add_end(far_entry(link), link.record.far, *link.owner, link.record.near, link.record.rate);
    }
    if (!topology_.nodes().empty()) topology_.origin = find_origin();
    return {std::move(topology_), std::move(labels_)};
  }

 private:
  struct Entry {
    Guid guid;
    Guid switch_port_guid;
    Lid switch_lid;
    uint8_t switch_lmc;
  };
  struct Link {
    LinkRecord record;
    const Entry* owner;
    size_t line;
  };

  const Entry& far_entry(const Link& link) const {
    const auto found = entries_.find(link.record.far_id);
    if (found != entries_.end()) return found->second;
    throw Error("this port leads to \"{}\", which is not described. Part of the dump is missing.",
                printable(link.record.far_id));
  }

  void add_end(const Entry& owner, const LinkRecord::End& end, const Entry& far_owner,
               const LinkRecord::End& far, LinkRate rate) {
    Node& node = *topology_.node(owner.guid);
    if (end.number > node.port_count) {
      throw Error("{} has no port {}, only {}.", to_string(node.guid), end.number, node.port_count);
    }
    const PortKey far_end{far_owner.guid, far.number};
    Port* port = node.port(end.number);
    if (!port) {
      const Guid guid = node.is_switch() ? owner.switch_port_guid
                                         : end.guid.value_or(Guid{raw(node.guid) + end.number});
      port = &node.set_port({.number = end.number,
                             .state = PortState::Active,
                             .lid = owner.switch_lid,
                             .lmc = owner.switch_lmc,
                             .guid = guid,
                             .far_end = far_end});
    }
    if (port->far_end != far_end) {
      throw Error("port {} of {} has two cables. Check this line against the other end's.",
                  end.number, to_string(node.guid));
    }
    if (!end.label.empty()) labels_.push_back({{owner.guid, end.number}, end.label});
    if (!port->rate.known()) port->rate = rate;
    if (port->lid == Lid{} && !node.is_switch()) {
      port->lid = end.lid;
      port->lmc = end.lmc;
    }
  }

  // Where the dump was taken, or else the first adapter.
  PortKey find_origin() const {
    const auto nodes = topology_.nodes();
    const Node* node = topology_.node(origin_.node);
    if (!node) {
      const auto host = std::ranges::find_if(nodes, [](const Node& candidate) {
        return candidate.type == NodeType::Adapter && !candidate.ports.empty();
      });
      node = host != nodes.end() ? &*host : &nodes.front();
    }
    if (node->is_switch() || node->ports.empty()) return {node->guid, uint8_t(!node->is_switch())};
    const auto port = std::ranges::find(node->ports, origin_.port, &Port::guid);
    return {node->guid, port != node->ports.end() ? port->number : node->ports.front().number};
  }

  Topology topology_;
  std::vector<std::pair<PortKey, std::string>> labels_;
  std::unordered_map<std::string, Entry> entries_;  // by the name in the file
  const Entry* current_ = nullptr;
  std::vector<Link> links_;
  OriginRecord origin_;

  // What the settings say of the next node. GUIDs are dealt as ibsim deals them.
  uint32_t vendor_id_ = 0;
  uint16_t device_id_ = 0;
  std::optional<Guid> system_guid_;
  std::optional<Guid> switch_port_guid_;
  std::unordered_map<NodeType, uint64_t> next_guid_{
      {NodeType::Adapter, 0x100000}, {NodeType::Switch, 0x200000}, {NodeType::Router, 0x300000}};
};

}  // namespace

LabelledDump parse_labelled_dump(std::string_view text, std::string_view source) {
  Assembler assembler;
  const auto add = [&](DumpRecord record) {
    std::visit([&](auto& value) { assembler.add(std::move(value)); }, record);
  };
  try {
    for_each_record(text, assembler.line, add);
    if (assembler.empty()) for_each_port_record(text, assembler.line, add);
    return assembler.finish();
  } catch (const Error& error) {
    throw Error("{}:{}: {}", source, assembler.line, error.what());
  }
}

Topology parse_dump(std::string_view text, std::string_view source) {
  Topology topology = parse_labelled_dump(text, source).topology;
  if (topology.nodes().empty()) {
    throw Error("{} describes no nodes. Give the output of ibnetdiscover, without -l.", source);
  }
  return topology;
}

Topology read_dump(const std::string& path) {
  return parse_dump(read_text_file(path, kLargestDump), path);
}

}  // namespace perfmgr::discovery
