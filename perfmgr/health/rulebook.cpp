#include "perfmgr/health/rulebook.h"

#include "naming/selector.h"

namespace perfmgr::health {

std::vector<std::string> Rulebook::resolve(const Topology& topology, const Names& names) {
  std::vector<std::string> missed;
  if (settings_.overrides.empty()) return missed;
  const std::vector<NodeListing> nodes = list_nodes(topology);
  targets_.clear();
  for (const Override& entry : settings_.overrides) {
    Targets& targets = targets_.emplace_back();
    for (const std::string& selector : entry.selectors) {
      const naming::Matches matches = naming::match(selector, nodes, names);
      for (const auto& found : matches.found) targets.add({found.node, found.port.value_or(0)});
      if (matches.found.empty()) missed.push_back(selector);
    }
  }
  return missed;
}

const RuleSettings& Rulebook::of(Rule rule, const Subject& subject) const {
  for (size_t i = targets_.size(); i-- > 0;) {
    const auto& special = settings_.overrides[i].rules[index(rule)];
    if (special && targets_[i].covers(subject)) return *special;
  }
  return settings_.rules[index(rule)];
}

bool Rulebook::allows(const Finding& finding, const Subject& subject) const {
  const RuleSettings& rule = of(finding.rule, subject);
  const auto& threshold = finding.severity == Severity::Critical ? rule.critical : rule.warning;
  return threshold || rule.severity == finding.severity;
}

}  // namespace perfmgr::health
