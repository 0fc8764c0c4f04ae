#include "perfmgr/history/moment.h"

#include "storage/status.h"

namespace perfmgr::history {

Option at_option() {
  return {.name = "at",
          .value_name = "TIME",
          .help = "Show the fabric as it was then",
          .shown_default = "now"};
}

Period moment_period(Context& context) {
  const Arguments& arguments = context.arguments();
  if (arguments.has("at") && (arguments.has("since") || arguments.has("until"))) {
    throw UsageError("--at names one moment. Give it, or --since and --until, but not both.");
  }
  if (arguments.has("since")) return context.period();
  const auto& last = context.status().last_sweep;
  const Time latest =
      std::max(context.environment().now, last ? last->started + last->took : Time());
  const Time at = context.time(arguments.has("at") ? "at" : "until").value_or(latest);
  return {at, at + Milliseconds(1)};
}

}  // namespace perfmgr::history
