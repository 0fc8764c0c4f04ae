#include "tests/sim/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::sim {
namespace {

using enum Counter;

struct Fields {
  Counter counter;
  MAD_FIELDS narrow;
  uint64_t ceiling;
  MAD_FIELDS wide;
};

// libibmad misplaces the narrow QP1Dropped.
constexpr Fields kFields[] = {
    {XmitBytes, IB_PC_XMT_BYTES_F, UINT32_MAX, IB_PC_EXT_XMT_BYTES_F},
    {RcvBytes, IB_PC_RCV_BYTES_F, UINT32_MAX, IB_PC_EXT_RCV_BYTES_F},
    {XmitPackets, IB_PC_XMT_PKTS_F, UINT32_MAX, IB_PC_EXT_XMT_PKTS_F},
    {RcvPackets, IB_PC_RCV_PKTS_F, UINT32_MAX, IB_PC_EXT_RCV_PKTS_F},
    {UnicastXmitPackets, IB_NO_FIELD, 0, IB_PC_EXT_XMT_UPKTS_F},
    {UnicastRcvPackets, IB_NO_FIELD, 0, IB_PC_EXT_RCV_UPKTS_F},
    {MulticastXmitPackets, IB_NO_FIELD, 0, IB_PC_EXT_XMT_MPKTS_F},
    {MulticastRcvPackets, IB_NO_FIELD, 0, IB_PC_EXT_RCV_MPKTS_F},
    {SymbolErrors, IB_PC_ERR_SYM_F, 65535, IB_PC_EXT_ERR_SYM_F},
    {LinkErrorRecoveries, IB_PC_LINK_RECOVERS_F, 255, IB_PC_EXT_LINK_RECOVERS_F},
    {LinkDowned, IB_PC_LINK_DOWNED_F, 255, IB_PC_EXT_LINK_DOWNED_F},
    {RcvErrors, IB_PC_ERR_RCV_F, 65535, IB_PC_EXT_ERR_RCV_F},
    {RcvRemotePhysicalErrors, IB_PC_ERR_PHYSRCV_F, 65535, IB_PC_EXT_ERR_PHYSRCV_F},
    {RcvSwitchRelayErrors, IB_PC_ERR_SWITCH_REL_F, 65535, IB_PC_EXT_ERR_SWITCH_REL_F},
    {XmitDiscards, IB_PC_XMT_DISCARDS_F, 65535, IB_PC_EXT_XMT_DISCARDS_F},
    {XmitConstraintErrors, IB_PC_ERR_XMTCONSTR_F, 255, IB_PC_EXT_ERR_XMTCONSTR_F},
    {RcvConstraintErrors, IB_PC_ERR_RCVCONSTR_F, 255, IB_PC_EXT_ERR_RCVCONSTR_F},
    {LocalLinkIntegrityErrors, IB_PC_ERR_LOCALINTEG_F, 15, IB_PC_EXT_ERR_LOCALINTEG_F},
    {ExcessiveBufferOverruns, IB_PC_ERR_EXCESS_OVR_F, 15, IB_PC_EXT_ERR_EXCESS_OVR_F},
    {Vl15Dropped, IB_PC_VL15_DROPPED_F, 65535, IB_PC_EXT_VL15_DROPPED_F},
    {Qp1Dropped, IB_NO_FIELD, 0, IB_PC_EXT_QP1_DROP_F},
    {XmitWait, IB_PC_XMT_WAIT_F, UINT32_MAX, IB_PC_EXT_XMT_WAIT_F},
};

TEST_CASE("each counter is where libibmad looks for it, and sticks at its ceiling") {
  for (const Fields& moved : kFields) {
    for (const uint64_t count : {uint64_t{9}, uint64_t{0x0102030405060708}}) {
      Bench bench(silent(), fat_tree(4, 1));
      const PortKey port = bench.far_end(bench.host(1));
      bench.fabric.add(port, moved.counter, count);
      Reply narrow = bench.get(port);
      Reply wide = bench.get(port, IB_GSI_PORT_COUNTERS_EXT);
      for (const Fields& read : kFields) {
        INFO(info(moved.counter).name << " seen as " << info(read.counter).name);
        const uint64_t expected = read.counter == moved.counter ? count : 0;
        CHECK(wide.field64(read.wide) == expected);
        if (read.narrow == IB_NO_FIELD) continue;
        CHECK(narrow.field(read.narrow) == std::min(expected, read.ceiling));
      }
      CHECK((narrow.mad[64 + 21] != 0) == (moved.counter == Qp1Dropped));
    }
  }
}

TEST_CASE("each detail is where libibmad looks for it") {
  struct Run {
    Counter first;
    unsigned attribute;
    MAD_FIELDS field;
    unsigned count;
  };
  constexpr Run kRuns[] = {
      {RcvLocalPhysicalErrors, IB_GSI_PORT_RCV_ERROR_DETAILS, IB_PC_RCV_LOCAL_PHY_ERR_F, 6},
      {InactiveDiscards, IB_GSI_PORT_XMIT_DISCARD_DETAILS, IB_PC_XMT_INACT_DISC_F, 4},
      {FecCorrectedBlocks, IB_GSI_PORT_EXT_SPEEDS_COUNTERS, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, 2},
      {RcvFecn, IB_GSI_PORT_RCV_CON_CTRL, IB_PC_RCV_CON_CTRL_PKT_RCV_FECN_F, 2},
      {XmitTimeCongested, IB_GSI_PORT_XMIT_CON_CTRL, IB_PC_XMIT_CON_CTRL_TIME_CONG_F, 1},
      {Vl0XmitWait, IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS, IB_PC_PORT_VL_XMIT_WAIT0_F, 16}};
  Bench bench;
  const PortKey port = bench.far_end(bench.host(1));
  for (size_t i = kSweptCount; i < kCounterCount; ++i) bench.fabric.add(port, Counter(i), 300 + i);
  for (const Run& run : kRuns) {
    Reply reply = bench.get(port, run.attribute);
    for (unsigned i = 0; i < run.count; ++i) {
      CHECK(reply.field(MAD_FIELDS(run.field + i)) == 300 + index(run.first) + i);
    }
  }
}

TEST_CASE("FEC blocks are counted by lane unless the link has Reed-Solomon coding") {
  Bench bench;
  const PortKey port = bench.host(1);
  bench.fabric.add(port, FecUncorrectableBlocks, 5);
  CHECK(
      bench.get(port, IB_GSI_PORT_EXT_SPEEDS_COUNTERS).field(IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F) ==
      5);
  bench.fabric.set_rate(port, {4, Speed::FDR});
  Reply reply = bench.get(port, IB_GSI_PORT_EXT_SPEEDS_COUNTERS);
  CHECK(reply.field(IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F) == 3);
  CHECK(reply.field(IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE1_F) == 2);
  CHECK(reply.field(IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F) == 0);
}

TEST_CASE("each generation announces what it has, and has no more") {
  struct Generation {
    Hardware hardware;
    unsigned mask;
    unsigned mask2;
    unsigned wide_fields;
  };
  for (const Generation generation : {Generation{Hardware::Legacy, 0, 0, 0},
                                      {Hardware::NoIetf, 0x1400, 0, 4},
                                      {Hardware::Extended, 0x5A00, 0, 8},
                                      {Hardware::HostDriver, 0x0200, 0, 8},
                                      {Hardware::Modern, 0xD200, 2, 22}}) {
    Bench bench(silent(generation.hardware));
    for (const Counter counter : kSweptCounters) bench.fabric.add(bench.host(1), counter, 1);
    Reply capabilities = bench.get(bench.host(1), CLASS_PORT_INFO);
    CHECK(capabilities.field(IB_CPI_CAPMASK_F) == generation.mask);
    CHECK(capabilities.field(IB_CPI_CAPMASK2_F) == generation.mask2);
    Reply wide = bench.get(bench.host(1), IB_GSI_PORT_COUNTERS_EXT);
    CHECK(wide.status() == (generation.wide_fields == 0 ? 0x0C : 0));
    uint64_t filled = 0;
    for (const Fields& fields : kFields) filled += wide.field64(fields.wide);
    CHECK(filled == generation.wide_fields);
  }
}

TEST_CASE("the host driver answers any attribute with PortCounters, without traffic or echo") {
  Bench bench(silent(Hardware::HostDriver));
  bench.fabric.add(bench.host(1), SymbolErrors, 7);
  bench.fabric.add(bench.host(1), XmitBytes, 7);
  Reply reply = bench.get(bench.host(1), IB_GSI_PORT_RCV_CON_CTRL);
  CHECK(reply.status() == 0);
  CHECK(reply.field(IB_PC_PORT_SELECT_F) == 0);
  CHECK(reply.field(IB_PC_ERR_SYM_F) == 7);
  CHECK(reply.field(IB_PC_XMT_BYTES_F) == 0);
}

TEST_CASE("a Set or a port that is not there gets an error status") {
  Bench bench;
  const PortKey port = bench.far_end(bench.host(1));
  mad::Mad set = bench.counter_request(port);
  mad_set_field(set.data(), 0, IB_MAD_METHOD_F, IB_MAD_METHOD_SET);
  CHECK(bench.ask(set, {bench.lid(port)}).status() == 0x08);
  CHECK(bench.fabric.requests().not_gets == 1);
  CHECK(bench.ask(bench.counter_request({port.node, 9}), {bench.lid(port)}).status() == 0x1C);
}

TEST_CASE("a directed route reaches the node that the cables lead to") {
  Bench bench;
  const PortKey neighbour = bench.host(2);
  Reply reply = bench.directed({1, 3});
  CHECK(reply.header(IB_DRSMP_DIRECTION_F) == 1);
  CHECK(reply.status() == 0);
  CHECK(reply.field64(IB_NODE_GUID_F) == raw(neighbour.node));
  CHECK(reply.field64(IB_NODE_PORT_GUID_F) == raw(bench.topology.port(neighbour)->guid));
  CHECK(reply.field(IB_NODE_TYPE_F) == IB_NODE_CA);
  CHECK(reply.field(IB_NODE_DEVID_F) == 0x101B);
  CHECK(reply.field(IB_NODE_VENDORID_F) == 0x2C9);
  CHECK(bench.directed({1, 6}).field(IB_NODE_LOCAL_PORT_F) == 1);
  CHECK(bench.directed({}).field64(IB_NODE_GUID_F) == raw(bench.topology.origin.node));
  const Reply description = bench.directed({1, 3}, IB_ATTR_NODE_DESC);
  CHECK(std::string(reinterpret_cast<const char*>(&description.mad[64])) == "node00003 mlx5_0");
  CHECK(bench.directed({1, 3, 1}).timed_out);  // adapters do not forward
  bench.fabric.link_down(neighbour);
  CHECK(bench.directed({1, 3}).timed_out);
}

TEST_CASE("PortInfo shows state, width and speed, with a switch's LID on port 0 alone") {
  Bench bench;
  const PortKey port = bench.far_end(bench.host(1));
  CHECK(bench.smp(port, IB_ATTR_PORT_INFO, 0).field(IB_PORT_LID_F) == raw(bench.lid(port)));
  CHECK((bench.smp(port, IB_ATTR_PORT_INFO, 0).field(IB_PORT_CAPMASK_F) & 0x4000) != 0);

  bench.fabric.set_rate(port, {2, Speed::EDR});
  Reply reply = bench.smp(port, IB_ATTR_PORT_INFO, port.number);
  CHECK(reply.field(IB_PORT_LID_F) == 0);
  CHECK(reply.field(IB_PORT_STATE_F) == 4);
  CHECK(reply.field(IB_PORT_LINK_WIDTH_ACTIVE_F) == 16);
  CHECK(reply.field(IB_PORT_LINK_WIDTH_SUPPORTED_F) == (1 | 2 | 16));
  CHECK(reply.field(IB_PORT_LINK_SPEED_ACTIVE_F) == 4);
  CHECK(reply.field(IB_PORT_LINK_SPEED_EXT_ACTIVE_F) == 2);
  CHECK(reply.field(IB_PORT_LINK_SPEED_EXT_ENABLED_F) == 7);

  bench.fabric.link_down(port);
  CHECK(bench.smp(port, IB_ATTR_PORT_INFO, port.number).field(IB_PORT_STATE_F) == 1);
}

TEST_CASE("SMPs with the wrong M_Key go unanswered") {
  Settings settings = silent();
  settings.m_key = 0xABCDEF;
  Bench bench(settings);
  const PortKey host = bench.host(1);
  CHECK(bench.smp(host, IB_ATTR_NODE_INFO).timed_out);
  mad::Mad keyed = bench.request(IB_SMI_CLASS, IB_ATTR_NODE_INFO);
  mad_set_field64(keyed.data(), 0, IB_MAD_MKEY_F, settings.m_key);
  CHECK_FALSE(bench.ask(keyed, {.lid = bench.lid(host), .qp = 0}).timed_out);
}

}  // namespace
}  // namespace perfmgr::sim
