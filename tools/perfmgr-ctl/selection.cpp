#include "tools/perfmgr-ctl/selection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "naming/unique_names.h"
#include "perfmgr/health/store/actions.h"
#include "perfmgr/health/subject.h"
#include "storage/reader.h"
#include "storage/tables/health_incidents.h"

namespace perfmgr::ctl {
namespace {

using commands::Input;

void add_predecessors(const Names& names, std::vector<PortKey>& targets) {
  std::multimap<Guid, Guid> predecessors;
  for (const auto& [node, name] : names) {
    if (name.replaced_by) predecessors.emplace(naming::successor_of(names, node), node);
  }
  for (const PortKey target : std::vector(targets)) {
    for (auto [each, end] = predecessors.equal_range(target.node); each != end; ++each) {
      targets.push_back({each->second, target.number});
    }
  }
}

}  // namespace

Topology latest_topology(Input& input) {
  return input.source().reader().topology(Period::everything().until);
}

std::vector<PortKey> selected(Input& input) {
  const auto last = input.source().reader().last_sweep();
  if (!last) {
    throw Error("{} has no sweep yet. Run perfmgrd first.", input.environment().database);
  }
  std::vector<PortKey> targets;
  const Period lately{std::min(last->started, input.environment().now), Period::everything().until};
  // As of now, a glob would leave out the part of a rack that is already off.
  std::vector<std::string> globs, others;
  for (const std::string& word : input.arguments().all("selector")) {
    (word.find_first_of("*?") == word.npos ? others : globs).push_back(word);
  }
  for (const auto& [words, period] : {std::pair(globs, Period::everything()), {others, lately}}) {
    if (words.empty()) continue;
    const history::Selected chosen = history::select(input.source(), words, period);
    for (const auto& found : chosen.ports) {
      if (chosen.names.tenure(found.node).within(lately).empty())
        continue;  // a name that it has lost
      targets.push_back({found.node, found.port.value_or(0)});
    }
  }
  add_predecessors(history::PeriodNames(input.source()).all(), targets);
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  return targets;
}

std::optional<Incident> chosen_incident(Input& input) {
  const std::optional<uint64_t> id = input.number("incident");
  if (id.has_value() == input.arguments().has("selector")) {
    throw UsageError("Give either a selector or --incident ID.");
  }
  if (!id) return {};
  auto incident = storage::find_incident(input.source().reader().database(), int64_t(*id));
  if (!incident || incident->closed) {
    throw UsageError("No incident {} is open. perfmgr-query health lists those that are.", *id);
  }
  return incident;
}

std::string typed_selector(const Arguments& arguments) {
  return printable(fmt::to_string(fmt::join(arguments.all("selector"), " ")));
}

std::vector<Silence> chosen_silences(Input& input, std::vector<Silence> silences) {
  const Arguments& arguments = input.arguments();
  const auto id = input.number("id"), incident = input.number("incident");
  const int ways =
      id.has_value() + incident.has_value() + arguments.has("selector") + arguments.has("all");
  if (ways > 1 || (ways == 0 && silences.size() > 1)) {
    throw UsageError(
        "Give one of a selector, --id, --incident and --all. perfmgr-query health lists the "
        "silences.");
  }
  const auto keep = [&](const auto& wanted) { std::erase_if(silences, std::not_fn(wanted)); };
  if (id) keep([&](const Silence& silence) { return silence.id == int64_t(*id); });
  if (incident)
    keep([&](const Silence& silence) { return silence.incident == int64_t(*incident); });
  if (!arguments.has("selector")) return silences;

  const std::string typed = typed_selector(arguments);
  if (std::ranges::count(silences, typed, &Silence::selector) > 0) {
    keep([&](const Silence& silence) { return silence.selector == typed; });
    return silences;
  }
  const health::Targets within(health::with_far_ends(latest_topology(input), selected(input)));
  keep([&](const Silence& silence) {
    return !silence.incident &&
           std::ranges::all_of(silence.targets, [&](PortKey key) { return within.covers(key); });
  });
  return silences;
}

}  // namespace perfmgr::ctl
