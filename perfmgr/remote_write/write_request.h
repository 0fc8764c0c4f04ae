#pragma once

#include <array>
#include <bit>
#include <span>

#include "base/time.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::remote_write {

struct Point {
  Time time;
  double value = 0;
};

// The NaN that says "this series has ended".
inline constexpr double kStaleMarker = std::bit_cast<double>(uint64_t{0x7ff0000000000002});

// Labels in the form that WriteRequest takes, so that they can be encoded once and used often.
std::string encode_name(std::string_view metric);
std::string encode_labels(metrics::Labels labels);

// The protocol's message, before compression.
struct WriteRequest {
  std::string bytes;
  size_t samples = 0;

  void add(std::string_view encoded_name, std::string_view encoded_labels,
           std::span<const Point> points);
  // Two halves, to be sent in this order. It must have two samples or more.
  std::array<WriteRequest, 2> split() const;

 private:
  std::string series_;
};

}  // namespace perfmgr::remote_write
