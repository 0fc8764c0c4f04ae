#pragma once

#include <dlfcn.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>

#include "tests/rig/overlay/packet.h"

// The C library's function that the overlay hides.
#define RIG_ORIGINAL(name)                                                                 \
  ([] {                                                                                    \
    static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name)); \
    return next;                                                                           \
  }())

// ibsim has ten sockets for clients and hands them on from one client to the next.
namespace rig::clients {

// ibsim connects its socket "NAME:outID" to a new client's "NAME:inPID".
int admit(int socket, const sockaddr* address, socklen_t length);

// The ID of a socket whose client died without saying goodbye.
std::optional<uint32_t> find_dead();
void release(uint32_t id);

// Differs for each client that the socket has had. For ibsim's own thread.
uint64_t generation(int socket);

// Sends to that generation's client, if it is still there. False if it has no room yet.
bool try_send(int socket, uint64_t generation, const Packet& packet);

}  // namespace rig::clients
