#pragma once

#include "storage/granularity.h"
#include "storage/samples/parallel_decoder.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Adds samples up into buckets, from the coarsest rollups that fit each, and from the samples
// themselves at the edges and wherever they are not in those rollups yet.
class Summarizer {
 public:
  struct Sources {
    PortChoice ports;
    std::vector<uint32_t> positions;  // of each cell in the answer
    size_t answers = 0;
    bool on_one_thread = false;

    // Its cells are positions in the answer.
    static Sources of_choice(PortChoice choice, size_t answers);
    static Sources of_ports(Database& database, std::span<const PortKey> ports);
  };

  Summarizer(Database& database, ReadObserver& observer, Sources sources, CounterSet counters);

  Coverage run(Period period, Milliseconds step, const BucketVisitor& visit);
  // Visits some buckets from the start of `rest`, and takes them off it. False if there are none.
  bool run_batch(Period& rest, Milliseconds step, const BucketVisitor& visit);
  // Those that the visitor saw last, or empty ones.
  std::vector<Summary> take_summaries() { return std::move(summaries_); }

 private:
  struct Part {
    Piece piece;
    size_t first_cell;
  };

  std::optional<Time> skip_to_data(const ReadPlan& plan, Time from);
  std::vector<Period> next_batch(const ReadPlan& plan, Period rest, Milliseconds step);
  Period widen(Period bucket, Period recorded);
  void fill(std::span<const Period> buckets);
  void add_rollups(std::span<const Part> parts, std::span<const Segment> segments);
  void add_samples(const Segment& segment, std::span<const Part> parts);
  void add_block(BlockReader& block, const Segment& segment, const BlockChoice& choice,
                 std::span<const Part> parts);
  void add_series(const Series& series, std::span<const Target> targets,
                  std::span<const Part> parts);
  void mark_incomplete(const BlockChoice& choice, size_t first_cell);

  Database& database_;
  ReadObserver& observer_;
  Sources sources_;
  size_t cells_;
  CounterSet counters_;
  SummaryGrid grid_;
  std::vector<Summary> summaries_;
  ParallelDecoder decoder_;
};

}  // namespace perfmgr::storage
