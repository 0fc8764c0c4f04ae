#pragma once

#include "base/time.h"
#include "discovery/local_port.h"
#include "discovery/topology_source.h"

namespace perfmgr::discovery {

struct ScanSettings {
  LocalPort local_port;
  unsigned max_outstanding = 4;  // SMPs travel without flow control
  uint64_t m_key = 0;
  Milliseconds timeout{200};
  unsigned retries = 3;
};

// Scans with libibnetdisc in a fresh copy of this program, because the library leaks, aborts on a
// failed send and is not thread-safe.
class Scanner final : public TopologySource {
 public:
  explicit Scanner(ScanSettings settings) : settings_(std::move(settings)) {}
  Topology scan(const std::stop_token& stop) override;

 private:
  ScanSettings settings_;
};

// To be called first in main(). If this process is such a copy, scans and gives its exit code.
std::optional<int> run_if_scan_child(int argc, char** argv);

}  // namespace perfmgr::discovery
