#include "tests/rig/overlay/clients.h"

#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

namespace rig::clients {
namespace {

struct Slot {
  uint32_t id;
  uint64_t generation;
  bool taken;
  sockaddr_un address;
  socklen_t length;
};

// By socket. Changed only by ibsim's thread, and never destroyed, as another thread reads it.
std::map<int, Slot>& slots = *new std::map<int, Slot>;
std::mutex slots_mutex;

// What follows the last colon and the given word in an abstract socket's name.
const char* name_suffix(const sockaddr_un& address, std::string_view word) {
  return strrchr(address.sun_path + 1, ':') + 1 + word.size();
}

// ibsim's client library leaves a sys-PID folder behind when it is killed.
void note_litter(const std::string& pid) {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/" + pid + "/cwd", error);
  if (error) return;
  std::ofstream(setting("DIR") + "/litter.txt", std::ios::app)
      << folder.string() << "/sys-" << pid << '\n';
}

bool has_died(const Slot& slot) {
  const int probe = socket(AF_UNIX, SOCK_DGRAM, 0);
  const auto* address = reinterpret_cast<const sockaddr*>(&slot.address);
  const bool gone = RIG_ORIGINAL(connect)(probe, address, slot.length) < 0 && errno == ECONNREFUSED;
  close(probe);
  return gone;
}

}  // namespace

int admit(int socket, const sockaddr* address, socklen_t length) {
  const std::lock_guard lock(slots_mutex);
  sockaddr_un own{};
  socklen_t own_length = sizeof own;
  getsockname(socket, reinterpret_cast<sockaddr*>(&own), &own_length);
  Slot& slot = slots[socket];
  slot = {uint32_t(atoi(name_suffix(own, "out"))), slot.generation + 1, true, {}, length};
  memcpy(&slot.address, address, length);
  note_litter(name_suffix(slot.address, "in"));
  return RIG_ORIGINAL(connect)(socket, address, length);
}

std::optional<uint32_t> find_dead() {
  for (const auto& [socket, slot] : slots) {
    if (slot.taken && has_died(slot)) return slot.id;
  }
  return {};
}

void release(uint32_t id) {
  for (auto& [socket, slot] : slots) {
    if (slot.id == id) slot.taken = false;
  }
}

uint64_t generation(int socket) { return slots.at(socket).generation; }

bool try_send(int socket, uint64_t generation, const Packet& packet) {
  const std::lock_guard lock(slots_mutex);
  return slots.at(socket).generation != generation ||
         RIG_ORIGINAL(write)(socket, &packet, sizeof packet) >= 0 || errno != EAGAIN;
}

}  // namespace rig::clients
