// The calls of ibsim and of its client library that the overlay steps into.
#include <infiniband/mad.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tests/rig/overlay/clients.h"
#include "tests/rig/overlay/fabric.h"
#include "tests/rig/overlay/registers.h"

#define RIG_HOOK extern "C" __attribute__((visibility("default")))

namespace {

using rig::Packet;

const bool in_simulator = strcmp(program_invocation_short_name, "ibsim") == 0;

// ibsim reads one request, then writes its reply, on one thread.
Packet last_request;
bool unanswered = false;

void restore_tail(uint8_t* mad) {
  if (mad[1] != IB_PERFORMANCE_CLASS) return;
  memcpy(mad + rig::kTailAt, mad + rig::kReservedAt, rig::kTailSize);
  memset(mad + rig::kReservedAt, 0, rig::kTailSize);
}

}  // namespace

RIG_HOOK int connect(int fd, const sockaddr* address, socklen_t length) {
  if (in_simulator && address->sa_family == AF_UNIX)
    return rig::clients::admit(fd, address, length);
  return RIG_ORIGINAL(connect)(fd, address, length);
}

// ibsim reads its control messages here. It never frees the slot of a client that died without
// saying goodbye, so this says it for them; the real message stays queued for the next call.
RIG_HOOK ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* from,
                          socklen_t* length) {
  struct Control {
    uint32_t magic, slot, type, length;
    char data[64];
  };
  constexpr uint32_t kMagic = 0xdeadbeef, kDisconnect = 2;
  const auto receive = [&] {
    return RIG_ORIGINAL(recvfrom)(fd, buffer, size, flags, from, length);
  };
  if (!in_simulator || size != sizeof(Control)) return receive();
  auto& control = *static_cast<Control*>(buffer);
  const auto dead = rig::clients::find_dead();
  if (dead) {
    control = {kMagic, *dead, kDisconnect, 0, {}};
    *length = 0;
  }
  const ssize_t got = dead ? ssize_t(size) : receive();
  if (got > 0 && control.type == kDisconnect) rig::clients::release(control.slot);
  return got;
}

RIG_HOOK ssize_t read(int fd, void* buffer, size_t size) {
  constexpr int kFirstUmadDescriptor = 1024;
  const ssize_t got = RIG_ORIGINAL(read)(fd, buffer, size);
  if (in_simulator && got == sizeof(Packet)) {
    memcpy(&last_request, buffer, sizeof(Packet));
    unanswered = last_request.mad[1] == IB_PERFORMANCE_CLASS;
  } else if (!in_simulator && fd >= kFirstUmadDescriptor && got > IB_MAD_SIZE) {
    restore_tail(static_cast<uint8_t*>(buffer) + got - IB_MAD_SIZE);
  }
  return got;
}

RIG_HOOK ssize_t write(int fd, const void* buffer, size_t size) {
  if (in_simulator && size == sizeof(Packet) && rig::registers::is_request(last_request)) {
    Packet reply = *static_cast<const Packet*>(buffer);
    rig::registers::answer(last_request, reply);
    return RIG_ORIGINAL(write)(fd, &reply, size);
  }
  if (size != sizeof(Packet) || !unanswered) return RIG_ORIGINAL(write)(fd, buffer, size);
  static rig::Fabric& fabric = *new rig::Fabric;  // its thread outlives static destructors
  unanswered = false;
  fabric.answer(fd, last_request, *static_cast<Packet*>(const_cast<void*>(buffer)));
  return ssize_t(size);
}
