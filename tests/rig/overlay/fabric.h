#pragma once

#include <cstdio>
#include <unordered_map>

#include "tests/rig/overlay/agent.h"
#include "tests/rig/overlay/courier.h"

namespace rig {

// Answers and logs every PerfMgt request, for the ports in ports.txt.
class Fabric {
 public:
  Fabric();

  void answer(int socket, const Packet& request, Packet& reply);

 private:
  void load_ports();
  Hardware hardware_of(const Agent& agent) const;
  bool muted();
  void log(const Packet& request, const Packet& reply, uint64_t guid, Clock::time_point due);

  const std::string folder_ = setting("DIR"), hardware_ = setting("HARDWARE");
  const double speed_ = std::stod(setting("SPEED"));
  const std::chrono::microseconds service_{std::stoi(setting("SERVICE_US"))};
  const std::chrono::milliseconds timeout_{std::stoi(setting("TIMEOUT_MS"))};
  const Clock::time_point start_ = Clock::now();
  std::unordered_map<int, Agent> agents_;  // by LID
  std::unordered_map<uint64_t, Flow> flows_;
  FILE* requests_ = nullptr;
  FILE* truth_ = nullptr;
  Clock::time_point next_look_;
  bool muted_ = false;
  Courier courier_;
};

}  // namespace rig
