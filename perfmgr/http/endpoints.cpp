#include "perfmgr/http/endpoints.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/metrics/equipment_series.h"
#include "perfmgr/metrics/exposition.h"
#include "perfmgr/metrics/other_series.h"
#include "perfmgr/web/assets.h"
#include "storage/reader.h"

namespace perfmgr::http {
namespace {

constexpr std::string_view kWithoutPage =
    "This perfmgr was built without its web page. That needs npm and a registry that it can reach: "
    "see 'The web page' in docs/internals/building.md.\n"
    "/api/v1 lists the reports, /metrics is for Prometheus, and /healthz for probes.\n";

metrics::Selection selection_of(const Request& request) {
  std::vector<std::string> words;
  for (const auto& [name, value] : request.parameters) {
    if (name != "collect" && name != "collect[]") {
      throw UsageError("/metrics has no parameter '{}', only collect.", printable(name));
    }
    words.push_back(value);
  }
  return metrics::parse_selection(words);
}

}  // namespace

void answer_scrape(const metrics::LiveStateSource& live, const std::string& database,
                   const Request& request, Answer& answer) {
  if (!live) {
    throw Refusal(Status::NotFound, "Only a running daemon has metrics: use perfmgrd --listen.");
  }
  const metrics::Selection selection = selection_of(request);
  const metrics::LiveState state = live();
  answer.head.content_type = "text/plain; version=0.0.4; charset=utf-8";
  metrics::write_exposition(
      state, selection, metrics::other_series(state, selection, database),
      [&](std::string_view text) { answer.write(text); },
      [&](const metrics::SeriesVisitor& visit) {
        metrics::visit_equipment_series(state, selection, database, visit);
      });
}

void answer_healthz(const std::string& database, bool recording, Answer& answer) {
  const storage::Status status = storage::Reader(database).status();
  if (recording) {
    if (!status.last_sweep) throw Refusal(Status::Unavailable, "No sweep has been stored yet.");
    const SweepStats& sweep = *status.last_sweep;
    const Milliseconds age = wall_time() - sweep.started;
    const auto allowed = 3 * std::max(status.run.interval, sweep.took) + std::chrono::seconds(10);
    if (age < -allowed) {
      throw Refusal(Status::Unavailable, "No sweep has been stored since the clock went back.");
    }
    if (age > allowed) {
      throw Refusal(Status::Unavailable, "No sweep has been stored for {}. See the daemon's log.",
                    format_duration(age));
    }
    if (sweep.local_port_down) throw Refusal(Status::Unavailable, "The local port is down.");
  }
  answer.write("ok\n");
}

void answer_page(const Request& request, Answer& answer) {
  const std::string path = request.path == "/" ? "/index.html" : request.path;
  const std::span<const web::Asset> assets = web::assets();
  if (const auto asset = std::ranges::find(assets, path, &web::Asset::path);
      asset != assets.end()) {
    answer.head.content_type = asset->content_type;
    answer.write(asset->bytes);
  } else if (request.path == "/") {
    answer.write(kWithoutPage);
  } else {
    throw Refusal(Status::NotFound, "There is nothing at {}. Try /, /api/v1, /metrics or /healthz.",
                  printable(request.path));
  }
}

}  // namespace perfmgr::http
