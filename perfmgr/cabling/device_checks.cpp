#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "fabric/load.h"
#include "naming/description.h"
#include "naming/host_list.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::cabling {
namespace {

using reports::count_of;

// Tells of the first holder of each value that another holds too.
template <typename Value>
class Holders {
 public:
  std::optional<PortKey> rival(const Value& value, PortKey holder) {
    const PortKey first = first_.try_emplace(value, holder).first->second;
    return first == holder ? std::nullopt : std::optional(first);
  }

 private:
  std::unordered_map<Value, PortKey> first_;
};

struct NaturalLess {
  bool operator()(std::string_view a, std::string_view b) const {
    return naming::natural_less(a, b);
  }
};

// Counts that installation alone does not explain. A host's link drops at every reboot, and only
// its own counter starts again then.
bool is_many(Counter counter, uint64_t count, bool faces_host) {
  switch (counter) {
    case Counter::LinkDowned:
      return count >= 20 && !faces_host;
    case Counter::SymbolErrors:
    case Counter::RcvErrors:
      return count >= 10;
    case Counter::LinkErrorRecoveries:
      return count >= 3;
    default:
      return count >= 1;
  }
}

}  // namespace

void check_duplicates(const Layout& layout, Inspection& inspection) {
  const auto add = [&](PortKey port, PortKey other, const std::string& what, const char* advice) {
    inspection.defects.push_back(
        {DefectKind::Duplicate, port, other,
         fmt::format("{} and {} both {}", layout.name(other), layout.name(port), what), advice});
  };
  Holders<std::string> names;
  Holders<Guid> guids;
  Holders<Lid> lids;
  Holders<PortKey> far_ends;
  for (const Node& node : layout.topology.nodes()) {
    if (!node.present) continue;
    const std::string name = naming::described_chip_name(node);
    if (const auto other =
            name.empty() ? std::nullopt : names.rival(lower_case(name), {node.guid, 0})) {
      if (node.system_guid == Guid{} ||
          node.system_guid != layout.topology.node(other->node)->system_guid) {
        add({node.guid, 0}, *other, fmt::format("call themselves '{}'", name),
            "give each a node description of its own");
      }
    }
    for (const Port& port : node.ports) {
      if (!port.up()) continue;
      const PortKey key{node.guid, port.number};
      if (const auto other = port.far_end ? far_ends.rival(*port.far_end, key) : std::nullopt) {
        add(key, *other, "lead to a node with the GUID " + to_string(port.far_end->node),
            "burn a GUID of its own into one of the two");
      }
      // A switch's ports share its addresses, and so do the planes of an adapter.
      const PortKey owner{node.guid, node.is_switch() ? uint8_t{0} : port.number};
      if (node.is_switch() && &port != &*std::ranges::find_if(node.ports, &Port::up)) continue;
      if (const auto other = port.guid != Guid{} ? guids.rival(port.guid, owner) : std::nullopt;
          other && other->node != node.guid) {
        add(owner, *other, "have the port GUID " + to_string(port.guid),
            "burn a GUID of its own into one of the two");
      }
      const bool has_lid = is_unicast(port.lid) && port.state == PortState::Active;
      for (int lid = raw(port.lid); has_lid && lid < raw(port.lid) + (1 << port.lmc); ++lid) {
        const auto other = lids.rival(Lid(lid), owner);
        if (!other || other->node == node.guid) continue;
        add(owner, *other, fmt::format("have LID {}", lid),
            "check that there is one master subnet manager, and have it assign the LIDs again");
        break;
      }
    }
  }
}

