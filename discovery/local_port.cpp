#include "discovery/local_port.h"

#include <endian.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr::discovery {
namespace {

std::string describe(std::span<const LocalPortStatus> ports) {
  std::string text;
  for (const LocalPortStatus& status : ports) {
    text += (text.empty() ? "" : ", ") + to_string(status.port);
  }
  return text;
}

// With umad_get_ca_device_list(), the programs would not load beside an older libibumad.
std::vector<std::string> device_names() {
  constexpr int kMostDevices = 2048;  // each virtual function is one
  char found[kMostDevices][UMAD_CA_NAME_LEN];
  const int count = umad_get_cas_names(found, kMostDevices);
  std::vector<std::string> names(found, found + std::max(count, 0));
  std::ranges::sort(names);
  return names;
}

LocalPortStatus status_of(const std::string& device, const umad_port_t& port) {
  constexpr uint32_t kSmDisabled = 0x400;
  const std::string_view layer = port.link_layer;
  // Omni-Path's driver calls its link layer InfiniBand.
  const bool infiniband = (layer == "InfiniBand" || layer == "IB") && !device.starts_with("hfi1");
  return {.port = {device, port.portnum},
          .infiniband = infiniband,
          .state = static_cast<PortState>(std::clamp(port.state, 1U, 4U) - 1),
          .lid = static_cast<Lid>(port.base_lid),
          .guid = Guid{be64toh(port.port_guid)},
          .sends_smps = !(be32toh(port.capmask) & kSmDisabled)};
}

std::vector<LocalPortStatus> list_ports() {
  std::vector<LocalPortStatus> ports;
  for (const std::string& name : device_names()) {
    umad_ca_t device;
    if (umad_get_ca(name.c_str(), &device) < 0) continue;
    for (const umad_port_t* port : device.ports) {
      if (port) ports.push_back(status_of(name, *port));
    }
    umad_release_ca(&device);
  }
  return ports;
}

// The InfiniBand ports that fit and have a link. `flag` is the option that chooses the device.
std::vector<LocalPortStatus> linked_ports(std::span<const LocalPortStatus> ports,
                                          const LocalPort& wanted, std::string_view flag) {
  std::vector<LocalPortStatus> fitting(ports.begin(), ports.end());
  std::erase_if(fitting, [&](const LocalPortStatus& status) {
    return (!wanted.device.empty() && status.port.device != wanted.device) ||
           (wanted.number != 0 && status.port.number != wanted.number);
  });
  if (fitting.empty()) {
    throw Error("there is no {0}{1}. Choose with {2} and {2}-port among: {3}.",
                wanted.device.empty() ? "device" : "device " + printable(wanted.device),
                wanted.number != 0 ? fmt::format(" with a port {}", wanted.number) : "", flag,
                describe(ports));
  }
  if (std::ranges::none_of(fitting, &LocalPortStatus::infiniband)) {
    throw Error(
        "{0}: Ethernet or another network, not InfiniBand. Choose another port with {1} and "
        "{1}-port, or run on a host that is on the fabric.",
        describe(fitting), flag);
  }
  std::erase_if(fitting, [](const LocalPortStatus& status) { return !status.infiniband; });
  const std::string all = describe(fitting);
  std::erase_if(fitting,
                [](const LocalPortStatus& status) { return status.state == PortState::Down; });
  if (fitting.empty())
    throw Error("{}: the link is down. Check the cable and the switch port.", all);
  return fitting;
}

// The two devices of a multi-plane adapter share a port GUID.
std::optional<LocalPort> way_for_smps(std::span<const LocalPortStatus> ports,
                                      const LocalPortStatus& polling) {
  if (polling.sends_smps) return polling.port;
  const auto found = std::ranges::find_if(ports, [&](const LocalPortStatus& other) {
    return other.sends_smps && other.guid == polling.guid && other.state != PortState::Down;
  });
  return found == ports.end() ? std::nullopt : std::optional(found->port);
}

LocalPortStatus choose_polling(std::span<const LocalPortStatus> ports, const LocalPort& wanted) {
  std::vector<LocalPortStatus> usable = linked_ports(ports, wanted, "--ca");
  const LocalPortStatus first = usable.front();
  std::erase_if(usable, [](const LocalPortStatus& status) {
    return status.state != PortState::Active || !is_unicast(status.lid);
  });
  if (usable.empty()) {
    throw Error(
        "{} has a link but {}: no subnet manager has configured it. Start one, such as opensm, and "
        "check with ibstat that the port is Active.",
        to_string(first.port), is_unicast(first.lid) ? "its LID is not active" : "no LID yet");
  }
  const auto best = std::ranges::find_if(usable, [&](const LocalPortStatus& status) {
    return way_for_smps(ports, status).has_value();
  });
  return best == usable.end() ? usable.front() : *best;
}

}  // namespace

std::string to_string(const LocalPort& port) {
  return fmt::format("{} port {}", port.device, port.number);
}

LocalPorts choose_among(std::span<const LocalPortStatus> ports, const LocalPorts& wanted) {
  if (ports.empty()) {
    throw Error(
        "no InfiniBand device was found. Check that ibstat shows one and that its driver is "
        "loaded, or try without hardware: --simulate fattree:8:8");
  }
  const LocalPortStatus polling = choose_polling(ports, wanted.polling);
  if (wanted.discovering == LocalPort()) {
    // If there is none, opening the port will tell whether it really cannot.
    return {polling.port, way_for_smps(ports, polling).value_or(polling.port)};
  }
  LocalPort discovering = wanted.discovering;
  if (discovering.device.empty()) discovering.device = polling.port.device;
  return {polling.port, linked_ports(ports, discovering, "--discovery-ca").front().port};
}

LocalPorts choose_local_ports(const LocalPorts& wanted) {
  return choose_among(list_ports(), wanted);
}

}  // namespace perfmgr::discovery
