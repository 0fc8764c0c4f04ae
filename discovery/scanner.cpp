#include "discovery/scanner.h"

#include <infiniband/ibnetdisc.h>
#include <sys/prctl.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/log.h"
#include "base/process.h"
#include "discovery/scan_result.h"
#include "discovery/text_cursor.h"

namespace perfmgr::discovery {
namespace {

// The arguments after it are the port number and the device.
constexpr std::string_view kChildFlag = "--scan-child";

ProcessRequest child_request(const ScanSettings& settings) {
  // This path holds even after an upgrade has replaced the file. The M_Key is a secret, so the
  // settings do not go on the command line.
  return {.arguments = {"/proc/self/exe", std::string(kChildFlag),
                        std::to_string(settings.local_port.number), settings.local_port.device},
          .input = fmt::format("{} {} {} {}", settings.max_outstanding, settings.timeout.count(),
                               settings.retries, settings.m_key),
          .timeout = std::chrono::minutes(30),
          .output_limit = size_t{256} << 20};
}

int scan_to_output(char* device, int port) {
  prctl(PR_SET_NAME, "perfmgr-scan");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ibnd_config_t config{.flags = IBND_CONFIG_MLX_EPI};
  if (std::scanf("%u %u %u %" SCNu64, &config.max_smps, &config.timeout_ms, &config.retries,
                 &config.mkey) != 4) {
    std::fputs("this option is for the program's own use\n", stderr);
    return 2;
  }
  // Never freed: the process is about to end, and that would delay the first sweep.
  static const ibnd_fabric_t* fabric = nullptr;
  fabric = ibnd_discover_fabric(*device ? device : nullptr, port, nullptr, &config);
  if (!fabric) return 1;
  const std::string bytes = pack(to_topology(*fabric));
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  return std::fflush(stdout) == 0 ? 0 : 1;
}

// The library reports them on standard error, and nowhere else.
size_t count_failed_queries(std::string_view errors) {
  size_t count = 0;
  for (TextCursor cursor(errors); cursor.skip_past("bad status");) ++count;
  return count;
}

}  // namespace

Topology Scanner::scan(const std::stop_token& stop) {
  const ProcessResult result = run_process(child_request(settings_), stop);
  if (stop.stop_requested()) throw Error("the scan was stopped");
  if (!result.succeeded()) {
    throw Error(
        "the fabric scan {}. See whether ibnetdiscover works from this port; a subnet that is "
        "protected by an M_Key needs that key.",
        result.outcome());
  }
  Topology topology = unpack(result.output);
  if (topology.nodes().empty()) {
    throw Error(
        "the local port did not answer the scan. Check its state with ibstat; a subnet that is "
        "protected by an M_Key needs that key as m-key.");
  }
  if (const size_t failed = count_failed_queries(result.errors); failed > 0) {
    log::warning("The scan may be partial: {} of its queries failed{}", failed,
                 topology.nodes().size() > 1 ? "" : ". If the subnet has an M_Key, set m-key");
  }
  return topology;
}

std::optional<int> run_if_scan_child(int argc, char** argv) {
  if (argc != 4 || argv[1] != kChildFlag) return {};
  return scan_to_output(argv[3], std::atoi(argv[2]));
}

}  // namespace perfmgr::discovery
