#include "perfmgr/sim/traffic.h"

#include <algorithm>

namespace perfmgr::sim {
namespace {

// Flow control and acknowledgements take the rest.
constexpr double kUsableShare = 0.975;
constexpr double kPacketsPerAck = 32;
constexpr double kAckBytes = 32;
// What a link loses to retransmission for each bit error.
constexpr double kSecondsPerError = 1e-3;
// A job that has this much of a link's traffic has it to itself.
constexpr double kOwnShare = 0.85;

}  // namespace

Traffic::Traffic(const Network& network, std::vector<Host> hosts, const Settings& settings,
                 Time start)
    : network_(network),
      settings_(settings),
      step_seconds_(seconds_in(settings.traffic.step)),
      router_(network),
      job_seeds_(settings.seed, kJobs),
      chatter_(settings.seed, kChatter) {
  if (settings.traffic.workload == Workload::JobMix)
    mix_.emplace(std::move(hosts), settings, start);
  refresh_lines();
  start_and_end_jobs(start);  // routing the first jobs would otherwise hold up the first sweep
}

void Traffic::start(const Job& job) { queued_.emplace(job.period.since, job); }

void Traffic::set_drain(Index adapter, double share) {
  drains_[adapter] = share;
  lines_stale_ = true;
}

void Traffic::set_bit_error_rate(Index receiver, double rate) {
  bit_error_rates_[receiver] = rate;
  lines_stale_ = true;
}

Router& Traffic::router() {
  if (router_stale_) router_.refresh();
  router_stale_ = false;
  return router_;
}

void Traffic::refresh_lines() {
  const size_t count = network_.sockets.size();
  channels_.resize(count);
  ticks_per_second_.resize(count);
  stalls_caused_.resize(count);
  const auto value_or = [](const std::map<Index, double>& values, Index socket, double otherwise) {
    const auto found = values.find(socket);
    return found == values.end() ? otherwise : found->second;
  };
  for (Index i = 0; i < count; ++i) {
    const Socket& socket = network_.sockets[i];
    if (!socket.up()) continue;
    const double data_rate = socket.rate.data_bytes_per_second();
    const double errors = value_or(bit_error_rates_, socket.peer, 0) * 8 * data_rate;
    const double line = kUsableShare * data_rate / (1 + errors * kSecondsPerError);
    // Some healthy hosts have a bus that is a little slower than their link.
    const double bus =
        network_.owner(socket.peer).node.is_switch()
            ? 1
            : Random(settings_.seed, raw(network_.sockets[socket.peer].guid)).between(0.93, 1.07);
    const double drain = std::clamp(value_or(drains_, socket.peer, 1), 1e-6, bus);
    channels_[i].line = float(line);
    channels_[i].capacity = float(std::min(line, drain * kUsableShare * data_rate));
    const WaitTick tick = network_.wait_tick(i);
    ticks_per_second_[i] =
        float(data_rate / (tick.tick + 1) / (tick.per_lane ? socket.rate.lanes : 1));
  }
  lines_stale_ = false;
}

void Traffic::refresh_routes() {
  if (!routes_stale_) return;
  routes_stale_ = false;
  for (JobRun& run : runs_) run.route(router(), settings_.traffic.routing);
  list_strands();
}

void Traffic::list_strands() {
  std::vector<std::span<Strand>> strands;
  for (JobRun& run : runs_) strands.push_back(run.strands());
  back_pressure_.set_strands(std::move(strands));
}

void Traffic::start_and_end_jobs(Time now) {
  bool changed =
      std::erase_if(runs_, [&](const JobRun& run) { return run.job().period.until <= now; }) > 0;
  if (mix_) {
    for (Job& job : mix_->due(now)) queued_.emplace(job.period.since, std::move(job));
  }
  while (!queued_.empty() && queued_.begin()->first <= now) {
    Job job = std::move(queued_.extract(queued_.begin()).mapped());
    if (job.period.until <= now) continue;
    runs_.emplace_back(std::move(job), network_, Random(job_seeds_.bits(), kJobs));
    if (!routes_stale_) runs_.back().route(router_, settings_.traffic.routing);
    changed = true;
  }
  if (changed) list_strands();
}

void Traffic::step(Time now, CounterBank& bank) {
  start_and_end_jobs(now);
  const bool quiet = runs_.empty() && settings_.traffic.workload == Workload::Silent;
  if (quiet && at_rest_) return;
  at_rest_ = quiet;
  refresh_routes();
  if (lines_stale_) refresh_lines();
  for (Channel& channel : channels_) channel = {channel.line, channel.capacity};
  for (JobRun& run : runs_) run.want(step_seconds_);
  back_pressure_.solve(channels_);
  for (JobRun& run : runs_) account(run, run.settle(step_seconds_, channels_));
  for (const JobRun& run : runs_) run.jostle(channels_);
  set_paces(bank);
}

void Traffic::account(JobRun& run, JobRun::Progress progress) {
  if (run.job().name.empty()) return;
  Account& account = accounts_[run.job().name];
  account.seconds += step_seconds_;
  if (progress.root == kNone) return;
  double own = 0;
  double all = 0;
  const std::span<const Strand> mine = run.strands();
  for (const Strand* strand : back_pressure_.strands_on(progress.root, channels_.size())) {
    all += strand->rate;
    const std::less<const Strand*> before;
    if (!before(strand, mine.data()) && before(strand, mine.data() + mine.size()))
      own += strand->rate;
  }
  const double lost = (1 - progress.pace) * step_seconds_;
  Delay& delay = account.delays[progress.root];
  delay.seconds += lost;
  if (own >= kOwnShare * all) delay.own_seconds += lost;
}

Passage Traffic::passage(Index socket) {
  const Channel& channel = channels_[socket];
  const double acks = channels_[network_.sockets[socket].peer].packets / kPacketsPerAck;
  double packets = (channel.packets + acks) * step_seconds_;
  double words = (channel.bytes + acks * kAckBytes) * step_seconds_ / kBytesPerWord;
  double multicast = 0;
  if (settings_.traffic.workload != Workload::Silent) {
    // A few management packets a second, and a multicast now and then.
    const uint64_t draw = chatter_.bits();
    const auto mads = double(int64_t(double(draw & 0xFFFF) * 0x1p-14 * step_seconds_));
    packets += mads;
    words += mads * CounterBank::kMadWords;
    multicast = double(int64_t(double(draw >> 48) * 0x1p-16 + 0.08 * step_seconds_));
  }
  return {packets, packets > 0 ? words / packets : 0, multicast};
}

double Traffic::wait_ticks(Index socket) {
  Channel& channel = channels_[socket];
  const float sending = channel.bytes / channel.line;
  channel.stalled = std::min(channel.stalled, std::max(0.F, 1 - sending));
  if (channel.root != kNone) {
    const float held = std::max(0.F, channel.backlogged - sending);
    stalls_caused_[channel.root] += held * step_seconds_;
    channel.stalled = std::max(channel.stalled, held);
  }
  return channel.stalled * kUsableShare * step_seconds_ * ticks_per_second_[socket];
}

void Traffic::set_paces(CounterBank& bank) {
  for (Index near = 0; near < network_.sockets.size(); ++near) {
    const Index far = network_.sockets[near].peer;
    if (far < near || !network_.sockets[near].active()) continue;
    const Passage out = passage(near);
    const Passage in = passage(far);
    bank.set_pace(near, out, in, wait_ticks(near));
    bank.set_pace(far, in, out, wait_ticks(far));
  }
}

double Traffic::stalled(Index socket) const {
  return socket < channels_.size() ? channels_[socket].stalled : 0;
}

double Traffic::utilisation(Index socket) const {
  if (socket >= channels_.size() || channels_[socket].bytes == 0) return 0;
  return channels_[socket].bytes / channels_[socket].line;
}

std::vector<Index> Traffic::route(Index from, Index to) {
  refresh_routes();
  std::vector<Index> path;
  router().route(from, to, Routing::Static, path);
  return path;
}

std::span<const Index> Traffic::onward_path(Index receiver, Random& random) {
  const Index sender = network_.sockets[receiver].peer;
  if (routes_stale_ || sender >= channels_.size()) return {};
  double left = channels_[sender].bytes * random.unit();
  for (const Strand* strand : back_pressure_.strands_on(sender, channels_.size())) {
    left -= strand->rate;
    if (left < 0) return {std::ranges::find(strand->hops, sender) + 1, strand->hops.end()};
  }
  return {};
}

JobOutcome Traffic::outcome(const std::string& job) const {
  const auto account = accounts_.find(job);
  if (account == accounts_.end()) return {};
  JobOutcome outcome{account->second.seconds};
  for (const auto& [root, delay] : account->second.delays) {
    outcome.delays.push_back({network_.key(root), delay.seconds, delay.own_seconds});
  }
  std::ranges::stable_sort(outcome.delays, std::greater(), &Delay::seconds);
  return outcome;
}

std::vector<Bottleneck> Traffic::bottlenecks() const {
  std::vector<Bottleneck> found;
  for (Index root = 0; root < stalls_caused_.size(); ++root) {
    if (stalls_caused_[root] > 0) found.push_back({network_.key(root), stalls_caused_[root]});
  }
  std::ranges::stable_sort(found, std::greater(), &Bottleneck::stalled_seconds);
  return found;
}

}  // namespace perfmgr::sim
