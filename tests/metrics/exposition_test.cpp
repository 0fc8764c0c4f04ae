#include "perfmgr/metrics/exposition.h"

#include "perfmgr/metrics/other_series.h"
#include "storage/tables/health_incidents.h"
#include "tests/support/catch.h"
#include "tests/support/small_recording.h"

namespace perfmgr::metrics {
namespace {

using test::SmallRecording;

const std::string switch_port = R"({guid="0x0000000000000010",port="1")";

std::string text_of(const LiveState& state, const std::vector<std::string>& words = {},
                    const std::vector<Series>& others = {}) {
  std::string text;
  write_exposition(state, parse_selection(words), others,
                   [&](std::string_view piece) { text += piece; });
  return text;
}

TEST_CASE("series have the exporter's names and labels") {
  SmallRecording recording;
  recording.commit_baselines(5);
  const std::string text = text_of(recording.state());
  for (
      const char* line : {
          R"(infiniband_switch_port_transmit_data_bytes_total{guid="0x0000000000000010",port="2"} 20 1700000000000)",
          R"(infiniband_hca_port_symbol_error_total{guid="0x0000000000000121",port="1"} 5 1700000000000)",
          R"(infiniband_switch_info{guid="0x0000000000000010",lid="1",switch="leaf1"} 1)",
          R"(infiniband_hca_info{guid="0x0000000000000122",lid="3",hca="node2"} 1)",
          R"(infiniband_switch_uplink_info{guid="0x0000000000000010",port="1",switch="leaf1",uplink="node1",uplink_guid="0x0000000000000121",uplink_lid="2",uplink_port="1",uplink_type="CA"} 1)",
          R"(infiniband_switch_port_rate_bytes_per_second{guid="0x0000000000000010",port="1"} 12500000000)",
          R"(infiniband_hca_raw_rate_bytes_per_second{guid="0x0000000000000121"} 12890625000)",
      }) {
    CHECK_THAT(text, mentions("\n" + std::string(line) + "\n"));
  }
  CHECK(text.find("\ninfiniband_switch_info") == text.rfind("\ninfiniband_switch_info"));
}

TEST_CASE("a clear does not lower a total") {
  SmallRecording recording;
  recording.commit_baselines(10);
  Sample& sample = recording.add_sample(SmallRecording::kSwitchPort);
  sample.cleared = {Counter::RcvErrors};
  sample.deltas[Counter::RcvErrors] = 3;
  recording.commit();
  CHECK_THAT(text_of(recording.state()), mentions("receive_errors_total" + switch_port + "} 13 "));
}

TEST_CASE("a stuck counter has no series, and is named as stuck") {
  SmallRecording recording;
  recording.commit_baselines(255, {Counter::LinkDowned, Counter::SymbolErrors});
  const std::string text = text_of(recording.state());
  CHECK_THAT(text, !mentions("link_downed_total"));
  CHECK_THAT(text, mentions("port_stuck" + switch_port + ",counter=\"link_downed\"} 1\n"));
  CHECK_THAT(text, mentions("symbol_error_total" + switch_port + "} 255 "));
  CHECK_THAT(text, !mentions("transmit_data_bytes"));
}

TEST_CASE("a pulled cable keeps its state and far end, and loses its counters once unread") {
  SmallRecording recording;
  recording.commit_baselines(1);
  recording.change_port(SmallRecording::kSwitchPort,
                        [](Port& port) { port.state = PortState::Down; });
  for (int i = 0; i < 3; ++i) recording.commit();
  const std::string text = text_of(recording.state());
  CHECK_THAT(text, mentions("infiniband_switch_port_state" + switch_port + "} 1\n"));
  CHECK_THAT(text, mentions(switch_port + ",switch=\"leaf1\",uplink=\"node1\""));
  CHECK_THAT(text, !mentions("rate_bytes_per_second" + switch_port));
  CHECK_THAT(text, !mentions("_total{"));
}

TEST_CASE("traffic that health mode no longer reads is not a flat line") {
  SmallRecording recording;
  recording.commit_baselines(1);
  recording.add_sample(SmallRecording::kSwitchPort, kErrorCounters);
  recording.commit();
  const std::string text = text_of(recording.state());
  CHECK_THAT(text, mentions("symbol_error_total" + switch_port));
  CHECK_THAT(text, !mentions("transmit_data_bytes_total" + switch_port));
}

TEST_CASE("stalled time starts a new series when a tick changes its worth") {
  SmallRecording recording;
  recording.commit_baselines(3'125'000'000, {Counter::XmitWait});
  const auto seconds = [&](const std::string& tick) {
    const std::string series = switch_port + R"(,estimate="false",tick_ps=")" + tick + "\"} ";
    const std::string text = text_of(recording.state());
    REQUIRE_THAT(text, mentions(series));
    return std::stod(text.substr(text.find(series) + series.size()));
  };
  CHECK(seconds("640") == Approx(2));
  recording.change_port(SmallRecording::kSwitchPort,
                        [](Port& port) { port.rate.speed = Speed::HDR; });
  recording.commit();
  CHECK(seconds("320") == Approx(1));
}

TEST_CASE("a name cannot leave its label") {
  SmallRecording recording;
  recording.rename(SmallRecording::kSwitch, R"(a"} 1 \)");
  recording.commit_baselines(1);
  CHECK_THAT(text_of(recording.state()), mentions(R"(switch="a\"} 1 \\"} 1)"));
}

TEST_CASE("a shard exports only its own ports") {
  SmallRecording recording;
  recording.commit_baselines(1);
  LiveState state = recording.state();
  state.is_ours = [](const Topology&, PortKey port) { return port.number == 2; };
  const std::string text = text_of(state);
  CHECK_THAT(text, mentions("port=\"2\""));
  CHECK_THAT(text, !mentions(",port=\"1\""));
  CHECK_THAT(text, !mentions("infiniband_switch_info"));
}

TEST_CASE("families can be chosen by group and by kind of node") {
  SmallRecording recording;
  recording.commit_baselines(1);
  const std::string text = text_of(recording.state(), {"bytes, Stall", "switch"});
  CHECK_THAT(text, mentions("receive_data_bytes") && mentions("transmit_wait"));
  CHECK_THAT(text, !mentions("_hca_") && !mentions("packets") && !mentions("uplink"));
  CHECK_THROWS_WITH(text_of(recording.state(), {"erors"}), mentions("Did you mean 'errors'?"));
}

TEST_CASE("readings that are minutes apart take the time of the scrape") {
  SmallRecording recording;
  recording.commit_baselines(5);
  LiveState state = recording.state();
  state.run.interval = std::chrono::minutes(5);
  CHECK_THAT(text_of(state), mentions("symbol_error_total" + switch_port + "} 5\n"));
}

TEST_CASE("a detail counter has a series from its first growth until it sticks") {
  SmallRecording recording;
  recording.commit_baselines(1);
  LiveState state = recording.state();
  const auto grown = [](Counter counter, uint64_t delta,
                        PortKey port = SmallRecording::kSwitchPort) {
    return DetailSample{.port = port, .counter = counter, .delta = delta};
  };
  const auto details = [&](const std::vector<DetailSample>& samples) {
    state.details.add(samples);
    const std::vector<std::string> words{"details"};
    return text_of(state, words, other_series(state, parse_selection(words), recording.path()));
  };
  CHECK(details({}).empty());
  constexpr Counter kFec = Counter::FecCorrectedBlocks;
  details({grown(kFec, 1, {SmallRecording::kSwitch, 2}), grown(kFec, 3), grown(kFec, 4)});
  const std::string text = details({grown(Counter(index(Counter::Vl0XmitWait) + 3), 9),
                                    grown(kFec, 2, SmallRecording::kAdapterPort), grown(kFec, 10),
                                    grown(Counter::RcvLoopingErrors, 1)});
  CHECK_THAT(text, mentions("switch_port_fec_corrected_blocks_total" + switch_port + "} 17\n"));
  CHECK_THAT(text, mentions(R"(hca_port_fec_corrected_blocks_total{guid="0x0000000000000121")"));
  CHECK_THAT(text, mentions("port_vl_transmit_wait_total" + switch_port + ",vl=\"3\"} 9\n"));
  CHECK(text.find("looping_errors") < text.find("fec_corrected"));
  DetailSample last = grown(Counter::RcvLoopingErrors, 65534);
  last.saturated = true;
  CHECK_THAT(details({last}), !mentions("looping"));
}

TEST_CASE("an open incident is a series, and counts unless it is silenced") {
  SmallRecording recording;
  recording.commit_baselines(1);
  Incident incident{.subject = SmallRecording::kSwitchPort,
                    .other = SmallRecording::kAdapterPort,
                    .since = SmallRecording::kStart,
                    .findings = {{.rule = Rule::Flapping, .severity = Severity::Critical}}};
  const auto health = [&] {
    storage::save_incident(recording.database(), incident);
    const LiveState state = recording.state();
    return text_of(state, {"health"}, other_series(state, {}, recording.path()));
  };
  CHECK_THAT(health(), mentions("perfmgr_open_incidents{severity=\"critical\"} 1\n") &&
                           mentions(R"(rule="flapping",severity="critical",silenced="false")") &&
                           mentions(R"(port="1",uplink="node1",uplink_port="1"} 1700000000)"));
  incident.silenced_until = wall_time() + std::chrono::hours(1);
  CHECK_THAT(health(), mentions("perfmgr_open_incidents{severity=\"critical\"} 0\n") &&
                           mentions("silenced=\"true\""));
}

}  // namespace
}  // namespace perfmgr::metrics
