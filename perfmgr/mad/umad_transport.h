#pragma once

#include <deque>
#include <optional>

#include "perfmgr/mad/umad_port.h"

namespace perfmgr::mad {

// The real fabric. Counters and SMPs may go through different local ports.
class UmadTransport final : public MadTransport {
 public:
  // Throws Error if a port cannot be opened or is not in the partition.
  UmadTransport(const discovery::LocalPorts& ports, uint16_t p_key);

  bool send(const Mad& request, const Address& to, Milliseconds timeout) override;
  Outcome receive(Incoming& into, Instant deadline) override;
  std::string check_local_port() override;

 private:
  std::string look_up_p_key();

  UmadPort polling_;
  std::optional<UmadPort> discovering_;  // only if it is another port
  std::deque<Mad> unsendable_;           // of a class that the host refuses; they time out at once
  uint16_t p_key_;
  size_t p_key_index_ = 0;
  bool limited_member_ = false;
};

}  // namespace perfmgr::mad
