#pragma once

#include <rdma/ib_user_mad.h>

#include <deque>
#include <list>
#include <vector>

#include "perfmgr/mad/transport.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::test {

// Stands in for Linux's ib_umad and sysfs beneath the real libibumad, for what ibsim cannot do. It
// takes this program's system calls on InfiniBand paths while it exists.
class Kernel {
 public:
  struct Packet {
    ib_user_mad_hdr header{};
    mad::Mad mad{};
  };

  struct Adapter {
    std::string name;
    std::string link_layer = "InfiniBand";
    unsigned state = 4;
    unsigned guid = 1;
    bool has_qp0 = true;
    bool has_qp1 = true;
    std::vector<uint16_t> p_keys{0xFFFF};
    uint8_t refused_class = 0;

    // Unless 0, these calls fail with it.
    int open_error = 0;
    int write_error = 0;
    int read_error = 0;

    unsigned opened = 0;
    std::vector<uint8_t> agents;  // the class of each
    std::vector<Packet> sent;
    std::deque<std::pair<Packet, size_t>> unread;  // with the length of each MAD
    int descriptor = -1;                           // libibumad's to close
  };

  Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  Adapter& add(Adapter adapter);
  // Writes what sysfs says of the adapter, anew after a change.
  void publish(const Adapter& adapter);
  void unload_ib_umad();
  // The device goes from sysfs, and its open file is ready for ever and fails every call.
  void remove(Adapter& adapter);

  // For the last request sent.
  static void answer(Adapter& adapter);
  static void time_out(Adapter& adapter);

  // For the system calls.
  std::string redirect(std::string_view path) const;
  Adapter* by_path(std::string_view path);
  Adapter* by_descriptor(int descriptor);

 private:
  void put(const std::string& path, std::string_view text) const;

  ScratchFolder root_;
  std::list<Adapter> adapters_;
};

}  // namespace perfmgr::test
