#include "perfmgr/analysis/peers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace perfmgr::analysis {
namespace {

constexpr float kNotableRatio = 1.4F;
constexpr float kNotableStall = 0.05F;
// Differences among rates below this are noise.
constexpr float kLeastRate = 10e6F;

std::string rail_name(const Wording& wording, LinkId link) {
  const PortKey port = wording.graph()[link].port;
  const std::string name = name_of(wording.names(), port.node);
  const std::string host = wording.host(link);
  const auto adapter =
      name.starts_with(host) ? trim(std::string_view(name).substr(host.size())) : "";
  return fmt::format("{}:{}", adapter, port.number);
}

std::vector<float> values_of(const Rail& rail, Mean PortTraffic::*quantity) {
  std::vector<float> values;
  for (const PortTraffic* port : rail.ports) values.push_back((port->*quantity).value());
  return values;
}

// The middle of a set of values, and how far from it one must be to stand out.
struct Norm {
  float middle;
  float spread;

  explicit Norm(std::vector<float> values) : middle(median(values)) {
    for (float& value : values) value = std::abs(value - middle);
    spread = 5 * median(values);
  }
};

void remark(Outlier& outlier, float weight, const std::string& text) {
  outlier.remark += (outlier.remark.empty() ? "" : "; ") + text;
  outlier.weight += weight;
}

void compare_rate(Outlier& outlier, std::string_view verb, float rate, const Norm& norm) {
  const auto [low, high] = std::minmax(rate, norm.middle);
  if (!(high > kNotableRatio * low && high - low > std::max(norm.spread, kLeastRate))) return;
  remark(outlier, 1 - low / high,
         fmt::format("{} {} than its peers' {}", verb, rate < norm.middle ? "less" : "more",
                     byte_rate(norm.middle)));
}

void compare_stall(Outlier& outlier, std::string_view what, float stall, const Norm& norm) {
  if (!(stall - norm.middle > std::max(norm.spread, kNotableStall))) return;
  remark(outlier, 2 * stall, fmt::format("{} for {} of the time", what, percent(stall)));
}

}  // namespace

std::vector<Rail> find_rails(const Wording& wording, std::span<const PortTraffic> ports) {
  std::map<std::string, Rail> by_name;
  for (const PortTraffic& port : ports)
    by_name[rail_name(wording, port.link)].ports.push_back(&port);
  std::vector<Rail> rails;
  std::vector<float> throughputs;
  for (auto& [name, rail] : by_name) {
    rail.name = name;
    rail.sent = median(values_of(rail, &PortTraffic::sent));
    rail.received = median(values_of(rail, &PortTraffic::received));
    rail.stall_in = median(values_of(rail, &PortTraffic::stall_in));
    throughputs.push_back(rail.sent + rail.received);
    rails.push_back(std::move(rail));
  }
  const float usual = median(throughputs);
  for (Rail& rail : rails) {
    const float throughput = rail.sent + rail.received;
    if (usual > kLeastRate && usual > kNotableRatio * throughput) {
      rail.remark = fmt::format("carried {} of what the others did", percent(throughput / usual));
    }
  }
  return rails;
}

std::vector<Outlier> find_outliers(const LinkGraph& graph, std::span<const Rail> rails) {
  std::vector<Outlier> outliers;
  for (const Rail& rail : rails) {
    const Norm sent(values_of(rail, &PortTraffic::sent));
    const Norm received(values_of(rail, &PortTraffic::received));
    const Norm stall_out(values_of(rail, &PortTraffic::stall_out));
    const Norm stall_in(values_of(rail, &PortTraffic::stall_in));
    for (const PortTraffic* port : rail.ports) {
      Outlier outlier{port};
      const Link& link = graph[port->link];
      if (link.shortfall > 0) {
        remark(outlier, 2,
               fmt::format("runs at {}, not {}", to_string(link.rate), to_string(link.expected)));
      }
      if (port->errors.total() > 0) remark(outlier, 0.5F, "its cable had errors");
      if (rail.ports.size() > 2) {
        compare_stall(outlier, "kept its switch waiting", port->stall_in.value(), stall_in);
        compare_stall(outlier, "waited for credit", port->stall_out.value(), stall_out);
        compare_rate(outlier, "sent", port->sent.value(), sent);
        compare_rate(outlier, "received", port->received.value(), received);
      }
      if (outlier.weight > 0) outliers.push_back(std::move(outlier));
    }
  }
  std::ranges::stable_sort(outliers, std::greater(), &Outlier::weight);
  return outliers;
}

}  // namespace perfmgr::analysis
