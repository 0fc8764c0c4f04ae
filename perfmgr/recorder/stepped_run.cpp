#include "perfmgr/recorder/stepped_run.h"

namespace perfmgr::recorder {

SteppedRun::SteppedRun(discovery::TopologySource& source, mad::MadTransport& transport,
                       Clock& clock, const Settings& settings, const sweep::Settings& sweep)
    : source_(source),
      clock_(clock),
      recorder_(settings),
      sweeper_(recorder_.start(source.scan({}), sweep)),
      driver_(*sweeper_, transport, clock) {}

sweep::Result SteppedRun::sweep() {
  sweeper_->set_scope(recorder_.scope());
  sweeper_->set_suspect_routes(recorder_.monitor().suspect_routes());
  return driver_.run_sweep();
}

sweep::Result SteppedRun::record(size_t sweeps) {
  sweep::Result result;
  for (size_t i = 0; i < sweeps; ++i) {
    result = sweep();
    recorder_.record(result);
    recorder_.maintain();
  }
  return result;
}

void SteppedRun::record_until(Time time) {
  while (clock_.wall() + driver_.until_next_sweep() < time) record();
}

sweep::Result SteppedRun::record_last() {
  driver_.make_next_last();
  return record();
}

void SteppedRun::rescan() {
  sweeper_->view().scan_started();
  sweeper_->view().scan_ended(source_.scan({}));
}

}  // namespace perfmgr::recorder
