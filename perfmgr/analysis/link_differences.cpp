#include "perfmgr/analysis/link_differences.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perfmgr/reports/cell_text.h"

namespace perfmgr::analysis {
namespace {

constexpr float kLeastWeight = 0.02F;

// `counterpart` gives what to set a link beside, or null.
template <typename Counterpart>
std::vector<Difference> rank(const RunProfile& bad, Counterpart counterpart) {
  std::vector<Difference> differences;
  for (const LinkId id : bad.graph().all()) {
    const LinkProfile* good = bad.in_reach(id) ? counterpart(id) : nullptr;
    if (!good) continue;
    const Difference difference{id, *good, bad.links[id]};
    if (difference.weight() >= kLeastWeight) differences.push_back(difference);
  }
  std::ranges::stable_sort(differences, std::greater(), &Difference::weight);
  return differences;
}

bool rates_differ(const LinkProfile& a, const LinkProfile& b) {
  return a.slowest.known() && b.slowest.known() && a.slowest != b.slowest;
}

auto kind_of(const Link& link) { return std::tuple(link.heading, link.from_host, link.to_host); }

}  // namespace

// A link that changed counts for more than the traffic that it then held up.
float Difference::weight() const {
  const bool new_errors = bad.errors.value() > 2 * good.errors.value();
  return std::abs(or_zero(bad.stall.value() - good.stall.value())) +
         std::abs(or_zero(bad.utilisation.value() - good.utilisation.value())) / 2 +
         (rates_differ(good, bad) ? 1.0F : 0) + (new_errors ? 0.25F : 0);
}

std::string Difference::remark() const {
  std::string text;
  if (rates_differ(good, bad)) {
    text = fmt::format("{}, not {}", to_string(bad.slowest), to_string(good.slowest));
  }
  if (const double errors = bad.errors.total(); errors > 0) {
    text += fmt::format("{}{} errors", text.empty() ? "" : "; ",
                        reports::cell_text(std::ceil(errors), reports::Unit::Count));
  }
  return text;
}

std::vector<Difference> differences_in_time(const RunProfile& good, const RunProfile& bad) {
  return rank(bad, [&](LinkId id) {
    const auto before = good.graph().find(bad.graph()[id].port);
    return before ? &good.links[*before] : nullptr;
  });
}

std::vector<Difference> differences_in_place(const RunProfile& good, const RunProfile& bad) {
  std::map<decltype(kind_of({})), std::vector<const LinkProfile*>> kinds;
  for (const LinkId id : good.graph().all()) {
    if (!good.in_reach(id) || !known(good.links[id].utilisation.value())) continue;
    kinds[kind_of(good.graph()[id])].push_back(&good.links[id]);
  }
  for (auto& [kind, links] : kinds) {
    std::ranges::sort(links, {}, [](const LinkProfile* link) {
      return link->utilisation.value() + or_zero(link->stall.value());
    });
  }
  return rank(bad, [&](LinkId id) {
    const auto found = kinds.find(kind_of(bad.graph()[id]));
    return found == kinds.end() ? nullptr : found->second[found->second.size() / 2];
  });
}

}  // namespace perfmgr::analysis
