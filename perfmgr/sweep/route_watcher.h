#pragma once

#include <set>

#include "fabric/route_state.h"
#include "perfmgr/sweep/backoff.h"
#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/port_filter.h"
#include "perfmgr/sweep/table_reader.h"

namespace perfmgr::sweep {

// Follows the forwarding tables, in rounds that visit every switch.
//
// Nothing announces a reroute or its end. So the routes count as settled only when each table has
// been read whole, and found as it was before, since the last difference in any of them. From then
// on a round reads one block of each switch, and another block the next time. A difference there,
// or a change of the links between switches or of the manager, starts a wait and then a new
// reading.
//
// Hosts come and go all day, so for those only the blocks with their LIDs are read again.
class RouteWatcher {
 public:
  RouteWatcher(const Settings& settings, const FabricView& view)
      : settings_(settings), view_(view) {}

  // To be called after each sweep, and when the cabling has changed. The first call starts it.
  void follow(const std::shared_ptr<const PortFilter>& scope, Instant now);
  // The subnet manager may be about to reroute.
  void expect_reroute(Instant now);
  // While SMPs cannot get through, no switch counts as unreadable for that.
  void set_blocked(bool blocked, Instant now);
  // Entries that every round is to read, because routes that follow them fail. If they are new,
  // this returns the ports that they name, since it may be the topology that is wrong.
  std::vector<PortKey> set_suspects(std::span<const RouteEntry> entries);

  // No sweep follows. If the fabric is small enough, this reads the rest at full speed.
  void finish(Instant now);
  bool idle() const { return !finishing_ || !is_enabled() || !unreported_; }

  bool next_request(mad::Request& request, RequestTag& tag, Instant now);
  void handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply, Instant now);
  Instant wake_at(Instant now) const;

  // `epoch` is the wall-clock time of Instant's zero.
  RouteState take_state(Time epoch);

 private:
  struct Switch {
    std::shared_ptr<const ForwardingTable> table;  // as last read
    uint16_t top = 0;
    bool fresh = false;      // read whole since the last wait
    bool confirmed = false;  // read whole and found the same, since the last difference anywhere
    bool by_lid = true;
    Backoff backoff;
  };

  bool is_enabled() const;
  RouteActivity activity() const;
  void follow_switches(const Topology& topology);
  void follow_lids(const Topology& topology, Instant now);
  SettledRoutes::LidUse use_of(size_t lid) const;
  Milliseconds settling_time() const;
  void wait_for_reroute(Instant now);
  void abandon_round();

  void start_round();
  void start_visits();
  void visit(Guid node, Switch& state, size_t position);
  void take_table(Switch& state, const TableAnswer& answer, bool whole, uint64_t differences);
  bool is_rerouted(const ForwardingTable& before, const ForwardingTable& after);
  void end_round();
  bool awaits_withdrawals();
  void find_dropped_adapters();
  void end_checks();
  void settle();

  const Settings& settings_;
  const FabricView& view_;
  SmpQueue smps_{settings_, RequestTag::Owner::Routes};
  Instant now_;

  std::shared_ptr<const Topology> topology_;  // that the next three were worked out from
  std::shared_ptr<const PortFilter> scope_;
  std::map<Guid, Switch> switches_;
  uint64_t trunks_ = 0;                       // a hash of the links between switches
  std::vector<uint32_t> owners_;              // for each LID, a hash of its link; 0 if not in use
  std::map<size_t, Instant> changed_lids_;    // lately, and when
  std::map<size_t, Instant> withdrawn_lids_;  // whose ports seemed to be up, and when
  std::set<uint16_t> wanted_blocks_;          // of every switch, in the next round

  std::vector<RouteEntry> suspects_;

  std::vector<Guid> round_;  // those still to be visited, the next one last
  std::vector<uint16_t> round_blocks_;
  std::vector<PortKey> dropped_;  // adapters that have no routes because they do not answer
  bool in_round_ = false;
  unsigned visits_ = 0;
  size_t rounds_ = 0;
  uint64_t differences_ = 0;
  unsigned interruptions_ = 0, extra_rounds_ = 0;  // since the routes last settled
  Instant round_started_;
  Instant next_round_ = Instant::min(), next_send_ = Instant::min(), quiet_until_ = Instant::min();
  bool blocked_ = false, finishing_ = false, too_large_ = false;

  std::optional<Instant> unreported_;  // when the change came that the next SettledRoutes will have
  std::optional<Instant> outdated_;
  std::shared_ptr<const SettledRoutes> settled_;
  Instant since_, checked_;
};

}  // namespace perfmgr::sweep
