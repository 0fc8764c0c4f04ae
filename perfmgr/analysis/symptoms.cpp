#include "perfmgr/analysis/symptoms.h"

#include <algorithm>
#include <utility>

namespace perfmgr::analysis {
namespace {

// Errors come in bursts, and a cable does not heal between them.
constexpr int32_t kFramesOfSuspicion = 3;
constexpr float kErrorsPerSecond = 0.05F;
constexpr int32_t kFramesOfBursts = 6;

}  // namespace

Symptoms::Symptoms(const LinkGraph& graph, const Focus& focus)
    : graph_(graph), focus_(focus), memory_(graph.size()) {}

void Symptoms::update(const Frame& frame) {
  frame_ = &frame;
  ++frame_number_;
  for (const LinkId id : focus_.links) {
    const Load& load = frame[id];
    Memory& memory = memory_[id];
    if (load.errors >= kErrorsPerSecond) memory.last_error = frame_number_;
    if (load.sampled) {
      const uint8_t stuck = load.stuck_error_counters;
      const bool overflowed =
          stuck > std::exchange(memory.stuck_error_counters, stuck) && counted_errors(id);
      memory.errors_overflowed = stuck > 0 && (memory.errors_overflowed || overflowed);
    }
    if (load.full()) memory.last_full = frame_number_;
    if (!erring(id) && known(load.bytes)) {
      memory.clean_bytes =
          known(memory.clean_bytes) ? (memory.clean_bytes + load.bytes) / 2 : load.bytes;
    }
    if (load.full() || load.stalled()) {
      if (memory.onset < 0) memory.onset = frame_number_;
    } else if (known(load.utilisation)) {
      memory.onset = -1;
    }
  }
}

bool Symptoms::erring(LinkId id) const {
  return counted_errors(id) || memory_[id].errors_overflowed;
}

bool Symptoms::counted_errors(LinkId id) const {
  return frame_number_ - memory_[id].last_error < kFramesOfSuspicion;
}

// Errors on a link that still runs at its full rate are not what holds anyone up.
bool Symptoms::faulty(LinkId id) const {
  return graph_[id].shortfall > 0 || (erring(id) && !(*frame_)[id].full());
}

bool Symptoms::bursting(LinkId id) const {
  return (*frame_)[id].peak >= kFull || frame_number_ - memory_[id].last_full < kFramesOfBursts;
}

float Symptoms::pressure(LinkId id) const {
  const Load& load = (*frame_)[id];
  if (!load.active() && !load.stalled()) return 0;
  const float busy = load.busy();
  float pressure = bursting(id) ? square(busy) / 2 : kUnseenBursts * square(square(busy));
  if (load.stalled()) {
    pressure = std::max(pressure, busy * std::min(load.stall / (0.1F * busy), 1.0F));
  }
  if (load.full()) pressure = 1;
  if (graph_[id].shortfall > 0) return 2 * std::max(pressure, square(busy));
  return erring(id) ? std::max(pressure, 0.1F) : pressure;
}

float Symptoms::lost_capacity(LinkId id) const {
  const Load& load = (*frame_)[id];
  // Resent packets take room that no counter shows, except as traffic that fell with the errors.
  const float fall = counted_errors(id) ? or_zero(1 - load.bytes / memory_[id].clean_bytes) : 0;
  return std::max(graph_[id].shortfall * square(load.utilisation),
                  fall > 0.2F ? fall * load.utilisation : 0);
}

}  // namespace perfmgr::analysis
