#pragma once

#include <array>
#include <functional>
#include <vector>

#include "fabric/counters.h"
#include "fabric/topology.h"
#include "storage/query.h"

namespace perfmgr::storage {

// The samples of all ports of one type of node in some sweeps, added up. Each sample counts by the
// rate that its link had then.
struct FabricSum {
  // What grows with time, and becomes a rate when divided by `seconds`.
  struct Amounts {
    std::array<double, kSweptCount> counts{};
    double port_seconds = 0;
    double capacity_bytes = 0;  // in one direction
    double stalled_seconds = 0;
    double lost_bytes = 0;

    void add(const Amounts& other, double factor = 1);
  };

  uint64_t sweeps = 0;
  double seconds = 0;                             // that those sweeps cover
  std::array<__uint128_t, kSweptCount> totals{};  // in the hardware's units
  Amounts amounts;                                // `counts` is left 0, since `totals` has them
  // The share of samples that span missed sweeps which falls before their own sweep.
  Amounts backlog;
  // The sum of a hash of the port for each sweep that missed one, less the same for each missed
  // sweep that a later sample spans. It is 0 if all of them were made up for within these sweeps.
  uint64_t unmatched_misses = 0;
  double peak_utilisation = 0;  // of one port in one sample
  double peak_stall = 0;        // likewise
  CounterSet known;             // in some sample
  CounterSet unknown;           // in some sample, and not because it was stuck
  CounterSet cleared;
  CounterSet saturated;
  bool missed = false;  // a port that was up gave no sample in some sweep
  bool gap = false;
  bool unknown_rate = false;
  bool stall_estimated = false;

  // Whether counts of ports that were up are missing, so that totals are lower bounds.
  bool partial() const { return missed && unmatched_misses != 0; }
  // What belongs to the time of these sweeps, with its counts.
  Amounts within_sweeps() const;
  void add(const FabricSum& other);
};

// By NodeType.
using FabricSums = std::array<FabricSum, size_t(NodeType::AggregationNode) + 1>;
using FabricVisitor = std::function<void(Period, const FabricSums&)>;

struct FabricCoverage {
  Coverage coverage;
  // Runs of buckets that must be added up port by port: those with an edge inside a sweep or, on a
  // small fabric, inside the finest rollup, and those that are damaged or were recorded in health
  // mode or in format 1.
  std::vector<Period> unsummed;
};

}  // namespace perfmgr::storage
