// The limit of the simulated wire: once a second, the fewest Gets that read every counter of every
// linked port, spread over the devices. Nothing is discovered, decoded or stored.
#include <infiniband/umad.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kPortCounters = 0x12, kPortCountersExtended = 0x1d;
constexpr int kPerformanceClass = 4, kMadSize = 256;

struct Query {
  int lid, port, attribute;
};

std::vector<Query> plan(const std::string& folder, const std::string& hardware) {
  std::ifstream table(folder + "/ports.txt");
  std::vector<Query> queries;
  std::string type, rest;
  for (int lid = 0, port = 0; table >> type >> lid >> port && getline(table, rest);) {
    const bool all_wide = hardware == "modern" || (hardware == "typical" && type == "S");
    if (hardware != "legacy") queries.push_back({lid, port, kPortCountersExtended});
    if (!all_wide) queries.push_back({lid, port, kPortCounters});
  }
  std::ranges::stable_sort(queries, {},
                           [](const Query& query) { return query.attribute << 8 | query.port; });
  return queries;
}

bool sweep(int port, int agent, const std::vector<Query>& queries, size_t window) {
  static uint32_t transaction = 0;
  alignas(8) uint8_t request[512] = {}, reply[512];
  auto* mad = static_cast<uint8_t*>(umad_get_mad(request));
  mad[0] = 1, mad[1] = kPerformanceClass, mad[2] = 1, mad[3] = 1;  // versions 1, and Get
  for (size_t sent = 0, received = 0; received < queries.size(); ++received) {
    for (; sent < queries.size() && sent - received < window; ++sent) {
      mad[17] = queries[sent].attribute;
      mad[65] = queries[sent].port;
      memcpy(mad + 12, &++transaction, sizeof transaction);
      umad_set_addr(request, queries[sent].lid, 1, 0, int(0x80010000));
      umad_send(port, agent, request, kMadSize, 200, 1);
    }
    int length = kMadSize;
    if (umad_recv(port, reply, &length, 5000) < 0) return false;
  }
  return true;
}

}  // namespace

int main(int, char** argv) {
  const size_t window = std::stoul(argv[1]);
  const std::vector<Query> queries = plan(getenv("RIG_DIR"), getenv("RIG_HARDWARE"));
  umad_init();
  const int port = umad_open_port(nullptr, 0);
  const int agent = umad_register(port, kPerformanceClass, 1, 0, nullptr);
  for (auto next = std::chrono::steady_clock::now(); sweep(port, agent, queries, window);) {
    std::this_thread::sleep_until(next += std::chrono::seconds(1));
  }
  return 1;
}
