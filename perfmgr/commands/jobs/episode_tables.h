#pragma once

#include "perfmgr/analysis/wording.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// The tables `episodes`, `victims` and `senders`; the last two refer to the first by its number.
class EpisodeTables {
 public:
  // `extra` columns come after those that say when and where.
  explicit EpisodeTables(const analysis::Wording& wording,
                         const std::vector<reports::Column>& extra = {});

  void add(const analysis::Episode& episode, const reports::Row& extra = {});
  reports::Table& episodes() { return episodes_; }
  void move_into(reports::Report& report) &&;

 private:
  void add_ports(const analysis::Episode& episode, size_t number);

  const analysis::Wording& wording_;
  reports::Table episodes_;
  reports::Table victims_;
  reports::Table senders_;
};

}  // namespace perfmgr::commands
