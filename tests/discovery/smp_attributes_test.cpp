// Replies are encoded with libibmad's field tables, which the decoder does not use.
#include "discovery/smp_attributes.h"

#include <infiniband/ibnetdisc.h>

#include <array>
#include <cstring>

#include "discovery/scan_result.h"
#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

using Data = std::array<uint8_t, 64>;
using Fields = std::initializer_list<std::pair<MAD_FIELDS, uint32_t>>;

Data with(Data data, Fields fields) {
  for (const auto& field : fields) mad_set_field(data.data(), 0, field.first, field.second);
  return data;
}

Data qdr_port(Fields changes = {}) {
  return with(with({}, {{IB_PORT_STATE_F, 4},
                        {IB_PORT_LID_F, 0x1234},
                        {IB_PORT_CAPMASK_F, 0xC000},
                        {IB_PORT_LINK_WIDTH_ACTIVE_F, 2},
                        {IB_PORT_LINK_SPEED_ACTIVE_F, 4}}),
              changes);
}

std::string rate_of(const Data& info, std::span<const uint8_t> ext_info = {}) {
  return to_string(decode_port_info(1, info, info, ext_info).rate);
}

const Data kFdr10 = with({}, {{IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, 1}});

TEST_CASE("NodeInfo is read as libibmad writes it") {
  Data info = with({}, {{IB_NODE_TYPE_F, IB_NODE_ROUTER},
                        {IB_NODE_NPORTS_F, 200},
                        {IB_NODE_DEVID_F, 0xd2f2},
                        {IB_NODE_REVISION_F, 0xffffffff},
                        {IB_NODE_LOCAL_PORT_F, 130},
                        {IB_NODE_VENDORID_F, 0x8102c9}});
  mad_set_field64(info.data(), 0, IB_NODE_SYSTEM_GUID_F, 0xf102030405060708);
  mad_set_field64(info.data(), 0, IB_NODE_GUID_F, 0xe1e2e3e4e5e6e7e8);
  mad_set_field64(info.data(), 0, IB_NODE_PORT_GUID_F, 0xd1d2d3d4d5d6d7d8);
  CHECK(decode_node_info(info) == Node{Guid{0xe1e2e3e4e5e6e7e8}, Guid{0xf102030405060708},
                                       NodeType::Router, 0x8102c9, 0xd2f2, 200});
  CHECK(decode_local_port(info) == 130);
  CHECK(decode_port_guid(info) == Guid{0xd1d2d3d4d5d6d7d8});
}

TEST_CASE("a description may fill all 64 bytes") {
  Data data;
  data.fill(0xFF);
  CHECK(decode_description(data) == std::string(64, '\xFF'));
  data[2] = 0;
  CHECK(decode_description(data) == "\xFF\xFF");
}

TEST_CASE("a host cannot become an aggregation node by its description") {
  const std::string description = "Mellanox Technologies Aggregation Node";
  CHECK(classify({.device_id = 0xcf09}) == NodeType::AggregationNode);
  CHECK(classify({.description = description}) == NodeType::AggregationNode);
  CHECK(classify({.device_id = 0x101b, .description = description}) == NodeType::Adapter);
}

TEST_CASE("every width and speed from SDR to XDR is told apart") {
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_WIDTH_ACTIVE_F, 1}, {IB_PORT_LINK_SPEED_ACTIVE_F, 1}})) ==
        "1xSDR");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_WIDTH_ACTIVE_F, 4}, {IB_PORT_LINK_SPEED_ACTIVE_F, 2}})) ==
        "8xDDR");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_WIDTH_ACTIVE_F, 8}})) == "12xQDR");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_WIDTH_ACTIVE_F, 16}}), kFdr10) == "2xFDR10");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 1}}), kFdr10) == "4xFDR");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 2}})) == "4xEDR");
  CHECK(rate_of(qdr_port({{IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 4}})) == "4xHDR");
  Data info = qdr_port({{IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 8}});
  info[56] = 0x20;  // libibmad 44 has no name for this field
  CHECK(rate_of(info) == "4xNDR");
  CHECK(rate_of(with(info, {{IB_PORT_CAPMASK2_F, 0x0800}})) == "4xXDR");
  CHECK(rate_of(with(info, {{IB_PORT_CAPMASK2_F, 0x0800}, {IB_PORT_CAPMASK_F, 0x4000}})) ==
        "4xNDR");
  CHECK(rate_of(with(info, {{IB_PORT_CAPMASK_F, 0}})) == "4xQDR");
}

