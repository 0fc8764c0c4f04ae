#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "fabric/slow_reading.h"
#include "perfmgr/mad/registers.h"
#include "perfmgr/sweep/settings.h"
#include "perfmgr/sweep/targets.h"

// The table of what is read in the background. Scheduler works through it.
namespace perfmgr::sweep {

struct WaitTick {
  Guid node{};
  uint8_t tick = 0;
};

// How many devices are asked for their tick after each sweep.
inline constexpr unsigned kTicksPerSweep = 2048;

// What a query yields. Sweeper::collect_answers says where each kind goes.
using Answer = std::variant<SlowReading, WaitTick>;

struct PortFacts {
  uint8_t local_port = 0;  // how a switch's registers index it
  bool has_fec = false;
  bool retransmits = false;
  mad::ModuleLanes module_lanes;
};

// What decoders have learnt of a device for later queries. Emptied when the device comes back.
struct DeviceFacts {
  bool has_registers = false;
  mad::LightUnit light_unit{};
  std::vector<PortFacts> ports;  // by number
};

// The port that a query is about. For a query about a whole device it is any port of that device.
struct Subject {
  const Topology& topology;
  const Node& node;
  const Port& port;
  const Device& device;
  const Reading& counters;  // the last that the sweep verified
  DeviceFacts& facts;
  const Settings& settings;
};

struct BackgroundQuery;

// One query about one subject while it runs. Each step is one MAD.
struct QueryRun {
  const BackgroundQuery& query;
  unsigned step = 0;
  unsigned steps = 1;               // a decoder may raise this, or lower it to end early
  bool triggers_were_zero = false;  // until they moved and caused this run
  // Starts as a reading with only its subject, which is left out if no decoder adds a value.
  Answer answer;
  std::vector<mad::Mad> replies;  // those that a decoder has kept for a later step

  SlowReading& reading() { return std::get<SlowReading>(answer); }
};

struct BackgroundQuery {
  enum class Per : uint8_t { Port, Device };

  std::string_view name;

  // What to send. For PerfMgt the port is selected already, and other classes have their key.
  mad::MadClass mad_class = mad::MadClass::Performance;
  uint16_t attribute = 0;
  uint32_t modifier = 0;
  unsigned steps = 1;
  // Optional. Changes the attribute, the modifier or the payload for this subject and step.
  void (*prepare)(const QueryRun&, const Subject&, mad::Get&) = nullptr;

  // Whom to ask. A missing function stands for "all".
  Per per = Per::Port;
  bool (*enabled)(const Settings&) = nullptr;
  // The name of a row, per device and without `most_per_second`, that must have been read first.
  // Where that row cannot be read, this one is never sent.
  std::string_view after;
  // Whether the device announces it, and it makes sense for the port, which may be down.
  bool (*applies)(const Subject&) = nullptr;
  // Whether it counts as read without being sent, for the rows that come after it.
  bool (*needless)(const Subject&) = nullptr;

  // When to ask: any mix of the next four.
  Milliseconds (*period)(const Settings&) = nullptr;  // subjects are spread evenly over it
  // Ahead of other queries, when one of these moves. A link that goes down or comes up counts
  // as LinkDowned.
  CounterSet triggers;
  bool at_start = false;      // and when the device appears or comes back
  bool after_change = false;  // as at_start, when the cabling or the subnet manager changes
  // Also at the start where a trigger is not 0, so that later growth has a reading to go by.
  bool needs_baseline = false;
  bool in_last_sweep = true;  // whether a run that is about to end waits for it
  bool takes_turns = false;   // such a run reads a few thousand subjects, and the next run others

  // How gently.
  unsigned probes = 1;  // unanswered tries before a device is taken to lack it
  unsigned most_per_sweep =
      1024;                      // runs that triggers start, and again that a start or change does
  unsigned most_per_second = 0;  // MADs; 0 for no limit of its own
  Milliseconds trigger_gap{};    // the least time between two triggered runs for one subject
  // For what whole fabrics ignore: its probes may not keep other rows waiting for their timeouts.
  bool rations_probes = false;

  // Takes each good reply. A run that fails at any step yields nothing.
  void (*decode)(QueryRun&, const Subject&, const mad::Mad& reply) = nullptr;
  bool skips_refused_steps = false;  // for a search, in which some indices do not exist
};

std::span<const BackgroundQuery> background_queries();
// Those of them that are in the vendor class.
std::span<const BackgroundQuery> register_queries();

}  // namespace perfmgr::sweep
