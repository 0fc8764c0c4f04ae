#include "tests/umad/kernel.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace perfmgr::test {
namespace {

Kernel* running = nullptr;

constexpr size_t kHeaderBytes = 24;

void deliver(Kernel::Adapter& adapter, const Kernel::Packet& packet, size_t length) {
  adapter.unread.emplace_back(packet, length);
  eventfd_write(adapter.descriptor, 1);
}

int fail_with(int error) {
  errno = error;
  return -1;
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string redirected(const char* path) { return running ? running->redirect(path) : path; }

Kernel::Adapter* adapter_at(int descriptor) {
  return running ? running->by_descriptor(descriptor) : nullptr;
}

}  // namespace

Kernel::Kernel() {
  put("infiniband_mad/abi_version", "5");
  running = this;
}

Kernel::~Kernel() { running = nullptr; }

void Kernel::put(const std::string& path, std::string_view text) const {
  std::filesystem::create_directories(std::filesystem::path(root_.path(path)).parent_path());
  root_.write(path, fmt::format("{}\n", text));
}

Kernel::Adapter& Kernel::add(Adapter adapter) {
  const std::string folder = fmt::format("infiniband_mad/umad{}/", adapters_.size());
  put(folder + "ibdev", adapter.name);
  put(folder + "port", "1");
  publish(adapter);
  return adapters_.emplace_back(std::move(adapter));
}

void Kernel::publish(const Adapter& adapter) {
  const std::string device = "infiniband/" + adapter.name + "/", port = device + "ports/1/";
  const std::string guid = fmt::format("0002:c903:0000:{:04x}", adapter.guid);
  put(device + "node_type", "1: CA");
  for (const char* file : {"node_guid", "sys_image_guid"}) put(device + file, guid);
  for (const char* file : {"lid_mask_count", "sm_sl"}) put(port + file, "0");
  for (const char* file : {"lid", "sm_lid"}) put(port + file, "0x7");
  put(port + "state", fmt::format("{}: {}", adapter.state, adapter.state == 4 ? "ACTIVE" : "DOWN"));
  put(port + "phys_state", "5: LinkUp");
  put(port + "rate", "200 Gb/sec (4X HDR)");
  put(port + "cap_mask", adapter.has_qp0 ? "0xa651e848" : "0xa651ec48");
  put(port + "link_layer", adapter.link_layer);
  put(port + "gids/0", "fe80:0000:0000:0000:" + guid);
  for (size_t i = 0; i < adapter.p_keys.size(); ++i) {
    put(fmt::format("{}pkeys/{}", port, i), fmt::format("{:#06x}", adapter.p_keys[i]));
  }
}

void Kernel::unload_ib_umad() { std::filesystem::remove_all(root_.path("infiniband_mad")); }

void Kernel::remove(Adapter& adapter) {
  std::filesystem::remove_all(root_.path("infiniband/" + adapter.name));
  adapter.read_error = adapter.write_error = EIO;
  eventfd_write(adapter.descriptor, 1);
}

void Kernel::answer(Adapter& adapter) {
  Packet packet = adapter.sent.back();
  packet.mad[3] = 0x81;
  deliver(adapter, packet, packet.mad.size());
}

void Kernel::time_out(Adapter& adapter) {
  Packet packet = adapter.sent.back();
  packet.header.status = ETIMEDOUT;
  deliver(adapter, packet, kHeaderBytes);
}

std::string Kernel::redirect(std::string_view path) const {
  const std::string_view classes = "/sys/class/";
  if (!path.starts_with("/sys/class/infiniband")) return std::string(path);
  return root_.path(path.substr(classes.size()));
}

Kernel::Adapter* Kernel::by_path(std::string_view path) {
  size_t number = 0;
  for (Adapter& adapter : adapters_) {
    if (path == fmt::format("/dev/infiniband/umad{}", number++)) return &adapter;
  }
  return nullptr;
}

Kernel::Adapter* Kernel::by_descriptor(int descriptor) {
  const auto found = std::ranges::find(adapters_, descriptor, &Adapter::descriptor);
  return found == adapters_.end() ? nullptr : &*found;
}

// These take the place of the C library's functions, whose declarations they must not repeat.
#define SYSTEM_CALL(name) __asm__(#name) __attribute__((visibility("default")))
using Filter = int (*)(const dirent*);
using Order = int (*)(const dirent**, const dirent**);
int open_file(const char* path, int flags, mode_t mode) SYSTEM_CALL(open);
int close_file(int descriptor) SYSTEM_CALL(close);
int control(int descriptor, unsigned long request, void* argument) SYSTEM_CALL(ioctl);
ssize_t write_file(int descriptor, const void* bytes, size_t size) SYSTEM_CALL(write);
ssize_t read_file(int descriptor, void* bytes, size_t size) SYSTEM_CALL(read);
DIR* open_folder(const char* path) SYSTEM_CALL(opendir);
int scan_folder(const char* path, dirent*** names, Filter filter, Order order) SYSTEM_CALL(scandir);

int open_file(const char* path, int flags, mode_t mode) {
  Kernel::Adapter* adapter = running ? running->by_path(path) : nullptr;
  if (!adapter) return real<decltype(open_file)>("open")(redirected(path).c_str(), flags, mode);
  if (adapter->open_error) return fail_with(adapter->open_error);
  ++adapter->opened;
  adapter->agents.clear();
  adapter->read_error = adapter->write_error = 0;
  return adapter->descriptor = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK);
}

