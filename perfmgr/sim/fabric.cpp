#include <cassert>

#include "base/error.h"
#include "perfmgr/sim/fabric_state.h"

// The two interfaces, time and the truth. Faults are in fabric_faults.cpp.
namespace perfmgr::sim {
namespace {

constexpr const char* kDeviceGone = "the simulated local device is gone";

}  // namespace

Fabric::Fabric(const Topology& topology, Clock& clock, const Settings& settings)
    : state_(std::make_unique<State>(topology, clock, settings)) {}

Fabric::~Fabric() = default;

Fabric::State& Fabric::present() {
  state_->advance();
  return *state_;
}

bool Fabric::send(const mad::Mad& request, const mad::Address& to, Milliseconds timeout) {
  if (state_->observer) state_->observer(request, to);
  State& state = present();
  if (!state.local_device_open) return false;
  state.wire.send(request, to, timeout, state.now);
  return true;
}

Fabric::Outcome Fabric::receive(mad::Incoming& into, Instant deadline) {
  // Most calls find a reply that was due already, and need not ask the clock.
  if (state_->wire.deliver(into, state_->now)) return Outcome::Received;
  while (true) {
    State& state = present();
    if (!state.local_device_open) return Outcome::Broken;
    if (state.wire.deliver(into, state.now)) return Outcome::Received;
    if (state.now >= deadline) return Outcome::Nothing;
    state.clock.sleep_until(std::min(deadline, state.wire.next_due()));
  }
}

std::string Fabric::check_local_port() {
  State& state = present();
  state.local_device_open = state.local_device_present;
  if (!state.local_device_open) return kDeviceGone;
  const Socket& local = state.network.sockets[state.network.origin];
  if (local.active()) return {};
  return local.up() ? "the simulated local port is not active" : "the simulated local port is down";
}

Topology Fabric::scan(const std::stop_token&) {
  State& state = *state_;
  const std::lock_guard lock(state.scan_mutex);
  if (!state.local_device_present) throw Error("Cannot scan the fabric: {}.", kDeviceGone);
  return state.network.view([&] { return state.scan_random.chance(state.scan_loss); });
}

void Fabric::at(Time time, std::function<void()> action) {
  state_->schedule(state_->started + (time - state_->started_wall), std::move(action));
}

void Fabric::catch_up() { present(); }

void Fabric::restore(const Ledger& ledger) {
  State& state = *state_;  // catching up would start a step, whose traffic the restore would wipe
  for (Index socket = 0; socket < state.network.sockets.size(); ++socket) {
    if (const Tally* tally = ledger.find(state.network.key(socket))) {
      state.bank.restore(socket, *tally);
    }
  }
}

Counts Fabric::totals(PortKey port) {
  State& state = present();
  return state.bank.totals(state.network.socket_of(port));
}

uint64_t Fabric::total(PortKey port, Counter counter) {
  State& state = present();
  return state.bank.total(state.network.socket_of(port), counter);
}

const Audit& Fabric::first_read(PortKey port) const {
  assert(state_->settings.audit);
  return state_->wire.reads[state_->network.socket_of(port)].first;
}

const Audit& Fabric::last_read(PortKey port) const {
  assert(state_->settings.audit);
  return state_->wire.reads[state_->network.socket_of(port)].last;
}

Hardware Fabric::hardware(Guid node) const {
  return state_->network.devices[state_->network.device_of(node)].hardware;
}

LinkRate Fabric::rate(PortKey port) const {
  return state_->network.sockets[state_->network.socket_of(port)].rate;
}

const RequestCounts& Fabric::requests() const { return state_->wire.requests; }

const RequestCounts& Fabric::requests(Guid node) const {
  return state_->wire.device_states[state_->network.device_of(node)].requests;
}

uint64_t Fabric::requests(PmaAttribute attribute) const {
  return state_->wire.requests_by_attribute.at(size_t(attribute));
}

void Fabric::on_request(std::function<void(const mad::Mad&, const mad::Address&)> observer) {
  state_->observer = std::move(observer);
}

void Fabric::start(const Job& job) { present().traffic.start(job); }

std::vector<PortKey> Fabric::route(PortKey from, PortKey to) {
  State& state = present();
  const Network& network = state.network;
  std::vector<PortKey> ports;
  for (const Index hop : state.traffic.route(network.socket_of(from), network.socket_of(to))) {
    ports.push_back(network.key(hop));
  }
  return ports;
}

JobOutcome Fabric::outcome(const std::string& job) { return present().traffic.outcome(job); }

std::vector<Bottleneck> Fabric::bottlenecks() { return present().traffic.bottlenecks(); }

}  // namespace perfmgr::sim