TEST_CASE("XDR is supported and enabled by the bits that rdma-core 65 reads") {
  Data info = qdr_port({{IB_PORT_STATE_F, 1}, {IB_PORT_CAPMASK2_F, 0x0800}});
  info[56] = 0x08;  // LinkSpeedExtSupported2
  CHECK(decode_port_info(1, info, info).supported.best().speed == Speed::XDR);
  CHECK(decode_port_info(1, info, info).enabled.best().speed == Speed::Unknown);
  info[56] |= 0x01;  // LinkSpeedExtEnabled2
  CHECK(decode_port_info(1, info, info).enabled.best().speed == Speed::XDR);
}

TEST_CASE("a switch port takes its LID and capabilities from port 0") {
  const Data info = qdr_port({{IB_PORT_LID_F, 0},
                              {IB_PORT_CAPMASK_F, 0},
                              {IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 1},
                              {IB_PORT_LINK_SPEED_EXT_ENABLED_F, 3},
                              {IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, 7},
                              {IB_PORT_LINK_WIDTH_ENABLED_F, 3},
                              {IB_PORT_LINK_WIDTH_SUPPORTED_F, 7}});
  const Port port = decode_port_info(9, info, qdr_port());
  CHECK(port.lid == Lid{0x1234});
  CHECK(to_string(port.rate) == "4xFDR");
  CHECK(to_string(port.enabled.best()) == "4xEDR");
  CHECK(to_string(port.supported.best()) == "8xHDR");

  const Data disabled =
      with(info, {{IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 0}, {IB_PORT_LINK_SPEED_EXT_ENABLED_F, 30}});
  CHECK(to_string(decode_port_info(9, disabled, qdr_port()).enabled.best()) == "4xQDR");
}

TEST_CASE("a port that is down has no rate, and 0xFFFF is no LID") {
  const Data down = qdr_port({{IB_PORT_STATE_F, 1}, {IB_PORT_LID_F, 0xFFFF}});
  CHECK(decode_port_info(2, down, down) == Port{.number = 2});
  const Data init = qdr_port({{IB_PORT_STATE_F, 2}});
  CHECK(decode_port_info(2, init, init).state == PortState::Init);
}

TEST_CASE("a scan keeps a link whose PortInfo was lost, and takes no silence for a port down") {
  ibnd_node_t leaf{.guid = 1, .type = IB_NODE_SWITCH, .numports = 4};
  ibnd_node_t host{.next = &leaf, .guid = 2, .type = IB_NODE_CA, .numports = 1};
  for (ibnd_node_t* node : {&leaf, &host}) {
    mad_set_field64(node->info, 0, IB_NODE_GUID_F, node->guid);
  }
  ibnd_port_t base{.node = &leaf}, cabled{.portnum = 1, .node = &leaf};
  ibnd_port_t silent{.portnum = 2, .node = &leaf}, down{.portnum = 3, .node = &leaf};
  ibnd_port_t shell{.guid = 3, .portnum = 1, .node = &host, .remoteport = &cabled};
  cabled.remoteport = &shell;
  std::memcpy(base.info, qdr_port().data(), 64);
  std::memcpy(cabled.info, qdr_port().data(), 64);
  std::memcpy(cabled.ext_info, kFdr10.data(), 64);
  std::memcpy(down.info, qdr_port({{IB_PORT_STATE_F, 1}}).data(), 64);
  std::array<ibnd_port_t*, 5> leaf_ports{&base, &cabled, &silent, &down, nullptr};
  std::array<ibnd_port_t*, 2> host_ports{nullptr, &shell};
  leaf.ports = leaf_ports.data();
  host.ports = host_ports.data();

  const Topology seen = to_topology({.from_node = &host, .from_portnum = 1, .nodes = &host});
  CHECK(seen.origin == PortKey{Guid{2}, 1});
  CHECK(*seen.port({Guid{2}, 1}) ==
        Port{1, PortState::Active, {}, 0, Guid{3}, {4, Speed::FDR10}, {}, {}, PortKey{Guid{1}, 1}});
  CHECK_FALSE(seen.port({Guid{1}, 2}));
  CHECK_FALSE(seen.port({Guid{1}, 3})->up());

  const std::string bytes = pack(seen);
  CHECK(unpack(bytes) == seen);
  CHECK_THROWS_WITH(unpack(bytes.substr(0, bytes.size() - 1)), mentions("cut short"));
}

}  // namespace
}  // namespace perfmgr::discovery
