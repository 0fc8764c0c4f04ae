#include "perfmgr/analysis/manager_troubles.h"

#include "perfmgr/health/wording.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::analysis {

std::vector<ManagerTrouble> find_manager_troubles(history::Source& source, Period period) {
  storage::Database& database = source.reader().database();
  std::vector<Incident> incidents = storage::open_incidents(database);
  for (Incident& past : storage::past_incidents(database, period, SIZE_MAX)) {
    incidents.push_back(std::move(past));
  }
  std::vector<ManagerTrouble> troubles;
  for (const Incident& incident : incidents) {
    const Rule rule = incident.rule();
    if (rule != Rule::NoManager && rule != Rule::TwoManagers && rule != Rule::PortsInInit) continue;
    if (incident.since >= period.until) continue;
    const Period during{std::max(incident.since, period.since),
                        std::min(incident.closed.value_or(period.until), period.until)};
    troubles.push_back(
        {during, fmt::format("The subnet manager was in trouble from {} (incident {}). {}",
                             reports::period_text(during), incident.id,
                             health::evidence(incident,
                                              source.reader().names(health::nodes_in(incident))))});
  }
  return troubles;
}

}  // namespace perfmgr::analysis
