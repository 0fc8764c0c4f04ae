#include <algorithm>
#include <utility>

#include "perfmgr/sweep/scheduler.h"

namespace perfmgr::sweep {
namespace {

using Per = BackgroundQuery::Per;

constexpr size_t kMostInFlight = 16;
// How many of those, on average, rationed probes may hold while they wait to time out.
constexpr int kPlacesForSilence = 4;

bool is_empty(const Answer& answer) {
  const auto* reading = std::get_if<SlowReading>(&answer);
  return reading && reading->counters.empty() && reading->gauges.empty() &&
         reading->properties.empty();
}

bool is_routine(const BackgroundQuery& query) {
  return query.period || query.at_start || query.after_change;
}

}  // namespace

Scheduler::Lane Scheduler::lane_of(const Task& task) const {
  const Row& row = rows_[task.row];
  if (mad::is_smp(row.query->mad_class)) return kSmp;
  if (task.cause == Cause::Trigger) return kTriggered;
  return row.backoffs[device_of(row, task.subject)].has_answered() ? kRoutine : kProbe;
}

// Most of the window is left to the sweep and its retries, and half of the SMPs to confirmations.
// Once losses have narrowed the window, the sweep needs nearly all of it.
bool Scheduler::is_open(Lane lane) const {
  const unsigned share = throttle_.window() / (throttle_.is_cut() ? 16 : 2);
  const size_t most = closing_ ? kLargestWindow : std::clamp<size_t>(share, 1, kMostInFlight);
  if (in_flight_ >= (lane == kTriggered ? most : most - most / 4)) return false;
  if (lane == kSmp) return transactions_.smps() < std::max(1U, settings_.max_smps / 2);
  return lane == kRoutine || transactions_.probes() < throttle_.probe_window();
}

void Scheduler::offer(DeviceIndex index) {
  DeviceState& state = devices_[index];
  if (state.waiting.empty() || !state.in_flight.empty() || state.lane == kDeferred) return;
  const Lane lane = lane_of(state.waiting.front());
  if (std::exchange(state.lane, lane) != lane) lanes_[lane].push_back(index);
}

void Scheduler::defer(DeviceIndex device) {
  devices_[device].lane = kDeferred;
  deferred_.push_back(device);
}

void Scheduler::resume(DeviceIndex device) {
  if (deferred_.empty() || device >= devices_.size() || devices_[device].lane != kDeferred) return;
  devices_[device].lane = kIdle;
  offer(device);
}

void Scheduler::resume_all() {
  for (const DeviceIndex device : deferred_) resume(device);
  deferred_.clear();
}

bool Scheduler::next_request(mad::Request& request, RequestTag& tag, Instant now) {
  if (idle()) return false;
  do {
    for (const Lane lane : {kTriggered, kSmp, kProbe, kRoutine}) {
      if (next_from(lane, request, tag, now)) return true;
    }
    // A device may have moved to a lane that had had its turn.
  } while (has_open_lane() || release_paced(now));
  return false;
}

bool Scheduler::has_open_lane() const {
  return std::ranges::any_of(std::array{kTriggered, kSmp, kProbe, kRoutine},
                             [&](Lane lane) { return !lanes_[lane].empty() && is_open(lane); });
}

bool Scheduler::release_paced(Instant now) {
  for (Row& row : rows_) {
    if (row.paced.empty() || now < row.next_send || !is_open(lane_of(row.paced.front()))) continue;
    hand_to_device(row.paced, true);
    return true;
  }
  return false;
}

Instant Scheduler::wake_at(Instant now) const {
  Instant wake = Instant::max();
  for (const Row& row : rows_) {
    if (!row.paced.empty() && row.next_send > now) wake = std::min(wake, row.next_send);
  }
  return wake;
}

bool Scheduler::next_from(Lane lane, mad::Request& request, RequestTag& tag, Instant now) {
  while (!lanes_[lane].empty() && is_open(lane)) {
    const DeviceIndex index = lanes_[lane].front();
    lanes_[lane].pop_front();
    DeviceState& state = devices_[index];
    if (state.lane != lane) continue;
    state.lane = kIdle;
    if (!find_task(index, now)) continue;
    if (is_open(lane_of(state.waiting.front()))) {
      send(index, request, tag, now);
      return true;
    }
    offer(index);
  }
  return false;
}

// Brings a task that can be sent now to the front of the device's queue, if there is one.
bool Scheduler::find_task(DeviceIndex index, Instant now) {
  const Device& device = targets_.devices[index];
  Tasks& waiting = devices_[index].waiting;
  const bool answers = device.capabilities && device.misses == 0;
  if (!answers || device.unconfirmed_since || !poll_.has_room(device)) {
    const bool reply_due = answers && (!device.unconfirmed_since || device.confirming);
    if (reply_due || (!closing_ && !device.given_up && is_unicast(device.lid))) {
      defer(index);
    } else {
      while (!waiting.empty()) drop_first(waiting);
    }
    return false;
  }
  while (!waiting.empty()) {
    Task& task = waiting.front();
    Row& row = rows_[task.row];
    if (task.run && is_outdated(task)) task.run.reset();
    const bool needless = task.cause == Cause::Start && row.subjects[task.subject].read;
    if (needless || !may_ask(row, task.subject, now)) {
      drop_first(waiting);
    } else if (row.after && !rows_[*row.after].subjects[index].read) {
      if (!can_be_read(rows_[*row.after], index, now)) {
        drop_first(waiting);
        continue;
      }
      waiting.push_front({.row = *row.after, .cause = Cause::Start, .subject = index});
      ++tasks_;
    } else if (!task.run && !can_be_read(row, task.subject, now)) {
      drop_first(waiting);
    } else if (row.query->needless && row.query->needless(describe(row, task.subject))) {
      row.subjects[task.subject].read = true;
      drop_first(waiting);
    } else if (now < row.next_send) {
      // A run that has begun goes first, so that its steps are close in time.
      row.paced.splice(task.run ? row.paced.begin() : row.paced.end(), waiting, waiting.begin());
    } else {
      return true;
    }
  }
  return false;
}

bool Scheduler::is_outdated(const Task& task) const {
  const Row& row = rows_[task.row];
  return !is_in_plan(row, task.subject) ||
         task.epoch != targets_.devices[device_of(row, task.subject)].epoch ||
         (row.query->after_change && changed_ > task.began);
}

bool Scheduler::is_in_plan(const Row& row, uint32_t subject) const {
  return row.query->per == Per::Port ? targets_.ports[subject].wanted
                                     : is_unicast(targets_.devices[subject].lid);
}

bool Scheduler::may_ask(const Row& row, uint32_t subject, Instant now) const {
  const DeviceIndex device = device_of(row, subject);
  // An adapter may pass a query that it does not know on to its host, where it can upset the subnet
  // manager. So that adapter is never the first to be asked.
  if (targets_.devices[device].beside_manager && !row.ever_answered && is_routine(*row.query)) {
    return false;
  }
  const Backoff& backoff = row.backoffs[device];
  return backoff.allows(now) && (now >= row.next_probe || backoff.has_answered() || closing_) &&
         is_enabled(row) && is_in_plan(row, subject);
}

// A row that still waits for an earlier one can be read if that one can.
bool Scheduler::can_be_read(const Row& row, uint32_t subject, Instant now) {
  if (!may_ask(row, subject, now)) return false;
  const DeviceIndex device = device_of(row, subject);
  if (row.after && !rows_[*row.after].subjects[device].read) {
    return can_be_read(rows_[*row.after], device, now);
  }
  return !row.query->applies || row.query->applies(describe(row, subject));
}

void Scheduler::send(DeviceIndex index, mad::Request& request, RequestTag& tag, Instant now) {
  DeviceState& state = devices_[index];
  state.in_flight.splice(state.in_flight.end(), state.waiting, state.waiting.begin());
  Task& task = state.in_flight.front();
  Row& row = rows_[task.row];
  const BackgroundQuery& query = *row.query;
  Device& device = targets_.devices[index];
  const Subject subject = describe(row, task.subject);
  const uint8_t port = query.per == Per::Port ? subject.port.number : 0;
  SubjectState& flags = row.subjects[task.subject];
  // From here on a trigger needs a new run, since this one may be too early to see its cause.
  if (!std::exchange(task.sent, true) && task.cause == Cause::Trigger) flags.triggered = false;
  if (!task.run) {
    task.run = std::make_unique<QueryRun>(
        QueryRun{.query = query,
                 .steps = query.steps,
                 .triggers_were_zero = flags.triggers_were_zero,
                 .answer = SlowReading{.subject = {device.key.node, port}}});
    task.epoch = device.epoch;
    task.began = now;
  }

  const bool pma = query.mad_class == mad::MadClass::Performance;
  const bool smp = mad::is_smp(query.mad_class);
  mad::Get get{query.mad_class, query.attribute, query.modifier, smp ? settings_.m_key : 0};
  if (query.mad_class == mad::MadClass::Vendor) get.key = settings_.vs_key;
  if (pma) get.payload[mad::kPortSelect] = subject.port.number;
  if (query.prepare) query.prepare(*task.run, subject, get);
  request = mad::make_get(get, device.lid, settings_.sl.value_or(device.path_sl));
  const mad::Address direct = request.to;
  poll_.address(device, request, now);
  if (!pma) {
    request.to = direct;  // a redirection holds for PerfMgt alone
    // Firmware may have to ask a module or another processor first. A run that is about to end
    // does not wait that long to learn that a whole fabric is silent.
    const bool hurried = closing_ && query.rations_probes;
    if (!hurried) request.timeout = timeout_after(smp ? 1 : 2, settings_.timeout);
  }

  tag = {.owner = RequestTag::Owner::Background,
         .probe = !row.backoffs[index].has_answered(),
         .index = index};
  ++in_flight_;
  if (query.most_per_second) row.next_send = next_turn(row.next_send, query.most_per_second, now);
}

void Scheduler::handle(const RequestTag& tag, mad::Result result, const mad::Mad& reply,
                       Instant now) {
  const DeviceIndex index = tag.index;
  DeviceState& state = devices_[index];
  Task& task = state.in_flight.front();
  --in_flight_;
  poll_.release(index);

  const Device& device = targets_.devices[index];
  bool goes_on = true;
  if (is_outdated(task) || device.unconfirmed_since || !device.capabilities) {
    task.run.reset();
  } else if (result == mad::Result::Good) {
    goes_on = take_step(task, &reply, now);
  } else if (result == mad::Result::Refused && rows_[task.row].query->skips_refused_steps) {
    goes_on = take_step(task, nullptr, now);
  } else {
    goes_on = take_failure(task, result, now);
  }
  if (goes_on) {
    state.waiting.splice(state.waiting.begin(), state.in_flight);
  } else {
    drop_first(state.in_flight);
  }
  result == mad::Result::Busy && !closing_ ? defer(index) : offer(index);
}

// Returns whether the run has more steps.
bool Scheduler::take_step(Task& task, const mad::Mad* reply, Instant now) {
  Row& row = rows_[task.row];
  QueryRun& run = *task.run;
  if (reply) {
    if (!std::exchange(row.ever_answered, true) && is_routine(*row.query)) {
      for (uint32_t subject = 0; subject < row.subjects.size(); ++subject) {
        if (!targets_.devices[device_of(row, subject)].beside_manager) continue;
        if (row.query->period && !closing_ && subject >= row.period_cursor)
          continue;  // not yet due
        want(task.row, subject, row.query->period ? Cause::Period : Cause::Start);
      }
    }
    row.backoffs[device_of(row, task.subject)].answered();
    row.query->decode(run, describe(row, task.subject), *reply);
  }
  if (++run.step < run.steps) return true;
  row.subjects[task.subject].read = true;
  row.subjects[task.subject].triggers_were_zero = false;
  if (auto* reading = std::get_if<SlowReading>(&run.answer)) reading->instant = now;
  finished_.push_back({task.row, task.cause, task.epoch, task.subject, std::move(run.answer)});
  return false;
}

// Returns whether to try the step again.
bool Scheduler::take_failure(const Task& task, mad::Result result, Instant now) {
  using enum mad::Result;
  Row& row = rows_[task.row];
  Backoff& backoff = row.backoffs[device_of(row, task.subject)];
  // After a whole timeout without one answer, this fabric is taken to ignore the attribute.
  const bool waited = !row.query->rations_probes || now - task.began >= settings_.timeout;
  if (closing_ && result == TimedOut && waited && !row.ever_answered) row.abandoned = true;
  if (row.query->rations_probes && result == TimedOut && !backoff.has_answered()) {
    row.next_probe =
        std::max(row.next_probe, now - settings_.interval) + (now - task.began) / kPlacesForSilence;
  }
  const bool refused = result == Refused || result == Unsupported;
  if (refused && backoff.has_answered()) {
    row.subjects[task.subject].read = true;  // the device has it, but not for this subject
    return false;
  }
  backoff.failed(result, row.query->probes, now);
  return !refused && backoff.allows(now);
}

std::vector<Answer> Scheduler::take_answers() {
  std::vector<Answer> trusted;
  for (Finished& finished : std::exchange(finished_, {})) {
    Row& row = rows_[finished.row];
    const Device& device = targets_.devices[device_of(row, finished.subject)];
    if (device.epoch != finished.epoch || device.unconfirmed_since) {
      row.subjects[finished.subject].read = false;
      want(finished.row, finished.subject, finished.cause);
    } else if (!is_empty(finished.answer)) {
      trusted.push_back(std::move(finished.answer));
    }
  }
  return trusted;
}

}  // namespace perfmgr::sweep
