#include "perfmgr/sweep/examine.h"

#include <memory>

#include "discovery/smp_attributes.h"

namespace perfmgr::sweep {
namespace {

using mad::SmpAttribute;
using mad::SmpData;

// Each step asks one question, and lives on in the callback that takes the answer.
struct Examination : std::enable_shared_from_this<Examination> {
  SmpQueue* smps = nullptr;
  std::vector<uint8_t> hops;
  std::optional<uint8_t> port;
  std::function<void(std::optional<Node>)> done;
  Node node;
  Guid port_guid{};
  std::array<uint8_t, SmpData::extent> switch_info{};

  void ask(SmpAttribute attribute, uint8_t modifier, void (Examination::*step)(SmpData)) {
    smps->ask(hops, attribute, modifier,
              [self = shared_from_this(), step](const SmpQueue::Answer& answer) {
                answer.good() ? ((*self).*step)(answer.data()) : self->done({});
              });
  }

  void take_node_info(SmpData data) {
    node = discovery::decode_node_info(data);
    port_guid = discovery::decode_port_guid(data);
    if (!port) port = discovery::decode_local_port(data);
    if (node.guid == Guid{} || *port == 0 || *port > node.port_count) return done({});
    ask(SmpAttribute::NodeDescription, 0, &Examination::take_description);
  }

  void take_description(SmpData data) {
    node.description = discovery::decode_description(data);
    node.type = discovery::classify(node);
    if (node.is_switch()) return ask(SmpAttribute::PortInfo, 0, &Examination::take_switch_info);
    ask(SmpAttribute::PortInfo, *port, &Examination::take_port_info);
  }

  void take_switch_info(SmpData data) {
    std::ranges::copy(data, switch_info.begin());
    ask(SmpAttribute::PortInfo, *port, &Examination::take_port_info);
  }

  void take_port_info(SmpData data) {
    if (!discovery::has_port_state(data)) return done({});
    const SmpData capabilities = node.is_switch() ? SmpData(switch_info) : data;
    node.set_port(discovery::decode_port_info(*port, data, capabilities)).guid = port_guid;
    done(std::move(node));
  }
};

}  // namespace

void examine(SmpQueue& smps, std::vector<uint8_t> hops, std::optional<uint8_t> port,
             std::function<void(std::optional<Node>)> done) {
  const auto examination = std::make_shared<Examination>();
  examination->smps = &smps;
  examination->hops = std::move(hops);
  examination->port = port;
  examination->done = std::move(done);
  examination->ask(SmpAttribute::NodeInfo, 0, &Examination::take_node_info);
}

}  // namespace perfmgr::sweep
