#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "base/units.h"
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

bool faces_host(const Cable& cable, CableEnd end) {
  return end.node->is_switch() && !cable.between_switches();
}

CounterSet many_at(const Cable& cable, CableEnd end, const Ledger& ledger) {
  const Tally* tally = ledger.find(end.key());
  CounterSet many;
  for (const Counter counter : tally ? tally->present& kPhysicalErrors : CounterSet()) {
    if (is_many(counter, tally->values[counter], faces_host(cable, end))) many.add(counter);
  }
  return many;
}

// Whether the counts that stand out at this end have hardly grown, and would have shown it.
bool is_quiet(const Cable& cable, CableEnd end, const Ledger& ledger, const Summary& growth) {
  for (const Counter counter : many_at(cable, end, ledger)) {
    if (growth.covered.count() == 0 || ledger.find(end.key())->stuck().has(counter) ||
        is_many(counter, growth.sums[counter], faces_host(cable, end))) {
      return false;
    }
  }
  return true;
}

// `growth` is of the near end and the far one.
Defect errors_on(const Cable& cable, const Layout& layout, const Ledger& ledger,
                 std::span<const Summary> growth) {
  std::vector<std::string> ends;
  uint64_t grown = 0;
  bool all_watched = true;
  Milliseconds watched{};
  for (const size_t side : {0, 1}) {
    const CableEnd end = side == 0 ? cable.near : *cable.far;
    std::vector<std::string> counts;
    for (const Counter counter : many_at(cable, end, ledger)) {
      const Tally& tally = *ledger.find(end.key());
      const bool stuck = tally.stuck().has(counter);
      counts.push_back(fmt::format("{} {}{}", info(counter).name, tally.values[counter],
                                   stuck ? " (stuck)" : ""));
      grown += growth[side].sums[counter];
      all_watched &= !stuck && growth[side].covered.count() > 0;
      watched = std::max(watched, growth[side].covered);
    }
    if (counts.empty()) continue;
    ends.push_back(fmt::format("{} shows {}", layout.name(end.key()), fmt::join(counts, ", ")));
  }
  const std::string age =
      grown > 0 ? fmt::format("they grew by {} in the {} recorded", grown, format_duration(watched))
      : all_watched ? fmt::format("none came in the {} recorded", format_duration(watched))
                    : "since when is unknown";
  return {.kind = DefectKind::Errors,
          .port = cable.near.key(),
          .far = cable.far->key(),
          .problem = fmt::format("{}; {}", fmt::join(ends, ", and "), age),
          .advice = fmt::format("{}clean or replace the cable between {} and {}",
                                grown > 0 ? "" : "if they grow under load, ",
                                layout.place(cable.near.key()), layout.place(cable.far->key())),
          .host = std::string(layout.host_name(*cable.far->node)),
          .growing = grown > 0};
}

void check_links_in_init(const Layout& layout, Inspection& inspection) {
  const auto in_init = [](const Cable& cable) {
    return std::min(cable.near.port->state, cable.far->port->state) != PortState::Active;
  };
  const auto first = std::ranges::find_if(layout.cables, in_init);
  if (first == layout.cables.end()) return;
  const PortKey near = first->near.key(), far = first->far->key();
  const size_t count = std::ranges::count_if(layout.cables, in_init);
  inspection.defects.push_back(
      {DefectKind::Manager, near, far,
       fmt::format("no data can pass on {} left in Init{} {} <-> {}", count_of(count, "link"),
                   count == 1 ? ":" : ", such as", layout.name(near), layout.name(far)),
       "start a subnet manager, or if one runs, look in its log"});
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
  check_links_in_init(layout, inspection);
  const auto ports_in = [&](ManagerState state) {
    std::vector<PortKey> ports;
    for (const SubnetManager& manager : *managers) {
      if (manager.state == state) ports.push_back(manager.port);
    }
    return ports;
  };
  if (!managers || !ports_in(ManagerState::Unknown).empty()) {
    inspection.unchecked.emplace_back("Not checked: the subnet managers, which are not known.");
    return;
  }
  Defect defect{.kind = DefectKind::Manager};
  if (const auto masters = ports_in(ManagerState::Master); masters.empty()) {
    defect.problem = "no master subnet manager answers";
    const auto silent = ports_in(ManagerState::Silent);
    if (!silent.empty() && silent[0] != PortKey{}) {
      defect.problem += "; the last was on " + layout.name(silent[0]);
    }
    defect.advice = "start one";
  } else if (masters.size() > 1) {
    defect.problem = fmt::format("{} subnet managers are master, such as those on {} and {}",
                                 masters.size(), layout.name(masters[0]), layout.name(masters[1]));
    defect.advice = "stop all but one, and check that they have the same SM_Key";
  } else if (ports_in(ManagerState::Standby).empty()) {
    defect.port = masters[0];
    defect.problem =
        fmt::format("the subnet manager on {} has no standby", layout.name(*defect.port));
    defect.advice = "start a second one on another host or switch";
  } else {
    return;
  }
  inspection.defects.push_back(std::move(defect));
}

void check_errors(const Layout& layout, const Ledger& ledger,
                  const std::unordered_map<PortKey, Time>& fitted, const ReadGrowth& read_growth,
                  Inspection& inspection) {
  size_t unread = 0;
  std::vector<const Cable*> faulty;
  std::vector<PortKey> ends;
  for (const Cable& cable : layout.cables) {
    const auto was_read = [&](CableEnd end) {
      const Tally* tally = ledger.find(end.key());
      return tally && !(tally->present & kPhysicalErrors).empty();
    };
    unread += !was_read(cable.near) || !was_read(*cable.far);
    if (many_at(cable, cable.near, ledger).empty() && many_at(cable, *cable.far, ledger).empty()) {
      continue;
    }
    const std::vector own{cable.near.key(), cable.far->key()};
    std::optional<Time> since;
    for (const PortKey end : own) {
      if (fitted.contains(end)) since = std::max(since, std::optional(fitted.at(end)));
    }
    if (!since) {
      faulty.push_back(&cable);
      ends.insert(ends.end(), own.begin(), own.end());
    } else if (const auto growth = read_growth(own, *since);
               !is_quiet(cable, cable.near, ledger, growth[0]) ||
               !is_quiet(cable, *cable.far, ledger, growth[1])) {
      inspection.defects.push_back(errors_on(cable, layout, ledger, growth));
    }
  }
  const std::vector<Summary> growth =
      ends.empty() ? std::vector<Summary>() : read_growth(ends, Period::everything().since);
  for (size_t i = 0; i < faulty.size(); ++i) {
    inspection.defects.push_back(
        errors_on(*faulty[i], layout, ledger, std::span(growth).subspan(2 * i, 2)));
  }
  if (unread > 0) {
    inspection.unchecked.push_back(fmt::format(
        "Not checked: errors on {}, which were not read at both ends.", count_of(unread, "cable")));
  }
}

}  // namespace perfmgr::cabling
