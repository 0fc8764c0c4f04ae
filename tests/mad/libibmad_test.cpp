// Holds the wire format against libibmad's field tables, which this project did not write.
#include <infiniband/mad.h>

#include <random>

#include "perfmgr/mad/attributes.h"
#include "perfmgr/mad/p_key.h"
#include "tests/support/catch.h"

using namespace perfmgr;
using namespace perfmgr::mad;
using enum Counter;

namespace {

Mad noise(unsigned seed) {
  Mad mad;
  std::mt19937 random(seed);
  for (uint8_t& byte : mad) byte = random();
  return mad;
}

uint8_t* data_of(Mad& mad) { return &mad[IB_PC_DATA_OFFS]; }

// The field that libibmad prints under a counter's IBA name.
MAD_FIELDS field_named(Counter counter, int first, int last) {
  for (int field = first; field < last; ++field) {
    if (info(counter).iba_name == mad_field_name(MAD_FIELDS(field))) return MAD_FIELDS(field);
  }
  FAIL("libibmad has no " << info(counter).iba_name);
  return IB_NO_FIELD;
}

Capabilities announced(uint32_t mask, uint32_t mask2) {
  Mad mad = noise(1);
  mad_set_field(data_of(mad), 0, IB_CPI_CAPMASK_F, mask);
  mad_set_field(data_of(mad), 0, IB_CPI_CAPMASK2_F, mask2);
  return decode_capabilities(pma_data(mad));
}

}  // namespace

TEST_CASE("PortCounters decodes as libibmad reads it") {
  Mad mad = noise(GENERATE(range(1U, 20U)));
  const CounterSet counters = announced(0x9000, 0).narrow;
  Reading reading{};
  decode_counters(PmaAttribute::PortCounters, pma_data(mad), counters, reading);
  REQUIRE(counters == kSweptCounters - CounterSet::range(UnicastXmitPackets, MulticastRcvPackets));
  for (const Counter counter : counters - CounterSet{Qp1Dropped}) {
    const MAD_FIELDS field = field_named(counter, IB_PC_FIRST_F, IB_PC_LAST_F);
    CHECK(reading.values[counter] == mad_get_field(data_of(mad), 0, field));
  }
  // libibmad gives VL15Dropped for this one.
  CHECK(reading.values[Qp1Dropped] == data_of(mad)[20] * 256U + data_of(mad)[21]);
}

TEST_CASE("PortCountersExtended decodes as libibmad reads it") {
  Mad mad = noise(GENERATE(range(1U, 20U)));
  Reading reading{};
  decode_counters(PmaAttribute::PortCountersExtended, pma_data(mad), kSweptCounters, reading);
  for (const Counter counter : kSweptCounters) {
    const MAD_FIELDS field = kTrafficCounters.has(counter)
                                 ? field_named(counter, IB_PC_EXT_FIRST_F, IB_PC_EXT_LAST_F)
                                 : field_named(counter, IB_PC_EXT_ERR_SYM_F, IB_PC_EXT_ERR_LAST_F);
    CHECK(reading.values[counter] == mad_get_field64(data_of(mad), 0, field));
  }
}

TEST_CASE("details and optional counters decode as libibmad reads them") {
  using enum PmaAttribute;
  const auto [attribute, first, count] = GENERATE(table<PmaAttribute, int, size_t>({
      {PortRcvErrorDetails, IB_PC_RCV_LOCAL_PHY_ERR_F, 6},
      {PortXmitDiscardDetails, IB_PC_XMT_INACT_DISC_F, 4},
      {PortVlXmitWaitCounters, IB_PC_PORT_VL_XMIT_WAIT0_F, 16},
      {PortRcvConCtrl, IB_PC_RCV_CON_CTRL_PKT_RCV_FECN_F, 2},
      {PortXmitConCtrl, IB_PC_XMIT_CON_CTRL_TIME_CONG_F, 1},
      {PortExtendedSpeedsCounters, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, 2},
  }));
  Mad mad = noise(3);
  const auto values = decode_details(attribute, pma_data(mad), true).counters;
  REQUIRE(values.size() == count);
  for (size_t i = 0; i < count; ++i) {
    CHECK(values[i].value == mad_get_field(data_of(mad), 0, MAD_FIELDS(first + i)));
  }
}