void check_firmware(const Layout& layout, const std::unordered_map<Guid, Firmware>& firmware,
                    Inspection& inspection) {
  std::map<std::tuple<NodeType, uint16_t, std::string_view>, std::vector<const Node*>> twins;
  size_t unknown = 0;
  for (const Node& node : layout.topology.nodes()) {
    if (!node.present || node.type == NodeType::AggregationNode) continue;
    const auto found = firmware.find(node.guid);
    if (found == firmware.end() || found->second.version.empty()) {
      ++unknown;
    } else {
      twins[{node.type, node.device_id, found->second.psid}].push_back(&node);
    }
  }
  if (unknown > 0) {
    inspection.unchecked.push_back(fmt::format(
        "Not checked: the firmware of {}, which is not known.", count_of(unknown, "device")));
  }
  for (const auto& [kind, nodes] : twins) {
    std::map<std::string_view, size_t, NaturalLess> versions;
    for (const Node* node : nodes) ++versions[firmware.at(node->guid).version];
    const auto [usual, count] = commonest(versions);
    for (const Node* node : nodes) {
      const std::string& version = firmware.at(node->guid).version;
      if (version == usual) continue;
      inspection.defects.push_back(
          {DefectKind::Firmware,
           PortKey{node->guid, 0},
           {},
           fmt::format("{} has firmware {}, against {} on {} like it", layout.name({node->guid, 0}),
                       printable(version), printable(usual), count_of(count, "device")),
           "bring them to one version",
           std::string(layout.host_name(*node))});
    }
  }
}

void check_managers(const Layout& layout, const SubnetManagers* managers, Inspection& inspection) {
  const auto count = [&](ManagerState state) {
    return std::ranges::count(*managers, state, &SubnetManager::state);
  };
  if (!managers || count(ManagerState::Unknown) > 0) {
    inspection.unchecked.emplace_back("Not checked: the subnet managers, which are not known.");
    return;
  }
  Defect defect{.kind = DefectKind::Manager};
  if (const auto masters = count(ManagerState::Master); masters != 1) {
    defect.problem = masters == 0 ? "no master subnet manager answers"
                                  : fmt::format("{} subnet managers are master", masters);
    defect.advice = "check them with sminfo";
  } else if (count(ManagerState::Standby) == 0) {
    defect.port = std::ranges::find(*managers, ManagerState::Master, &SubnetManager::state)->port;
    defect.problem =
        fmt::format("the subnet manager on {} has no standby", layout.name(*defect.port));
    defect.advice = "start a second one on another host or switch";
  } else {
    return;
  }
  inspection.defects.push_back(std::move(defect));
}

void check_old_errors(const Layout& layout, const Ledger& ledger, Inspection& inspection) {
  size_t unread = 0;
  for (const Cable& cable : layout.cables) {
    std::vector<std::string> ends;
    bool both_read = true;
    for (const CableEnd end : {cable.near, *cable.far}) {
      const Tally* tally = ledger.find(end.key());
      const CounterSet read = tally ? tally->present & kPhysicalErrors : CounterSet();
      both_read &= !read.empty();
      std::vector<std::string> counts;
      for (const Counter counter : read) {
        const bool faces_host = end.node->is_switch() && !cable.between_switches();
        if (!is_many(counter, tally->values[counter], faces_host)) continue;
        counts.push_back(fmt::format("{} {}{}", info(counter).name, tally->values[counter],
                                     tally->stuck().has(counter) ? " (stuck)" : ""));
      }
      if (counts.empty()) continue;
      ends.push_back(fmt::format("{} shows {}", layout.name(end.key()), fmt::join(counts, ", ")));
    }
    unread += !both_read;
    if (ends.empty()) continue;
    inspection.defects.push_back(
        {DefectKind::Errors, cable.near.key(), cable.far->key(),
         fmt::format("{}; since when is unknown", fmt::join(ends, ", and ")),
         fmt::format("if they grow under load, clean or replace the cable at {}",
                     layout.place(cable.near.key())),
         std::string(layout.host_name(*cable.far->node))});
  }
  if (unread > 0) {
    inspection.unchecked.push_back(fmt::format(
        "Not checked: errors on {}, which were not read at both ends.", count_of(unread, "cable")));
  }
}

}  // namespace perfmgr::cabling
