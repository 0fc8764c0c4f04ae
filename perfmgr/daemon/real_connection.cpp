#include "discovery/scanner.h"
#include "perfmgr/daemon/connection.h"
#include "perfmgr/mad/umad_transport.h"

namespace perfmgr::daemon {
namespace {

class RealConnection final : public Connection {
 public:
  explicit RealConnection(const Settings& settings)
      : ports_(
            discovery::choose_local_ports({settings.access.polling, settings.access.discovering})),
        transport_(ports_, settings.access.p_key),
        scanner_({.local_port = ports_.discovering,
                  .max_outstanding = settings.sweep.max_smps,
                  .m_key = settings.sweep.m_key,
                  .timeout = settings.sweep.timeout}) {}

  void resume(const storage::Store&) override {}
  discovery::TopologySource& source() override { return scanner_; }
  mad::MadTransport& transport() override { return transport_; }
  Clock& clock() override { return clock_; }
  bool backfilling() override { return false; }

  std::string description() const override { return "the fabric on " + to_string(ports_.polling); }

 private:
  discovery::LocalPorts ports_;
  mad::UmadTransport transport_;
  discovery::Scanner scanner_;
  SystemClock clock_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_fabric(const Settings& settings) {
  return std::make_unique<RealConnection>(settings);
}

}  // namespace perfmgr::daemon
