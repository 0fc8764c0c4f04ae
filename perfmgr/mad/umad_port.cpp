#include "perfmgr/mad/umad_port.h"

#include <fcntl.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/log.h"

namespace perfmgr::mad {

namespace {

using Outcome = MadTransport::Outcome;

constexpr unsigned kActive = 4;

bool is_active(const discovery::LocalPort& port) {
  const std::string path =
      fmt::format("/sys/class/infiniband/{}/ports/{}/state", port.device, port.number);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char state = 0;
  return read(file.get(), &state, 1) == 1 && state == '0' + kActive;
}

// libibumad gives -EIO for any failure to open the device file, and leaves the cause in errno.
std::string why_not_opened(const discovery::LocalPort& port, int result, int cause) {
  if (result != -EIO) {
    return fmt::format("{} has no umad device. Load its module: modprobe ib_umad", to_string(port));
  }
  if (cause == EACCES || cause == EPERM) {
    return fmt::format(
        "no permission to open the umad device of {}. Run as root, or as a user who may read and "
        "write /dev/infiniband/umad*; the package's udev rule lets the perfmgr user.",
        to_string(port));
  }
  return fmt::format(
      "cannot open the umad device of {}: {}. Check /dev/infiniband; a container needs it passed "
      "in.",
      to_string(port), std::strerror(cause));
}

std::string why_not_registered(const discovery::LocalPort& port, MadClass mad_class) {
  if (mad_class == MadClass::Performance) {
    return fmt::format(
        "{} cannot send counter queries. If it is the SMI device of a multi-plane adapter, give "
        "the adapter's other device as --ca.",
        to_string(port));
  }
  return fmt::format(
      "{} cannot send subnet management queries. Run on a physical function rather than a virtual "
      "one, or on a multi-plane adapter give its SMI device as --discovery-ca. If it has none, "
      "create one: rdma dev add smi1 type SMI parent {}",
      to_string(port), port.device);
}

}  // namespace

UmadPort::UmadPort(discovery::LocalPort where, std::vector<MadClass> classes)
    : where_(std::move(where)), classes_(std::move(classes)) {
  umad_init();
  if (const std::string problem = ensure_open(); !problem.empty()) throw Error("{}", problem);
}

std::string UmadPort::ensure_open() {
  if (descriptor_ >= 0) return {};
  descriptor_ = umad_open_port(where_.device.c_str(), where_.number);
  if (descriptor_ < 0) return why_not_opened(where_, descriptor_, errno);
  for (const MadClass mad_class : classes_) {
    if (register_class(mad_class) < 0) {
      close();
      return why_not_registered(where_, mad_class);
    }
  }
  return {};
}

int UmadPort::register_class(MadClass mad_class) {
  const auto version = class_version(mad_class);
  return agents_[mad_class] =
             version ? umad_register(descriptor_, int(mad_class), *version, 0, nullptr) : -1;
}

bool UmadPort::ensure_class(MadClass mad_class) {
  if (const auto found = agents_.find(mad_class); found != agents_.end()) return found->second >= 0;
  if (register_class(mad_class) >= 0) return true;
  log::warning("{} cannot send queries of class {:#04x}, so what they would read stays unknown",
               name(), int(mad_class));
  return false;
}

void UmadPort::close() {
  if (descriptor_ >= 0) umad_close_port(descriptor_);
  descriptor_ = -1;
  agents_.clear();
  refused_sends_ = 0;
}

std::string UmadPort::ensure_active() {
  // Reading the P_Key table can cost the firmware a command for each entry, so it is done seldom.
  const Instant now = std::chrono::steady_clock::now();
  if (descriptor_ >= 0 && now < next_full_check_ && is_active(where_)) return {};
  next_full_check_ = Instant::min();
  umad_port_t port{};
  if (umad_get_port(where_.device.c_str(), where_.number, &port) < 0) {
    close();
    return fmt::format("{} has gone; waiting for it to return", name());
  }
  const bool active = port.state == kActive;
  p_keys_.assign(port.pkeys, port.pkeys + port.pkeys_size);
  umad_release_port(&port);
  if (!active) {
    return fmt::format("{} is not active; check its cable and the subnet manager", name());
  }
  next_full_check_ = now + std::chrono::minutes(1);
  return ensure_open();
}

bool UmadPort::send(const Mad& request, const Address& to, int p_key_index, Milliseconds timeout) {
  assert(is_get(request));
  if (descriptor_ < 0) return false;
  std::memcpy(umad_get_mad(outgoing_.data()), request.data(), request.size());
  umad_set_addr(outgoing_.data(), raw(to.lid), int(to.qp), to.sl, int(to.q_key));
  umad_set_pkey(outgoing_.data(), p_key_index);
  const int agent = agents_.at(question_of(request).mad_class);
  // The kernel drops the reply to a send without a timeout.
  const int wait = std::max(1, int(timeout.count()));
  if (umad_send(descriptor_, agent, outgoing_.data(), int(request.size()), wait, 0) >= 0) {
    refused_sends_ = 0;
    return true;
  }
  // A request that the kernel would not take is one lost MAD, unless the device itself has gone.
  // Older kernels say EINVAL for that too.
  constexpr unsigned kMostRefusals = 16;
  const bool passing = errno == EINVAL || errno == ENOMEM || errno == EAGAIN || errno == EINTR;
  if (passing && ++refused_sends_ < kMostRefusals) return true;
  close();
  return false;
}

Outcome UmadPort::receive(Incoming& into, Milliseconds wait) {
  if (descriptor_ < 0) return Outcome::Broken;
  int length = int(into.mad.size());
  errno = 0;
  // Not 0, which skips the poll: ibsim's descriptor would then block.
  if (umad_recv(descriptor_, incoming_.data(), &length, std::max(1, int(wait.count()))) < 0) {
    if (errno == ETIMEDOUT || errno == EINTR) return Outcome::Nothing;
    close();  // a removed device stays "ready" for ever
    return Outcome::Broken;
  }
  into.length = std::clamp<size_t>(length, 0, into.mad.size());
  into.timed_out = umad_status(incoming_.data()) != 0;
  std::memcpy(into.mad.data(), umad_get_mad(incoming_.data()), into.length);
  std::fill(into.mad.begin() + into.length, into.mad.end(), 0);
  return Outcome::Received;
}

}  // namespace perfmgr::mad
