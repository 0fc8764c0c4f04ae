#include "discovery/local_port.h"

#include <infiniband/umad.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr::discovery {
namespace {

std::string describe(const LocalPort& port) {
  return fmt::format("{} port {}", port.device, port.number);
}

std::string describe(std::span<const LocalPortStatus> ports) {
  std::string text;
  for (const LocalPortStatus& status : ports) {
    text += (text.empty() ? "" : ", ") + describe(status.port);
  }
  return text;
}

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  umad_device_node* list = umad_get_ca_device_list();
  for (const umad_device_node* node = list; node; node = node->next) names.push_back(node->ca_name);
  umad_free_ca_device_list(list);
  std::ranges::sort(names);
  return names;
}

LocalPortStatus status_of(const std::string& device, const umad_port_t& port) {
  return {{device, port.portnum},
          std::string_view(port.link_layer) != "Ethernet",
          static_cast<PortState>(std::clamp(port.state, 1U, 4U) - 1),
          static_cast<Lid>(port.base_lid)};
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

void check_access(const LocalPort& port) {
  const int descriptor = umad_open_port(port.device.c_str(), port.number);
  const int cause = errno;  // the result is -EIO for any failure to open
  if (descriptor >= 0) {
    umad_close_port(descriptor);
    return;
  }
  if (descriptor != -EIO) {
    throw Error("{} has no umad device. Load its module: modprobe ib_umad", describe(port));
  }
  if (cause == EACCES || cause == EPERM) {
    throw Error(
        "no permission to open the umad device of {}. Run as root, or as a user who may read and "
        "write /dev/infiniband/umad*; the package's udev rule lets the perfmgr user.",
        describe(port));
  }
  throw Error(
      "cannot open the umad device of {}: {}. Check /dev/infiniband; a container needs it passed "
      "in.",
      describe(port), std::strerror(cause));
}

}  // namespace

LocalPort choose_among(std::span<const LocalPortStatus> ports, const LocalPort& wanted) {
  if (ports.empty()) {
    throw Error(
        "no InfiniBand device was found. Check that ibstat shows one and that its driver is "
        "loaded, or try without hardware: --simulate fattree:8:8");
  }
  std::vector<LocalPortStatus> fitting(ports.begin(), ports.end());
  std::erase_if(fitting, [&](const LocalPortStatus& status) {
    return (!wanted.device.empty() && status.port.device != wanted.device) ||
           (wanted.number != 0 && status.port.number != wanted.number);
  });
  if (fitting.empty()) {
    throw Error("there is no {}{}. Choose with --ca and --ca-port among: {}.",
                wanted.device.empty() ? "device" : "device " + printable(wanted.device),
                wanted.number != 0 ? fmt::format(" with a port {}", wanted.number) : "",
                describe(ports));
  }
  if (std::ranges::none_of(fitting, &LocalPortStatus::infiniband)) {
    throw Error(
        "{}: Ethernet, not InfiniBand. Choose another port with --ca and --ca-port, or run on a "
        "host that is on the fabric.",
        describe(fitting));
  }
  std::erase_if(fitting, [](const LocalPortStatus& status) { return !status.infiniband; });
  for (const LocalPortStatus& status : fitting) {
    if (status.state == PortState::Active && is_unicast(status.lid)) return status.port;
  }
  for (const LocalPortStatus& status : fitting) {
    if (status.state == PortState::Down) continue;
    throw Error(
        "{} has a link but {}: no subnet manager has configured it. Start one, such as opensm, and "
        "check with ibstat that the port is Active.",
        describe(status.port), is_unicast(status.lid) ? "its LID is not active" : "no LID yet");
  }
  throw Error("{}: the link is down. Check the cable and the switch port.", describe(fitting));
}

LocalPort choose_local_port(const LocalPort& wanted) {
  LocalPort port = choose_among(list_ports(), wanted);
  check_access(port);
  return port;
}

}  // namespace perfmgr::discovery