TEST_CASE("without Reed-Solomon FEC, blocks are added up over the lanes") {
  Mad mad{};
  mad_set_field(data_of(mad), 0, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F, 5);
  mad_set_field(data_of(mad), 0, IB_PESC_FEC_CORR_BLOCK_CTR_LANE11_F, 6);
  mad_set_field(data_of(mad), 0, IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE3_F, 7);
  const bool device_has_rs_fec = GENERATE(false, true);
  const SlowReading details =
      decode_details(PmaAttribute::PortExtendedSpeedsCounters, pma_data(mad), device_has_rs_fec);
  CHECK(details.counters.at(0).value == 11);
  CHECK(details.counters.at(1).value == 7);
  CHECK(details.layout == 0);
}

TEST_CASE("corrected symbols under Reed-Solomon FEC are not taken for blocks") {
  Mad mad{};
  mad_set_field(data_of(mad), 0, IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE0_F, 5);
  mad_set_field(data_of(mad), 0, IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F, 5);
  const SlowReading details =
      decode_details(PmaAttribute::PortExtendedSpeedsCounters, pma_data(mad), true);
  CHECK(details.layout == kRsFecLayout);
  CHECK(details.counters.at(0).value == 0);
}

TEST_CASE("the tick, the manager and a redirection decode as libibmad reads them") {
  Mad mad = noise(4);
  uint8_t* data = data_of(mad);
  CHECK(decode_tick(pma_data(mad)) == mad_get_field(data, 0, IB_PSC_TICK_F));
  CHECK(raw(decode_manager_lid(smp_data(mad))) == mad_get_field(data, 0, IB_PORT_SMLID_F));

  mad_set_field(data, 0, IB_CPI_REDIRECT_LID_F, 77);
  const Address to = decode_redirection(pma_data(mad)).value();
  CHECK(to.lid == Lid{77});
  CHECK(to.qp == mad_get_field(data, 0, IB_CPI_REDIRECT_QP_F));
  CHECK(to.q_key == mad_get_field(data, 0, IB_CPI_REDIRECT_QKEY_F));
  CHECK(to.sl == mad_get_field(data, 0, IB_CPI_REDIRECT_SL_F));
  CHECK(to.p_key == mad_get_field(data, 0, IB_CPI_REDIRECT_PKEY_F));
  mad_set_field(data, 0, IB_CPI_REDIRECT_LID_F, 0);
  CHECK_FALSE(decode_redirection(pma_data(mad)));
}

TEST_CASE("the masks of real hardware choose the right attributes") {
  const CounterSet no_qp1 = kSweptCounters - CounterSet{Qp1Dropped};
  CHECK(announced(0x5300, 2).wide == no_qp1);
  CHECK(announced(0x5300, 2).narrow.empty());
  CHECK(announced(0x5A00, 0).wide == kTrafficCounters);
  CHECK(announced(0x5A00, 0).narrow == no_qp1 - kTrafficCounters);
  CHECK(announced(0x1600, 0).wide == kTrafficCounters);
  CHECK(announced(0x0400, 0).wide == CounterSet::range(XmitBytes, RcvPackets));
  CHECK(announced(0x0000, 2).wide.empty());
  CHECK_FALSE(announced(0x0000, 0).narrow.has(XmitWait));
  CHECK_FALSE(announced(0x0200, 0).optional_attributes);
  CHECK(announced(0x5300, 2).without_extended().narrow == announced(0x1000, 0).narrow);
}

