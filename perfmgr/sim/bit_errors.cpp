#include "perfmgr/sim/fabric_state.h"

namespace perfmgr::sim {
namespace {

// Errors that are closer together than this are counted in one go.
constexpr double kShortestGapSeconds = 0.05;
constexpr double kLongestGapSeconds = 3600;
constexpr double kCorrectedPerUncorrectable = 2000;
// From NDR on, links retransmit, and few of the blocks that FEC fails on become symbol errors.
constexpr double kUncorrectablePerSymbolError = 300;
// Even an idle link has some packets that an error can hit.
constexpr double kLeastHitShare = 0.02;

double errors_per_second(const Socket& socket, double bit_error_rate) {
  return bit_error_rate * 8 * socket.rate.signalling_bytes_per_second();
}

}  // namespace

void Fabric::set_bit_error_rate(PortKey receiver, double rate) {
  State& state = present();
  const Index socket = state.network.socket_of(receiver);
  State::BadCable& cable = state.bad_cables[socket];
  cable = {rate, cable.edition + 1};
  state.traffic.set_bit_error_rate(socket, rate);
  if (rate > 0) state.schedule_bit_errors(socket, cable.edition);
}

void Fabric::set_retransmission_rate(PortKey receiver, double per_bit) {
  State& state = present();
  if (state.retransmission_rates.empty()) state.schedule_retransmissions();
  state.retransmission_rates[state.network.socket_of(receiver)] = per_bit;
}

void Fabric::State::schedule_retransmissions() {
  after(settings.traffic.step, [this] {
    for (const auto& [receiver, rate] : retransmission_rates) {
      const Socket& socket = network.sockets[receiver];
      if (!socket.up()) continue;
      const double mean = errors_per_second(socket, rate) * seconds_in(settings.traffic.step);
      bank.add(receiver, Counter::FecUncorrectableBlocks, cable_random.poisson(mean));
    }
    schedule_retransmissions();
  });
}

void Fabric::State::schedule_bit_errors(Index receiver, uint64_t edition) {
  const double pace =
      errors_per_second(network.sockets[receiver], bad_cables[receiver].bit_error_rate);
  const double until_first = cable_random.exponential() / pace;
  const double gap = std::clamp(until_first, kShortestGapSeconds, kLongestGapSeconds);
  const uint64_t errors =
      until_first > gap ? 0 : 1 + cable_random.poisson((gap - until_first) * pace);
  after(Microseconds(int64_t(gap * 1e6)), [=, this] {
    if (bad_cables[receiver].edition != edition) return;
    if (network.sockets[receiver].up()) count_bit_errors(receiver, errors);
    schedule_bit_errors(receiver, edition);
  });
}

void Fabric::State::count_bit_errors(Index receiver, uint64_t errors) {
  using enum Counter;
  const Socket& socket = network.sockets[receiver];
  bank.add(receiver, SymbolErrors, errors);
  if (socket.rate.speed >= Speed::EDR) {
    const double blocks = socket.rate.speed >= Speed::NDR ? kUncorrectablePerSymbolError : 1;
    bank.add(receiver, FecUncorrectableBlocks, cable_random.poisson(double(errors) * blocks));
    bank.add(receiver, FecCorrectedBlocks,
             cable_random.poisson(double(errors) * kCorrectedPerUncorrectable));
  }
  const double hit_share = std::max(kLeastHitShare, traffic.utilisation(socket.peer));
  const uint64_t packets = std::min(errors, cable_random.poisson(double(errors) * hit_share));
  if (packets == 0) return;
  bank.add(receiver, RcvErrors, packets);
  bank.add(receiver, RcvLocalPhysicalErrors, packets);
  // A switch has begun to forward a packet before it finds it bad, and can only mark its end.
  for (const Index hop : traffic.onward_path(receiver, cable_random)) {
    bank.add(network.sockets[hop].peer, RcvRemotePhysicalErrors, packets);
  }
}

}  // namespace perfmgr::sim
