#pragma once

#include <map>
#include <utility>

#include "fabric/subnet_manager.h"
#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

// Follows the subnet managers: the master that the local port names, those that scans have seen
// announced, and any that has answered before. They are asked whether or not their ports are read.
class ManagerWatcher {
 public:
  // What the local port says of itself and its master.
  struct LocalView {
    Lid lid{};
    Lid master{};
    uint8_t master_sl = 0;
  };

  ManagerWatcher(const FabricView& view, SmpQueue& smps) : view_(view), smps_(smps) {}

  void take_scan(const Topology& scan);

  // Asks the local port, which puts nothing on the wire, and then the managers if that is due.
  void check(Instant now);
  bool has_checked() const { return checked_; }
  bool checking_local_port() const { return checking_; }
  bool idle() const { return !checking_ && !asking_; }

  const std::optional<LocalView>& local() const { return local_; }
  // Whether the local port has come to name another master since the last call.
  bool take_change() { return std::exchange(changed_, false); }
  // Where one runs, or lately did.
  std::vector<PortKey> ports() const {
    std::vector<PortKey> all;
    for (const auto& entry : candidates_) all.push_back(entry.first);
    return all;
  }
  // None until all have been asked.
  const std::optional<SubnetManagers>& managers() const { return managers_; }
  // The nodes of those that have only just stopped answering.
  std::vector<Guid> fallen_silent() const;

 private:
  struct Candidate {
    SubnetManager manager{.state = ManagerState::Unknown};
    bool announced = false;  // in the last scan
    unsigned misses = 0;     // rounds without an answer, in a row
  };
  using Candidates = std::map<PortKey, Candidate>;

  void take_local_port(mad::SmpData port_info, Instant now);
  void start_round(Instant now);
  void ask(Candidates::iterator next);
  void take_answer(Candidates::iterator asked, const SmpQueue::Answer& answer, bool by_lid);
  void finish_round();
  const Port* port_of(PortKey key) const;

  const FabricView& view_;
  SmpQueue& smps_;
  Candidates candidates_;  // none is erased during a round
  std::optional<LocalView> local_;
  std::optional<SubnetManagers> managers_;
  Instant next_round_ = Instant::min();
  bool checked_ = false, checking_ = false, asking_ = false, changed_ = false;
};

}  // namespace perfmgr::sweep