TEST_CASE("a directed query is a Get as libibmad reads it") {
  const std::array<uint8_t, 3> hops{1, 17, 4};
  Mad mad = make_get({SmpAttribute::PortInfo, 9, 0xFEDCBA9876543210}, hops).mad;
  set_transaction(mad, 0xCAFE0001);
  const auto field = [&](MAD_FIELDS name) { return mad_get_field(mad.data(), 0, name); };
  CHECK(field(IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS);
  CHECK(field(IB_MAD_METHOD_F) == IB_MAD_METHOD_GET);
  CHECK(field(IB_MAD_ATTRID_F) == IB_ATTR_PORT_INFO);
  CHECK(field(IB_MAD_ATTRMOD_F) == 9);
  CHECK(field(IB_DRSMP_HOPCNT_F) == 3);
  CHECK(field(IB_DRSMP_DRSLID_F) == 0xFFFF);
  CHECK(field(IB_DRSMP_DRDLID_F) == 0xFFFF);
  CHECK(mad_get_field64(mad.data(), 0, IB_MAD_MKEY_F) == 0xFEDCBA9876543210);
  CHECK(mad_get_field64(mad.data(), 0, IB_MAD_TRID_F) == 0xCAFE0001);
  std::array<uint8_t, 64> path{};
  mad_get_array(mad.data(), 0, IB_DRSMP_PATH_F, path.data());
  CHECK(path == std::array<uint8_t, 64>{0, 1, 17, 4});
}

TEST_CASE("a Get of each class has its key and payload where libibmad has them") {
  Get get{MadClass::Vendor, 0x51, 0x12345678, 0xFEDCBA9876543210, 0x30, {7}};
  Mad mad = make_get(get, Lid{9}, 0).mad;
  const auto field = [&](MAD_FIELDS name) { return mad_get_field(mad.data(), 0, name); };
  CHECK(field(IB_MAD_MGMTCLASS_F) == IB_VENDOR_RANGE1_START_CLASS + 1);
  CHECK(field(IB_MAD_CLASSVER_F) == 1);
  CHECK(field(IB_MAD_ATTRMOD_F) == 0x12345678);
  CHECK(mad_get_field64(mad.data(), 0, IB_MAD_MKEY_F) == get.key);
  CHECK(mad[IB_VENDOR_RANGE1_DATA_OFFS + sizeof get.key] == 7);

  get.mad_class = MadClass::SubnetAdministration;
  mad = make_get(get, Lid{9}, 0).mad;
  CHECK(field(IB_MAD_MGMTCLASS_F) == IB_SA_CLASS);
  CHECK(field(IB_MAD_CLASSVER_F) == 2);
  CHECK(field(IB_MAD_METHOD_F) == IB_MAD_METHOD_GET);
  CHECK(field(IB_SA_RMPP_VERS_F) == 0);
  CHECK(mad_get_field64(mad.data(), 0, IB_SA_COMPMASK_F) == 0x30);
  CHECK(mad[IB_SA_DATA_OFFS] == 7);
  CHECK(payload_of(mad).data() == &mad[IB_SA_DATA_OFFS]);
}

TEST_CASE("a reply with any status gives no data") {
  const auto [status, expected] = GENERATE(table<uint8_t, Result>({
      {0x00, Result::Good},
      {0x01, Result::Busy},
      {0x02, Result::Redirected},
      {0x04, Result::Unsupported},
      {0x08, Result::Unsupported},
      {0x0C, Result::Unsupported},
      {0x1C, Result::Refused},
  }));
  Incoming reply{.length = 256};
  make_get(reply.mad, PmaAttribute::PortCounters, 3);
  const Question asked = question_of(reply.mad);
  CHECK(judge_reply(reply, asked) == Result::Malformed);  // an echo of the request
  mad_set_field(reply.mad.data(), 0, IB_MAD_RESPONSE_F, 1);
  mad_set_field(reply.mad.data(), 0, IB_MAD_STATUS_F, status);
  CHECK(judge_reply(reply, asked) == expected);
}

TEST_CASE("the full member's P_Key is looked up wherever it is") {
  const std::array<uint16_t, 4> table{0x8001, 0x7FFF, 0xFFFF, 0x0002};
  CHECK(find_p_key(table, kDefaultPKey) == 2);
  CHECK(find_p_key(table, 0x0001) == 0);
  CHECK(find_p_key(table, 0x8002) == 3);
  CHECK_FALSE(find_p_key(table, 0x0003));
}
