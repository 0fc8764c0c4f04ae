#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "discovery/local_port.h"
#include "perfmgr/mad/mad.h"

namespace perfmgr::mad {

// One local port, opened through libibumad for some classes of MAD.
class UmadPort {
 public:
  // Throws Error if it cannot be opened for these classes.
  UmadPort(discovery::LocalPort where, std::vector<MadClass> classes);
  UmadPort(const UmadPort&) = delete;
  UmadPort& operator=(const UmadPort&) = delete;
  ~UmadPort() { close(); }

  int descriptor() const { return descriptor_; }
  std::string name() const { return to_string(where_); }

  // The local P_Key table, as of ensure_active().
  std::span<const uint16_t> p_keys() const { return p_keys_; }

  // Registers another class when it is first needed. False if it is unknown or the host refuses it.
  bool ensure_class(MadClass mad_class);

  bool send(const Mad& request, const Address& to, int p_key_index, Milliseconds timeout);
  MadTransport::Outcome receive(Incoming& into, Milliseconds wait);

  // Each says why the port cannot be used, or is empty. They reopen it by name after a failure.
  std::string ensure_open();
  std::string ensure_active();

 private:
  void close();
  int register_class(MadClass mad_class);

  discovery::LocalPort where_;
  std::vector<MadClass> classes_;
  std::map<MadClass, int> agents_;  // negative for a class that was refused
  std::vector<uint16_t> p_keys_;
  int descriptor_ = -1;
  unsigned refused_sends_ = 0;  // in a row
  Instant next_full_check_ = Instant::min();
  // A MAD behind libibumad's header, whose size is known only once a port is open.
  alignas(8) std::array<uint8_t, 512> outgoing_{};
  alignas(8) std::array<uint8_t, 512> incoming_{};
};

}  // namespace perfmgr::mad
