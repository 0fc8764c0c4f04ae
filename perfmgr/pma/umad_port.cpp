#include "perfmgr/pma/umad_port.h"

#include <fcntl.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"

namespace perfmgr::pma {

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

}  // namespace

UmadPort::UmadPort(discovery::LocalPort where, std::vector<MadClass> classes)
    : where_(std::move(where)), classes_(std::move(classes)) {
  umad_init();
  if (const std::string problem = open(); !problem.empty()) throw Error("{}", problem);
}

std::string UmadPort::name() const {
  return fmt::format("{} port {}", where_.device, where_.number);
}

std::string UmadPort::open() {
  descriptor_ = umad_open_port(where_.device.c_str(), where_.number);
  if (descriptor_ < 0) {
    return fmt::format("cannot open {}: {}", name(), std::strerror(-descriptor_));
  }
  for (const MadClass mad_class : classes_) {
    const int agent = umad_register(descriptor_, static_cast<int>(mad_class), 1, 0, nullptr);
    if (agent < 0) {
      close();
      return fmt::format(
          "{} does not carry management class {:#04x}. On a multi-plane adapter, give its SMI "
          "device as --discovery-ca.",
          name(), static_cast<int>(mad_class));
    }
    agents_.push_back(agent);
  }
  return {};
}

void UmadPort::close() {
  if (descriptor_ >= 0) umad_close_port(descriptor_);
  descriptor_ = -1;
  agents_.clear();
  refused_sends_ = 0;
}

std::string UmadPort::check(bool must_be_active) {
  // Reading the P_Key table can cost the firmware a command for each entry, so it is done seldom.
  const Instant now = std::chrono::steady_clock::now();
  if (descriptor_ >= 0 && now < next_full_check_ && (!must_be_active || is_active(where_)))
    return {};
  next_full_check_ = Instant::min();
  umad_port_t port{};
  if (umad_get_port(where_.device.c_str(), where_.number, &port) < 0) {
    close();
    return fmt::format("{} has gone; waiting for it to return", name());
  }
  const bool active = port.state == kActive;
  p_keys_.assign(port.pkeys, port.pkeys + port.pkeys_size);
  umad_release_port(&port);
  if (must_be_active && !active) {
    return fmt::format("{} is not active; check its cable and the subnet manager", name());
  }
  next_full_check_ = now + std::chrono::minutes(1);
  return descriptor_ < 0 ? open() : "";
}

bool UmadPort::send(const Mad& request, const Address& to, int p_key_index, Milliseconds timeout) {
  assert(is_get(request));
  if (descriptor_ < 0) return false;
  const auto registered = std::ranges::find(classes_, question_of(request).mad_class);
  assert(registered != classes_.end());
  std::memcpy(umad_get_mad(outgoing_.data()), request.data(), request.size());
  umad_set_addr(outgoing_.data(), raw(to.lid), int(to.qp), to.sl, int(to.q_key));
  umad_set_pkey(outgoing_.data(), p_key_index);
  const int agent = agents_[registered - classes_.begin()];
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
  std::memcpy(into.mad.data(), umad_get_mad(incoming_.data()), into.mad.size());
  return Outcome::Received;
}

}  // namespace perfmgr::pma
