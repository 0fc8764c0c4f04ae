#pragma once

#include "perfmgr/sweep/result.h"
#include "perfmgr/sweep/route_watcher.h"
#include "perfmgr/sweep/scheduler.h"
#include "perfmgr/sweep/service_levels.h"
#include "perfmgr/sweep/silence_tracker.h"
#include "perfmgr/sweep/verifier.h"

namespace perfmgr::sweep {

// The sweep as a state machine without I/O: replies and the time go in; requests, readings and a
// deadline come out. For one thread.
//
// Between begin() and close() a sweep is open. Requests also come and go while none is.
class Sweeper final : CounterPoll::Listener {
 public:
  // `known` has `scan` merged into it. What the scan did not see may have moved since.
  Sweeper(const Settings& settings, std::shared_ptr<const Topology> known, const Topology& scan,
          const Ledger& ledger, std::shared_ptr<const PortFilter> scope,
          std::span<const BackgroundQuery> queries = background_queries());

  const Settings& settings() const { return settings_; }
  void reconfigure(const Settings& settings) { settings_ = settings; }
  void set_scope(std::shared_ptr<const PortFilter> scope);
  void set_suspect_routes(std::span<const RouteEntry> entries);
  size_t planned_ports() const { return targets_.planned_ports(); }
  FabricView& view() { return view_; }
  // Whether devices ignore our SMPs, so that a scan would only make them send traps.
  bool smps_ignored() const { return guard_.blocks_all(); }

  // The sweep should close by `due`; ports that are not read by then fall into the next.
  void begin(Instant now, Instant due);
  // Lets the open sweep go on past its due time, until each port is read or given up.
  void read_every_port();
  // As read_every_port, but without spreading and only until `limit`.
  void finish_by(Instant limit);
  // For a first sweep that runs during the scan, by the topology of an earlier run. It stays open
  // until take_scan(), which has it read again whatever has moved, and read what is new.
  void await_scan();
  void take_scan(Topology scan, Instant now);
  // Nothing can be sent. No device counts as silent for that, and LIDs may have moved meanwhile.
  void lose_local_port(Instant now);

  bool next_request(mad::Request& request, Instant now);
  void handle(const mad::Incoming& incoming, Instant now);
  // To be called when nothing has come in by wake_at().
  void handle_silence(Instant now);
  Instant wake_at(Instant now) const;
  size_t in_flight() const { return transactions_.in_flight(); }
  bool window_full() const { return in_flight() >= throttle_.window(); }

  // Whether any request in the open sweep has timed out.
  bool lost_requests() const { return stats_.timeouts > 0; }

  // Moves the open sweep on to its next stage if it is ready. True if that brought new requests.
  bool note_progress(Instant now);
  bool may_close(Instant now) const { return open_ && now >= close_at(); }
  // `epoch` is the wall-clock time of Instant's zero.
  Result close(Instant now, Time epoch);

  // After a run's last sweep there is no time left between sweeps, so this asks all background
  // queries at once. Their answers can be collected when none remains.
  void ask_remaining_queries(Instant now);
  bool has_remaining_queries() const {
    return !background_.idle() || !managers_.idle() || !routes_.idle();
  }
  void collect_remaining_answers(Result& result, Time epoch);

 private:
  void read(PortIndex port, Instant now) override;
  void unanswered(DeviceIndex device) override;

  bool next_in_lanes(mad::Request& request, RequestTag& tag, Instant now);
  bool may_send(const mad::Request& request, Instant now);
  void fabric_changed(Instant now);
  void follow_routes(const Result& result, Instant now);
  void dispatch(const RequestTag& tag, mad::Result result, const mad::Mad& reply, Instant now);
  void refresh(Instant now);
  void confirm_unscanned(const Topology& scan, Instant now);
  bool awaits_screening() const;
  Instant close_at() const;
  void collect_readings(Result& result, Time epoch);
  void collect_answers(Result& result, Time epoch);
  void collect_events(Result& result, Instant now, Time epoch);

  Settings settings_;
  std::shared_ptr<const PortFilter> scope_;
  bool scope_changed_ = false;
  Targets targets_;
  FabricView view_;
  Transactions transactions_;
  Throttle throttle_{settings_};
  SmpQueue smps_{settings_, RequestTag::Owner::Smps};
  CounterPoll poll_{settings_, targets_, throttle_, *this};
  LinkChecker link_checker_{settings_, view_, smps_};
  SmpGuard guard_;
  bool was_blocked_ = false;
  Verifier verifier_{settings_, targets_, poll_, smps_, link_checker_, guard_, view_};
  ManagerWatcher managers_{view_, smps_};
  ServiceLevels levels_{settings_, targets_, managers_, smps_};
  Scheduler background_;
  RouteWatcher routes_{settings_, view_};
  std::vector<WaitTick> ticks_;  // not yet in the view
  SilenceTracker silence_;

  bool had_master_ = true;

  bool open_ = false;
  bool awaits_scan_ = false;
  Instant::duration waited_for_scan_{};
  uint64_t number_ = 0;
  SweepStats stats_;
  Instant started_, due_;
  std::optional<Instant> walked_, read_, limit_;
};

}  // namespace perfmgr::sweep
