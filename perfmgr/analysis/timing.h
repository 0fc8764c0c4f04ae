#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace perfmgr::analysis {

// How a rate behaved at the edges of a stretch of frames.
struct Dip {
  float depth = 0;  // 0.3 if it was 30% lower inside than next to it; negative if it was higher
  float noise = 0;  // the depth that chance alone would typically give

  bool clear() const { return depth >= 0.05F && depth > 3 * noise; }
  bool suggestive() const { return depth >= 0.1F && depth > 1.5F * noise; }
};

// Compares the frames just inside each edge with those just outside, so that a dip that merely
// overlaps the stretch does not count. None if no edge has frames on both sides, or the rate is
// unknown there.
std::optional<Dip> find_dip(std::span<const float> rates, uint32_t first, uint32_t last);

}  // namespace perfmgr::analysis
