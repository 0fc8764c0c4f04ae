#pragma once

#include <deque>
#include <list>
#include <memory>

#include "perfmgr/sweep/background_query.h"
#include "perfmgr/sweep/backoff.h"
#include "perfmgr/sweep/counter_poll.h"
#include "perfmgr/sweep/fabric_view.h"

namespace perfmgr::sweep {

// Runs a table of background queries. The sweeper asks it for a request only when the sweep and
// its confirmations have none to send.
//
// Each device has a queue of its own and at most one background query in flight, so a slow device
// holds up no other. The first query of a row to a device is a probe. If the device refuses it or
// stays silent, that row leaves the device alone for hours.
//
// scheduler.cpp decides what is due, and scheduler_runs.cpp sends it and takes the replies.
class Scheduler {
 public:
  // The table must outlive this.
  Scheduler(std::span<const BackgroundQuery> table, const Settings& settings, Targets& targets,
            const FabricView& view, CounterPoll& poll, const Transactions& transactions,
            const Throttle& throttle);

  // Looks for triggers in a port's new reading, before that becomes its last one.
  void notice(PortIndex port);
  // The device has moved or stopped answering, and may come back as another.
  void forget(DeviceIndex device);
  void fabric_changed(Instant now);

  // To be called after each sweep. Queues what has become due.
  void schedule(Instant now);
  // No sweep follows, so this queues a whole period's queries and lets them fill the window.
  void schedule_all(Instant now);
  bool idle() const { return tasks_ == 0; }

  // Lets the queries go on that waited for a device to have room, or to be confirmed.
  void resume(DeviceIndex device);
  void resume_all();

  bool next_request(mad::Request& request, RequestTag& tag, Instant now);
  void handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply, Instant now);
  // When next_request may have something without any reply coming in.
  Instant wake_at(Instant now) const;

  // What was read since the last call, without wall-clock times. An answer from a device that has
  // since been suspected of having moved is left out, and asked for again.
  std::vector<Answer> take_answers();

 private:
  enum class Cause : uint8_t { Trigger, Start, Period };
  // A device waits in one of these, by its next task. They are served in this order.
  enum Lane : uint8_t { kTriggered, kSmp, kProbe, kRoutine, kLanes, kIdle, kDeferred };

  struct Task {
    uint16_t row = 0;
    Cause cause{};
    uint8_t epoch = 0;     // the device's, when the run began
    bool sent = false;     // any step of it, ever
    uint32_t subject = 0;  // a port or a device, as the row says
    Instant began;
    std::unique_ptr<QueryRun> run;  // none until its first step is sent
  };
  using Tasks = std::list<Task>;

  struct SubjectState {
    bool queued : 1 = false;     // a task with any other cause than a trigger exists
    bool triggered : 1 = false;  // a triggered task exists and has not been sent
    bool read : 1 = false;  // since the start, its device's return, or a change that the row heeds
    bool triggers_were_zero : 1 = false;
  };
  struct Row {
    const BackgroundQuery* query = nullptr;
    std::optional<uint16_t> after;
    std::vector<SubjectState> subjects;
    std::vector<Backoff> backoffs;  // for each device
    Tasks triggered;                // beyond `most_per_sweep`
    Tasks paced;                    // beyond `most_per_second`
    Instant next_send = Instant::min();
    Instant next_probe = Instant::min();                 // with `rations_probes`
    std::unordered_map<uint32_t, Instant> next_trigger;  // by subject, with `trigger_gap`
    double period_credit = 0;
    size_t period_cursor = 0, start_cursor = 0;
    size_t passed_over = 0;  // subjects in a row that the start cursor had no use for
    bool ever_answered = false;
    bool abandoned = false;  // for the rest of the last sweep
  };
  struct DeviceState {
    Tasks waiting;
    Tasks in_flight;  // at most one
    Lane lane = kIdle;
    DeviceFacts facts;
  };
  struct PortState {
    bool noticed = false;
    bool up = false;
  };
  struct Finished {
    uint16_t row = 0;
    Cause cause{};
    uint8_t epoch = 0;
    uint32_t subject = 0;
    Answer answer;
  };

  void grow();
  bool is_enabled(const Row& row) const;
  DeviceIndex device_of(const Row& row, uint32_t subject) const;
  Subject describe(const Row& row, uint32_t subject);
  void want(uint16_t row, uint32_t subject, Cause cause);
  void release_triggered(Row& row, Instant now);
  void hand_to_device(Tasks& from, bool first);
  void drop_first(Tasks& tasks);

  Lane lane_of(const Task& task) const;
  bool is_open(Lane lane) const;
  void offer(DeviceIndex device);
  void defer(DeviceIndex device);
  bool has_open_lane() const;
  bool release_paced(Instant now);
  bool next_from(Lane lane, mad::Request& request, RequestTag& tag, Instant now);
  bool find_task(DeviceIndex device, Instant now);
  bool is_outdated(const Task& task) const;
  bool is_in_plan(const Row& row, uint32_t subject) const;
  bool may_ask(const Row& row, uint32_t subject, Instant now) const;
  bool can_be_read(const Row& row, uint32_t subject, Instant now);
  void send(DeviceIndex device, mad::Request& request, RequestTag& tag, Instant now);

  bool take_step(Task& task, const mad::Mad* reply, Instant now);
  bool take_failure(const Task& task, mad::Result result, Instant now);

  const Settings& settings_;
  Targets& targets_;
  const FabricView& view_;
  CounterPoll& poll_;
  const Transactions& transactions_;
  const Throttle& throttle_;

  std::vector<Row> rows_;
  CounterSet triggers_;  // of any row
  std::vector<DeviceState> devices_;
  std::vector<PortState> ports_;
  std::array<std::deque<DeviceIndex>, kLanes> lanes_;  // an entry counts if its device agrees
  std::vector<DeviceIndex> deferred_;
  std::vector<Finished> finished_;
  size_t tasks_ = 0;
  size_t in_flight_ = 0;
  bool closing_ = false;
  std::optional<Instant> changed_;
};

}  // namespace perfmgr::sweep
