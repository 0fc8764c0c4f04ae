#include <fmt/core.h>

#include "discovery/scanner.h"
#include "perfmgr/daemon/connection.h"
#include "perfmgr/pma/umad_transport.h"

namespace perfmgr::daemon {
namespace {

discovery::LocalPort discovery_port(const Access& access, const discovery::LocalPort& polling) {
  discovery::LocalPort wanted = access.discovering;
  if (wanted == discovery::LocalPort()) return polling;
  if (wanted.device.empty()) wanted.device = polling.device;
  return discovery::choose_local_port(wanted);
}

class RealConnection final : public Connection {
 public:
  explicit RealConnection(const Settings& settings)
      : polling_(discovery::choose_local_port(settings.access.polling)),
        discovering_(discovery_port(settings.access, polling_)),
        transport_(polling_, discovering_, settings.access.p_key),
        scanner_({.local_port = discovering_,
                  .max_outstanding = settings.sweep.max_smps,
                  .m_key = settings.sweep.m_key,
                  .timeout = settings.sweep.timeout}) {}

  void resume(const storage::Store&) override {}
  discovery::TopologySource& source() override { return scanner_; }
  pma::MadTransport& transport() override { return transport_; }
  Clock& clock() override { return clock_; }
  bool backfilling() override { return false; }

  std::string description() const override {
    return fmt::format("the fabric on {} port {}", polling_.device, polling_.number);
  }

 private:
  discovery::LocalPort polling_;
  discovery::LocalPort discovering_;
  pma::UmadTransport transport_;
  discovery::Scanner scanner_;
  SystemClock clock_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_fabric(const Settings& settings) {
  return std::make_unique<RealConnection>(settings);
}

}  // namespace perfmgr::daemon
