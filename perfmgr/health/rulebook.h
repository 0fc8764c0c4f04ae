#pragma once

#include "fabric/names.h"
#include "perfmgr/health/cable.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::health {

// The settings, with their selectors resolved.
class Rulebook {
 public:
  explicit Rulebook(Settings settings) : settings_(std::move(settings)) {}

  // Call it when either has changed. Gives the selectors that match nothing.
  std::vector<std::string> resolve(const Topology& topology, const Names& names);

  const Settings& settings() const { return settings_; }
  const RuleSettings& of(Rule rule, const Subject& subject) const;
  // Whether the rule can still give this finding.
  bool allows(const Finding& finding, const Subject& subject) const;

 private:
  Settings settings_;
  std::vector<Targets> targets_;  // of each override
};

}  // namespace perfmgr::health
