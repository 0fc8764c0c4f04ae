#include "tests/rig/overlay/fabric.h"

#include <arpa/inet.h>
#include <infiniband/mad.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace rig {

Fabric::Fabric() {
  load_ports();
  requests_ = fopen((folder_ + "/requests.bin").c_str(), "w");
  if (setting("TRUTH") == "True") truth_ = fopen((folder_ + "/truth.bin").c_str(), "w");
}

Hardware Fabric::hardware_of(const Agent& agent) const {
  if (hardware_ == "mixed") return Hardware(mix(agent.guid) % 3);
  if (hardware_ == "legacy") return Hardware::Legacy;
  const bool extended = hardware_ == "extended" || (hardware_ == "typical" && !agent.is_switch);
  return extended ? Hardware::Extended : Hardware::Modern;
}

void Fabric::load_ports() {
  const uint64_t seed = mix(std::stoull(setting("SEED")));
  const double faulty = std::stod(setting("FAULTY"));
  const bool all_errors = setting("ALL_ERRORS") == "True";
  std::ifstream table(folder_ + "/ports.txt");
  char type = 0;
  int lid = 0, number = 0, peer_number = 0;
  uint64_t guid = 0, peer = 0;
  double gbps = 0;
  while (table >> type >> lid >> number >> guid >> peer >> peer_number >> gbps) {
    Agent& agent = agents_[lid];
    agent.guid = guid;
    agent.is_switch = type == 'S';
    agent.all_errors = all_errors;
    agent.hardware = hardware_of(agent);
    agent.dead_wide_errors = hardware_ == "connectx7" && !agent.is_switch;
    const uint64_t here = mix(guid) + number, there = mix(peer) + peer_number;
    const uint64_t link = mix(seed + (mix(here) ^ mix(there)));
    Agent::Port& port = agent.ports[number];
    port.out = &flows_.try_emplace(here, link, here < there, gbps, faulty).first->second;
    port.in = &flows_.try_emplace(there, link, there < here, gbps, faulty).first->second;
  }
}

void Fabric::answer(int socket, const Packet& request, Packet& reply) {
  const auto found = agents_.find(ntohs(uint16_t(request.dlid)));
  Agent* agent = found == agents_.end() ? nullptr : &found->second;
  auto due = Clock::now();
  Counters truth{};
  if (reply.status) {
    due += timeout_;
  } else if (agent) {
    due = agent->free_at = std::max(due, agent->free_at) + service_;
    const double seconds = std::chrono::duration<double>(due - start_).count() * speed_;
    if (hardware_ != "stock") truth = agent->answer(request, reply, seconds);
  }
  memcpy(reply.mad + kReservedAt, reply.mad + kTailAt, kTailSize);
  if (request.method() == IB_MAD_METHOD_SET || !muted()) {
    log(request, reply, agent ? agent->guid : 0, due);
    if (truth_) fwrite(&truth, sizeof truth, 1, truth_);
  }
  courier_.post(socket, reply, due);
}

bool Fabric::muted() {
  if (const auto now = Clock::now(); now >= next_look_) {
    next_look_ = now + std::chrono::milliseconds(50);
    muted_ = access((folder_ + "/mute").c_str(), F_OK) == 0;
  }
  return muted_;
}

void Fabric::log(const Packet& request, const Packet& reply, uint64_t guid, Clock::time_point due) {
  const auto wall = std::chrono::system_clock::now() + (due - Clock::now());
  const struct {
    uint64_t nanoseconds, guid;
    uint16_t attribute;
    uint8_t port, method;
    uint32_t failed;
  } line{uint64_t(std::chrono::nanoseconds(wall.time_since_epoch()).count()),
         guid,
         request.attribute(),
         request.port_select(),
         request.method(),
         reply.status || reply.has_error_status()};
  fwrite(&line, sizeof line, 1, requests_);
}

}  // namespace rig
