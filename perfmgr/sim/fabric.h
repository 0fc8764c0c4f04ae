#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "discovery/topology_source.h"
#include "fabric/ledger.h"
#include "perfmgr/mad/clock.h"
#include "perfmgr/mad/transport.h"
#include "perfmgr/sim/job.h"
#include "perfmgr/sim/settings.h"

namespace perfmgr::sim {

struct RequestCounts {
  uint64_t perf_mgt = 0;
  uint64_t lid_routed_smps = 0;
  uint64_t directed_smps = 0;
  uint64_t not_gets = 0;  // of any class
  unsigned in_flight = 0;
  unsigned most_in_flight = 0;
};

// True totals at the moment of a good reply, for each counter that some reply has carried in the
// widest field that the device has for it.
struct Audit {
  CounterSet present;
  Counts totals;
};

struct Reboot {
  Milliseconds down_for{30'000};  // each time; 0 is too quick to be seen down
  unsigned bounces = 1;           // times that its links drop, `down_for` apart
  std::optional<Hardware> comes_back_as;
};

// How a cable fails slowly. The raw error rate climbs by a steady factor, and the light falls
// steadily. Only at the end of the period do symbol errors start.
struct Decline {
  Period period;
  double raw_rate = 2e-5;      // at the end
  double light_loss = 9;       // dB on the worst lane, at the end
  double symbol_rate = 3e-11;  // from then on; 0 for none
  bool of_port = false;        // it stays with the port when the cable is moved or replaced
};

struct ErrorRates {
  double raw = 0;
  double effective = 0;  // without those that become symbol errors
};

// A fabric that answers MADs in wire bytes. The same seed and calls give the same bytes.
//
// scan() may be called from any thread; all else belongs to the thread that sends. Time moves on
// in every call but scan(), which never reads the clock. A link is named by either of its ends.
// Naming a node or port that does not exist is a bug.
class Fabric final : public mad::MadTransport, public discovery::TopologySource {
 public:
  Fabric(const Topology& topology, Clock& clock, const Settings& settings = {});
  ~Fabric() override;

  bool send(const mad::Mad& request, const mad::Address& to, Milliseconds timeout) override;
  Outcome receive(mad::Incoming& into, Instant deadline) override;
  std::string check_local_port() override;
  Topology scan(const std::stop_token& stop = {}) override;

  // Runs `action` when that time has come, by the wall clock as it was at construction.
  void at(Time time, std::function<void()> action);
  // Applies what is due. Needed only between sleeping on the clock and a scan().
  void catch_up();
  // Goes on from the counters that an earlier run stored.
  void restore(const Ledger& ledger);

  // The truth. Totals are never cleared and never stick; data is in words.
  Counts totals(PortKey port);
  uint64_t total(PortKey port, Counter counter);  // details too
  const Audit& first_read(PortKey port) const;
  const Audit& last_read(PortKey port) const;
  Hardware hardware(Guid node) const;
  LinkRate rate(PortKey port) const;
  const RequestCounts& requests() const;
  const RequestCounts& requests(Guid node) const;
  uint64_t requests(PmaAttribute attribute) const;
  void on_request(std::function<void(const mad::Mad&, const mad::Address&)> observer);

  // Counters.
  void add(PortKey port, Counter counter, uint64_t count);
  // Adds what leaves `room` below the ceiling of the widest field that the device has for it.
  void fill(PortKey port, Counter counter, uint64_t room = 0);
  void clear(PortKey port, CounterSet counters = kSweptCounters);
  void clear(PortKey port, Counter counter);  // details too
  // Errors in what `receiver` gets: symbol and receive errors, FEC blocks, echoes downstream and,
  // from about 1e-9, lost bandwidth. 0 mends the cable.
  void set_bit_error_rate(PortKey receiver, double rate);
  // Blocks that FEC cannot correct and the link sends again, as on a healthy NDR link. They make no
  // symbol errors.
  void set_retransmission_rate(PortKey receiver, double per_bit);