int close_file(int descriptor) {
  if (Kernel::Adapter* adapter = adapter_at(descriptor)) adapter->descriptor = -1;
  return real<decltype(close_file)>("close")(descriptor);
}

int control(int descriptor, unsigned long request, void* argument) {
  Kernel::Adapter* adapter = adapter_at(descriptor);
  if (!adapter) return real<decltype(control)>("ioctl")(descriptor, request, argument);
  if (request != IB_USER_MAD_REGISTER_AGENT) return 0;
  auto& agent = *static_cast<ib_user_mad_reg_req*>(argument);
  if (!(agent.qpn == 0 ? adapter->has_qp0 : adapter->has_qp1)) return fail_with(EPROTONOSUPPORT);
  if (agent.mgmt_class == adapter->refused_class) return fail_with(EINVAL);
  agent.id = adapter->agents.size();
  adapter->agents.push_back(agent.mgmt_class);
  return 0;
}

ssize_t write_file(int descriptor, const void* bytes, size_t size) {
  Kernel::Adapter* adapter = adapter_at(descriptor);
  if (!adapter) return real<decltype(write_file)>("write")(descriptor, bytes, size);
  if (adapter->write_error) return fail_with(adapter->write_error);
  if (size != sizeof(Kernel::Packet)) return fail_with(EINVAL);
  adapter->sent.push_back(*static_cast<const Kernel::Packet*>(bytes));
  return ssize_t(size);
}

ssize_t read_file(int descriptor, void* bytes, size_t size) {
  Kernel::Adapter* adapter = adapter_at(descriptor);
  const auto read = real<decltype(read_file)>("read");
  if (!adapter) return read(descriptor, bytes, size);
  if (adapter->read_error) return fail_with(adapter->read_error);
  if (eventfd_t one = 0; read(descriptor, &one, sizeof one) < 0) return -1;
  const auto [packet, length] = adapter->unread.front();
  adapter->unread.pop_front();
  const size_t filled = sizeof packet.header + length;
  if (size < filled) return fail_with(EINVAL);
  std::memcpy(bytes, &packet, filled);
  return ssize_t(filled);
}

DIR* open_folder(const char* path) {
  return real<decltype(open_folder)>("opendir")(redirected(path).c_str());
}

int scan_folder(const char* path, dirent*** names, Filter filter, Order order) {
  return real<decltype(scan_folder)>("scandir")(redirected(path).c_str(), names, filter, order);
}

}  // namespace perfmgr::test
