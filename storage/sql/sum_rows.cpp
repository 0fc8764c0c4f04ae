#include "storage/samples/summarizer.h"
#include "storage/sql/row_source.h"
#include "storage/tables/horizon.h"

namespace perfmgr::storage {
namespace {

class SumRows final : public RowSource {
 public:
  SumRows(Database& database, ReadObserver& observer, const Granularity& granularity)
      : database_(database), observer_(observer), granularity_(granularity) {}

  void start(RowQuery query) override {
    ports_.clear();
    for (BlockChoice& block : query.ports) {
      for (Target& target : block.targets) {
        ports_.push_back(std::exchange(target.cell, ports_.size()));
      }
    }
    auto sources = Summarizer::Sources::of_choice(std::move(query.ports), ports_.size());
    // The statement that is being run holds the connection's mutex.
    sources.on_one_thread = true;
    summarizer_.emplace(database_, observer_, std::move(sources), query.counters);
    // A tier takes over from the hours only at the end of one.
    const Time horizon =
        granularity_.level == Level::Hours
            ? read_horizon(database_, Level::Hours)
            : horizon_for(database_, stored_horizon(database_, granularity_.level), query.period);
    const Time first = round_up(horizon, kHourly.width);
    rest_ = {std::max(first, round_up(query.period.since, granularity_.width)),
             round_up(query.period.until, granularity_.width)};
  }

  bool fetch(std::vector<Row>& rows) override {
    return summarizer_->run_batch(rest_, granularity_.width, [&](Period bucket, auto summaries) {
      const Time start = round_down(bucket.since, granularity_.width);
      const int64_t first_identity = granularity_.row_id(start, 0) - granularity_.row_id(Time(), 0);
      for (size_t i = 0; i < ports_.size(); ++i) {
        const Summary& summary = summaries[i];
        if ((summary.known | summary.unknown).empty()) continue;
        rows.push_back(
            {ports_[i], first_identity * int64_t{kBlockPorts} + ports_[i], start, summary});
      }
    });
  }

 private:
  Database& database_;
  ReadObserver& observer_;
  const Granularity& granularity_;
  std::vector<PortId> ports_;
  std::optional<Summarizer> summarizer_;
  Period rest_;
};

}  // namespace

std::unique_ptr<RowSource> sum_rows(Database& database, ReadObserver& observer,
                                    const Granularity& granularity) {
  return std::make_unique<SumRows>(database, observer, granularity);
}

}  // namespace perfmgr::storage