  // Links. Going down counts in LinkDowned at each end that has power.
  void link_down(PortKey port);
  void link_up(PortKey port);
  void flap(PortKey port, unsigned times, Milliseconds down_for, Milliseconds every);
  // Unplugs whatever either port had, and joins the two.
  void recable(PortKey one, PortKey other);
  // What the ends support stays, unless the rate is above it.
  void set_rate(PortKey port, LinkRate rate);
  // The same as it happens to a bad cable: the link drops and comes straight back at that rate.
  void retrain(PortKey port, LinkRate rate);
  // As an operator would: only this rate is enabled at this end.
  void configure_rate(PortKey port, LinkRate rate);

  // Cables and chassis, as the vendor class shows them. A cable that would not measure what one of
  // these changes becomes an optical one, with the same serial number.
  void fail_slowly(PortKey receiver, const Decline& how);
  void replace_cable(PortKey port, Milliseconds down_for = {});
  // Two links get each other's cable, with the module of `one` in `other`. recable() moves a cable
  // too: the one that `one` has.
  void swap_cables(PortKey one, PortKey other, Milliseconds down_for = {});
  void set_module_temperature(PortKey port, double celsius);  // its limit is 80
  void set_switch_temperature(Guid node, std::optional<double> celsius);
  void set_fan_failed(Guid node, unsigned fan, bool failed = true);  // from 1 to 6
  ErrorRates error_rates(PortKey receiver);  // the truth; they swing around it by up to 30%

  // Nodes. Without power a node's links are down, and it comes back with its counters at zero.
  void power_off(Guid node);
  void power_on(Guid node);
  void reboot(Guid node, const Reboot& how = {});
  // It answers and forwards nothing, but its links stay up.
  void set_hung(Guid node, bool hung);
  void set_description(Guid node, const std::string& description);
  // A new node takes over the old one's cables and description, with new LIDs. Returns its GUID.
  Guid replace(Guid node);
  // A new one-port adapter, in place of whatever the switch port had. Returns its GUID.
  Guid add_adapter(PortKey switch_port, const std::string& description);

  // LIDs. Any port of a switch stands for the switch.
  Lid move_lid(PortKey port);  // to one that was never used
  void swap_lids(PortKey one, PortKey other);

  // Subnet managers. At first there is one, the master, on the local port. While there is no
  // master, links come up only as far as Init. A standby does not take over by itself.
  void start_manager(PortKey port, bool master = true, uint8_t priority = 0);
  void stop_manager(PortKey port);
  // The master leaves the link in Init when it next comes up.
  void set_neglected(PortKey port, bool neglected);

  // The management path. For the local port, take the link of the topology's origin down.
  void set_faults(const ReplyFaults& faults);
  void set_faults(Guid node, const std::optional<ReplyFaults>& faults);  // in place of the above
  void set_local_device_present(bool is_present);
  // The chance that a scan misses a node, and with it whatever can be reached only through it.
  void set_scan_loss(double chance);

  // Traffic. Changes take hold at the next step.
  void start(const Job& job);
  // The host takes in at most this share of its line rate. 1 mends it.
  void set_drain(PortKey adapter, double share);
  // A bad routing table: every route that may leave the switch by this port does.
  void set_favoured(PortKey switch_port, bool favoured);
  // The manager gives every switch other routes of the same length, one switch after another.
  void reroute(Milliseconds over = {});
  // A wrong entry in a switch's table, such as kNoRoute or the way back. None mends it. Traffic
  // follows it, but queries get through all the same.
  void set_route(Guid node, PortKey to, std::optional<uint8_t> port);
  // The sending end of each link on the static route. Empty if there is none.
  std::vector<PortKey> route(PortKey from, PortKey to);
  JobOutcome outcome(const std::string& job);
  std::vector<Bottleneck> bottlenecks();  // so far, worst first

 private:
  struct State;
  State& present();
  void exchange_cables(const std::vector<PortKey>& links, Milliseconds down_for);

  std::unique_ptr<State> state_;
};

}  // namespace perfmgr::sim
