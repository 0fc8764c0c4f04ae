#include <algorithm>
#include <bit>

#include "fabric/phy.h"
#include "fabric/properties.h"
#include "perfmgr/sweep/background_query.h"

// The background queries of NVIDIA's vendor class. GeneralInfo says whether a device has registers,
// a search then finds how they index its ports, and every other row waits for one of these two.
namespace perfmgr::sweep {
namespace {

using mad::Page;
using Per = BackgroundQuery::Per;

constexpr std::string_view kGeneralInfo = "general info", kLocalPorts = "local ports";

template <bool RegisterGroups::*Group>
bool reads(const Settings& settings) {
  return settings.registers.*Group;
}
bool reads_any(const Settings& settings) { return settings.registers != RegisterGroups::none(); }

template <int Intervals>
Milliseconds every(const Settings& settings) {
  return settings.optional.interval * Intervals;
}

PortFacts& port_facts(const Subject& subject, unsigned number) {
  if (number >= subject.facts.ports.size()) subject.facts.ports.resize(number + 1);
  return subject.facts.ports[number];
}
PortFacts& port_facts(const Subject& subject) { return port_facts(subject, subject.port.number); }

// Other vendors may use the class for something else. Bull sells NVIDIA's devices under its own ID.
bool is_nvidia(const Subject& subject) {
  const Node& node = subject.node;
  return (node.vendor_id == 0x2C9 || node.vendor_id == 0x119F) &&
         (node.is_switch() || node.type == NodeType::Adapter);
}
bool has_registers(const Subject& subject) { return subject.facts.has_registers; }
bool is_adapter(const Subject& subject) { return !subject.node.is_switch(); }
bool is_switch(const Subject& subject) { return has_registers(subject) && !is_adapter(subject); }

// An adapter that has these registers shows each of its ports as a node with one port.
uint8_t local_port(const Subject& subject) {
  return is_adapter(subject) ? subject.port.number == 1 : port_facts(subject).local_port;
}
bool has_local_port(const Subject& subject) {
  return has_registers(subject) && local_port(subject) != 0;
}
bool is_switch_port(const Subject& subject) {
  return !is_adapter(subject) && has_local_port(subject);
}
bool is_up(const Subject& subject) { return subject.port.up() && has_local_port(subject); }
bool link_retransmits(const Subject& subject) {
  return is_up(subject) && port_facts(subject).retransmits;
}
bool link_has_fec(const Subject& subject) { return is_up(subject) && port_facts(subject).has_fec; }

template <Page Wanted>
void ask(const QueryRun&, const Subject& subject, mad::Get& get) {
  mad::ask_for(Wanted, local_port(subject), get);
}

SlowReading& reading_of(QueryRun& run, Page page) {
  run.reading().source = page == Page::BitErrors ? kBitErrorSource : 0x200 + unsigned(page);
  return run.reading();
}

template <Page Read, void (*Decode)(mad::RegisterData, SlowReading&)>
void take(QueryRun& run, const Subject&, const mad::Mad& reply) {
  Decode(mad::register_data(reply), reading_of(run, Read));
}

void take_general_info(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  subject.facts.has_registers = mad::announces_registers(reply);
  run.reading().source = kBitErrorSource + 1;
  if (subject.settings.registers.devices) mad::decode_general_info(reply, run.reading());
}

// As mlxlink does, each local port is asked for its number. No switch has more than two for each
// port, and the first that claims a number has it.
void ask_port_number(const QueryRun& run, const Subject&, mad::Get& get) {
  mad::ask_for(Page::PortNumber, run.step + 1, get);
}

void take_port_number(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  const unsigned ports = subject.node.port_count;
  const unsigned number = mad::decode_port_number(mad::register_data(reply));
  run.steps = std::min(2 * ports + 2, unsigned{UINT8_MAX} - 1);
  if (number == 0 || number > ports || port_facts(subject, number).local_port) return;
  port_facts(subject, number).local_port = run.step + 1;
  const auto found = std::ranges::count_if(subject.facts.ports, &PortFacts::local_port);
  if (found == ports) run.steps = 0;
}

void take_fec_mode(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  const std::string_view mode = mad::decode_fec_mode(mad::register_data(reply));
  port_facts(subject).retransmits = retransmits(mode);
  port_facts(subject).has_fec = mode != fec_mode_name(0);
  reading_of(run, Page::LinkMode).properties = {
      {Property::FecMode, mode.empty() ? PropertyContent() : PropertyContent(std::string(mode))}};
}

void ask_histogram(const QueryRun& run, const Subject& subject, mad::Get& get) {
  mad::ask_for(run.step == 0 ? Page::HistogramBins : Page::Histogram, local_port(subject), get);
}

void take_histogram(QueryRun& run, const Subject&, const mad::Mad& reply) {
  if (run.step > 0) {
    return mad::decode_histogram(mad::register_data(run.replies[0]), mad::register_data(reply),
                                 reading_of(run, Page::Histogram));
  }
  run.replies.push_back(reply);
  if (mad::has_histogram(mad::register_data(reply))) run.steps = 2;
}

void take_last_drop(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  SlowReading& reading = reading_of(run, Page::LastDrop);
  if (!mad::decode_last_drop(mad::register_data(reply), reading)) return;
  const auto drops = double(subject.counters.values[Counter::LinkDowned]);
  reading.properties.push_back({Property::DropNumber, drops});
}

void take_module_lanes(QueryRun&, const Subject& subject, const mad::Mad& reply) {
  port_facts(subject).module_lanes = mad::decode_module_lanes(mad::register_data(reply));
}

// A device's first module with light is read a second time, in the other unit.
void ask_module(const QueryRun& run, const Subject& subject, mad::Get& get) {
  mad::ask_for(run.step == 0 ? Page::ModuleInMicrowatts : Page::Module, local_port(subject), get);
}

void take_module(QueryRun& run, const Subject& subject, const mad::Mad& reply) {
  mad::LightUnit& unit = subject.facts.light_unit;
  mad::RegisterData data = mad::register_data(reply);
  if (run.step > 0) {
    const mad::RegisterData first = mad::register_data(run.replies[0]);
    unit = mad::find_light_unit(data, first);
    data = first;
  } else if (unit == mad::LightUnit::Unknown && mad::has_light_limits(data)) {
    run.replies.push_back(reply);
    run.steps = 2;
    return;
  }
  // Without a link there is no light to judge.
  const auto lanes = subject.port.up() ? port_facts(subject).module_lanes : mad::ModuleLanes();
  mad::decode_module(data, unit, lanes, reading_of(run, Page::Module));
}

// The steps: which fans there are, which are out of range, and then the speed of each.
unsigned fan_at(const QueryRun& run) {
  unsigned fans = mad::decode_fans(mad::register_data(run.replies[0]));
  for (unsigned step = 2; step < run.step; ++step) fans &= fans - 1;
  return std::countr_zero(fans);
}

void ask_fans(const QueryRun& run, const Subject&, mad::Get& get) {
  if (run.step < 2) return mad::ask_for(run.step == 0 ? Page::Fans : Page::FanAlarms, 0, get);
  mad::ask_for(Page::FanSpeed, fan_at(run), get);
}

void take_fans(QueryRun& run, const Subject&, const mad::Mad& reply) {
  const mad::RegisterData data = mad::register_data(reply);
  if (run.step == 0 && mad::decode_fans(data))
    run.steps = 2 + std::popcount(mad::decode_fans(data));
  if (run.step < 2) return run.replies.push_back(reply);
  SlowReading& reading = reading_of(run, Page::Fans);
  mad::decode_fan_speed(data, fan_at(run), reading);
  if (run.step + 1 < run.steps) return;
  mad::add_failed_fans(mad::decode_fan_alarms(mad::register_data(run.replies[1])), reading);
}

constexpr auto kVendor = mad::MadClass::Vendor;
constexpr CounterSet kLinkChange{Counter::LinkDowned};

// In the order of their worth, since a run from cron may not have time for all. The periods keep
// the cost within a tenth of the sweep's; `tools/bench registers` measures it.
constexpr BackgroundQuery kQueries[] = {
    {.name = kGeneralInfo,
     .mad_class = kVendor,
     .attribute = mad::kGeneralInfo,
     .per = Per::Device,
     .enabled = reads_any,
     .applies = is_nvidia,
     .period = every<6>,
     .triggers = kLinkChange,
     .at_start = true,
     .rations_probes = true,
     .decode = take_general_info},
    {.name = kLocalPorts,
     .mad_class = kVendor,
     .steps = 4,  // until one answers
     .prepare = ask_port_number,
     .per = Per::Device,
     .after = kGeneralInfo,
     .applies = has_registers,
     .needless = is_adapter,
     .decode = take_port_number,
     .skips_refused_steps = true},
    {.name = "bit errors",
     .mad_class = kVendor,
     .prepare = ask<Page::BitErrors>,
     .enabled = reads<&RegisterGroups::error_rates>,
     .after = kLocalPorts,
     .applies = is_up,
     .period = every<1>,
     .at_start = true,
     .decode = take<Page::BitErrors, mad::decode_bit_errors>},
    {.name = "last drop",
     .mad_class = kVendor,
     .prepare = ask<Page::LastDrop>,
     .enabled = reads<&RegisterGroups::drops>,
     .after = kLocalPorts,
     .applies = has_local_port,
     .triggers = kLinkChange,
     .needs_baseline = true,
     .decode = take_last_drop},
    {.name = "FEC mode",
     .mad_class = kVendor,
     .prepare = ask<Page::LinkMode>,
     .enabled = [](const Settings& s) { return s.registers.error_rates || s.registers.histogram; },
     .after = kLocalPorts,
     .applies = is_up,
     .period = every<288>,
     .triggers = kLinkChange,
     .at_start = true,
     .takes_turns = true,
     .decode = take_fec_mode},
    {.name = "switch temperature",
     .mad_class = kVendor,
     .prepare = ask<Page::Temperature>,
     .per = Per::Device,
     .enabled = reads<&RegisterGroups::sensors>,
     .after = kGeneralInfo,
     .applies = is_switch,
     .period = every<1>,
     .at_start = true,
     .decode = take<Page::Temperature, mad::decode_temperature>},
    {.name = "fans",
     .mad_class = kVendor,
     .prepare = ask_fans,
     .per = Per::Device,
     .enabled = reads<&RegisterGroups::sensors>,
     .after = kGeneralInfo,
     .applies = is_switch,
     .period = every<3>,
     .at_start = true,
     .decode = take_fans},
    {.name = "nameplate",
     .mad_class = kVendor,
     .prepare = ask<Page::Nameplate>,
     .per = Per::Device,
     .enabled = reads<&RegisterGroups::devices>,
     .after = kGeneralInfo,
     .applies = has_registers,
     .at_start = true,
     .takes_turns = true,
     .decode = take<Page::Nameplate, mad::decode_nameplate>},
    {.name = "port label",
     .mad_class = kVendor,
     .prepare = ask<Page::PortLabel>,
     .enabled = reads<&RegisterGroups::labels>,
     .after = kLocalPorts,
     .applies = is_switch_port,
     .at_start = true,
     .takes_turns = true,
     .decode = take<Page::PortLabel, mad::decode_port_label>},
    {.name = "module lanes",
     .mad_class = kVendor,
     .prepare = ask<Page::ModuleLanes>,
     .enabled = reads<&RegisterGroups::modules>,
     .after = kLocalPorts,
     .applies = has_local_port,
     .at_start = true,
     .takes_turns = true,
     .decode = take_module_lanes},
    {.name = "module",
     .mad_class = kVendor,
     .prepare = ask_module,
     .enabled = reads<&RegisterGroups::modules>,
     .after = kLocalPorts,
     .applies = has_local_port,
     .period = every<6>,
     .triggers = kLinkChange,
     .at_start = true,
     .takes_turns = true,
     .trigger_gap = std::chrono::minutes(2),  // a read may cost the firmware a slow transfer
     .decode = take_module},
    {.name = "retransmissions",
     .mad_class = kVendor,
     .prepare = ask<Page::Retransmissions>,
     .enabled = reads<&RegisterGroups::error_rates>,
     .after = kLocalPorts,
     .applies = link_retransmits,
     .period = every<12>,
     .at_start = true,
     .takes_turns = true,
     .decode = take<Page::Retransmissions, mad::decode_retransmissions>},
    {.name = "FEC histogram",
     .mad_class = kVendor,
     .prepare = ask_histogram,
     .enabled = reads<&RegisterGroups::histogram>,
     .after = kLocalPorts,
     .applies = link_has_fec,
     .period = every<72>,
     .at_start = true,
     .takes_turns = true,
     .decode = take_histogram},
};

}  // namespace

std::span<const BackgroundQuery> register_queries() { return kQueries; }

}  // namespace perfmgr::sweep
