// The real transport and the real libibumad, on a stand-in for the kernel.
#include <endian.h>

#include "perfmgr/mad/p_key.h"
#include "perfmgr/mad/umad_transport.h"
#include "tests/support/catch.h"
#include "tests/umad/kernel.h"

namespace perfmgr::mad {
namespace {

using test::Kernel;
using Outcome = MadTransport::Outcome;

UmadTransport connect(const discovery::LocalPorts& wanted = {}) {
  return {discovery::choose_local_ports(wanted), kDefaultPKey};
}

bool ask_counters(UmadTransport& transport, const Address& to = {.lid = Lid{9}},
                  Milliseconds timeout = Milliseconds(200)) {
  Mad mad;
  make_get(mad, PmaAttribute::PortCounters, 3);
  set_transaction(mad, 77);
  return transport.send(mad, to, timeout);
}

bool ask_node_info(UmadTransport& transport) {
  const Request request = make_get({SmpAttribute::NodeInfo}, Lid{9});
  return transport.send(request.mad, request.to, Milliseconds(200));
}

Outcome receive(UmadTransport& transport, Incoming& into) {
  return transport.receive(into, std::chrono::steady_clock::now());
}

TEST_CASE("a query reaches the kernel with its address, and the full member's P_Key index") {
  Kernel kernel;
  auto& adapter = kernel.add({.name = "mlx5_0", .p_keys = {0x8001, 0x7FFF, 0xFFFF}});
  UmadTransport transport = connect();
  REQUIRE(ask_counters(transport, {.lid = Lid{0x1234}, .sl = 5}));
  const ib_user_mad_hdr header = adapter.sent.back().header;
  CHECK(adapter.agents.at(header.id) == 0x04);
  CHECK(be16toh(header.lid) == 0x1234);
  CHECK(be32toh(header.qpn) == 1);
  CHECK(be32toh(header.qkey) == 0x80010000);
  CHECK(header.sl == 5);
  CHECK(header.pkey_index == 2);
  CHECK(header.timeout_ms == 200);
  CHECK(header.retries == 0);

  ask_counters(transport, {.lid = Lid{9}, .p_key = 0x8001}, Milliseconds(0));  // as redirected
  CHECK(adapter.sent.back().header.pkey_index == 0);
  CHECK(adapter.sent.back().header.timeout_ms > 0);  // or the kernel would drop the reply
}

TEST_CASE("a reply comes whole, and a timeout as the request's header") {
  Kernel kernel;
  auto& adapter = kernel.add({"mlx5_0"});
  UmadTransport transport = connect();
  Incoming incoming;
  ask_counters(transport);
  const Question asked = question_of(adapter.sent.back().mad);
  CHECK(receive(transport, incoming) == Outcome::Nothing);

  Kernel::answer(adapter);
  REQUIRE(receive(transport, incoming) == Outcome::Received);
  CHECK(judge_reply(incoming, asked) == Result::Good);

  Kernel::time_out(adapter);
  REQUIRE(receive(transport, incoming) == Outcome::Received);
  CHECK(judge_reply(incoming, asked) == Result::TimedOut);
  CHECK(incoming.length == 24);
  CHECK(transaction_of(incoming.mad) == 77);
}

TEST_CASE("one refused send is a lost MAD, and many in a row reopen the port") {
  Kernel kernel;
  auto& adapter = kernel.add({"mlx5_0"});
  UmadTransport transport = connect();
  for (int i = 0; i < 100; ++i) {
    adapter.write_error = i % 2 == 0 ? EINVAL : 0;
    REQUIRE(ask_counters(transport));
  }
  adapter.write_error = EINVAL;  // all that older kernels say of a device that has gone
  int tolerated = 0;
  while (tolerated < 100 && ask_counters(transport)) ++tolerated;
  CHECK(tolerated == 15);
  CHECK(transport.check_local_port().empty());
  CHECK(adapter.opened == 2);
  CHECK(ask_counters(transport));
}

TEST_CASE("a device that is removed is closed, and opened by name when it returns") {
  Kernel kernel;
  auto& adapter = kernel.add({"mlx5_0"});
  UmadTransport transport = connect();
  kernel.remove(adapter);
  Incoming incoming;
  CHECK(receive(transport, incoming) == Outcome::Broken);
  CHECK(adapter.descriptor == -1);
  CHECK_THAT(transport.check_local_port(), mentions("mlx5_0 port 1 has gone"));

  adapter.p_keys = {0x8001, 0xFFFF};
  kernel.publish(adapter);
  CHECK(transport.check_local_port().empty());
  REQUIRE(ask_counters(transport));
  CHECK(adapter.sent.back().header.pkey_index == 1);
}

TEST_CASE("a port that goes down is noticed at the next check") {
  Kernel kernel;
  auto& adapter = kernel.add({"mlx5_0"});
  UmadTransport transport = connect();
  adapter.state = 1;
  kernel.publish(adapter);
  CHECK_THAT(transport.check_local_port(), mentions("not active"));
}

TEST_CASE("a multi-plane adapter's SMPs go through its SMI device, without being told") {
  Kernel kernel;
  auto& data = kernel.add({.name = "mlx5_0", .guid = 2, .has_qp0 = false});
  kernel.add({.name = "smi0", .guid = 1, .has_qp1 = false});
  auto& smi = kernel.add({.name = "smi1", .guid = 2, .has_qp1 = false});
  UmadTransport transport = connect();
  REQUIRE((ask_counters(transport) && ask_node_info(transport)));
  REQUIRE((data.sent.size() == 1 && smi.sent.size() == 1));
  CHECK(smi.agents.at(smi.sent[0].header.id) == 0x01);
  CHECK(smi.sent[0].header.qpn == 0);

  Incoming incoming;
  CHECK(receive(transport, incoming) == Outcome::Nothing);
  for (auto* device : {&data, &smi}) {
    Kernel::answer(*device);
    REQUIRE(receive(transport, incoming) == Outcome::Received);
    CHECK(question_of(incoming.mad) == question_of(device->sent[0].mad));
  }

  kernel.remove(smi);
  CHECK(receive(transport, incoming) == Outcome::Broken);
  kernel.publish(smi);
  CHECK(transport.check_local_port().empty());
  CHECK((smi.opened == 2 && data.opened == 1));
}

TEST_CASE("the vendor's and the SA's classes go the way of counters, and unknown ones nowhere") {
  Kernel kernel;
  auto& data = kernel.add({.name = "mlx5_0", .has_qp0 = false, .p_keys = {0x8001, 0xFFFF}});
  auto& smi = kernel.add({.name = "smi0", .has_qp1 = false});
  UmadTransport transport = connect();
  CHECK(data.agents == std::vector<uint8_t>{0x04});
  for (const MadClass mad_class : {MadClass::Vendor, MadClass::SubnetAdministration}) {
    const Request request = make_get(Get{mad_class, 0x17}, Lid{9}, 3);
    REQUIRE(transport.send(request.mad, request.to, Milliseconds(200)));
    const ib_user_mad_hdr header = data.sent.back().header;
    CHECK(data.agents.at(header.id) == uint8_t(mad_class));
    CHECK(be32toh(header.qpn) == 1);
    CHECK(be32toh(header.qkey) == 0x80010000);
    CHECK(header.sl == 3);
    CHECK(header.pkey_index == 1);
  }
  Mad unknown = data.sent.back().mad;
  unknown[1] = 0x21;
  transport.send(unknown, {.lid = Lid{9}}, Milliseconds(200));
  CHECK(data.sent.size() == 2);
  CHECK(smi.sent.empty());
}

TEST_CASE("a host that refuses the vendor class times its queries out, and still reads counters") {
  Kernel kernel;
  auto& adapter = kernel.add({.name = "mlx5_0", .refused_class = 0x0A});
  UmadTransport transport = connect();
  Request request = make_get(Get{MadClass::Vendor, 0x17}, Lid{9}, 0);
  for (uint32_t transaction = 1; transaction < 40; ++transaction) {
    set_transaction(request.mad, transaction);
    REQUIRE(transport.send(request.mad, request.to, Milliseconds(200)));
    Incoming incoming;
    REQUIRE(receive(transport, incoming) == Outcome::Received);
    REQUIRE(incoming.timed_out);
    REQUIRE(transaction_of(incoming.mad) == transaction);
  }
  CHECK(ask_counters(transport));
  CHECK(adapter.sent.size() == 1);
  CHECK(adapter.opened == 1);
}

TEST_CASE("other networks and virtual functions are passed over") {
  Kernel kernel;
  kernel.add({.name = "efa_0", .link_layer = "Unknown"});
  kernel.add({.name = "hfi1_0", .guid = 2});
  kernel.add({.name = "mlx5_0", .link_layer = "Ethernet", .guid = 3});
  kernel.add({.name = "mlx5_1", .guid = 4, .has_qp0 = false});
  kernel.add({.name = "mlx5_2", .guid = 5});
  CHECK(discovery::choose_local_ports({}) == discovery::LocalPorts{{"mlx5_2", 1}, {"mlx5_2", 1}});
  CHECK_THROWS_WITH(connect({{"mlx5_1"}}), mentions("physical function"));
  CHECK_NOTHROW(connect({{"mlx5_1"}, {"mlx5_2"}}));
}

TEST_CASE("a port that cannot be opened says why, and what to do") {
  Kernel kernel;
  auto& adapter = kernel.add({"mlx5_0"});
  adapter.open_error = EACCES;
  CHECK_THROWS_WITH(connect(), mentions("no permission") && mentions("Run as root"));
  adapter.open_error = ENOENT;
  CHECK_THROWS_WITH(connect(), mentions("container"));
  adapter.open_error = 0;
  adapter.has_qp1 = false;
  CHECK_THROWS_WITH(connect(), mentions("other device as --ca"));
  kernel.unload_ib_umad();
  CHECK_THROWS_WITH(connect(), mentions("modprobe ib_umad"));
}

}  // namespace
}  // namespace perfmgr::mad
