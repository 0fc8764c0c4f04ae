#include <fmt/core.h>

#include <unordered_set>

#include "base/text.h"
#include "naming/description.h"
#include "perfmgr/cabling/checks.h"
#include "perfmgr/cabling/locator.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::cabling {
namespace {

using enum DefectKind;
using reports::count_of;

struct End {
  const PlannedEnd* planned;
  Located located;

  bool on_switch() const { return located.node && located.node->is_switch(); }
  std::string text() const {
    const std::string& port = planned->port;
    if (lower_case(port).starts_with(lower_case(planned->device) + ' ')) return port;
    return std::string(trim(planned->device + ' ' + port));
  }
  // The same for every spelling of a port that the fabric has.
  std::string identity() const {
    const auto port = located.only();
    return port ? fmt::format("{:x}:{}", raw(port->node), port->number) : lower_case(text());
  }
};

// A planned cable. `near` is a switch if either end is.
struct Row {
  const PlannedCable* cable;
  End near;
  End far;
};

class Comparison {
 public:
  Comparison(const Layout& layout, const Plan& plan, Inspection& inspection)
      : layout_(layout), plan_(plan), inspection_(inspection) {
    match_.named.resize(layout.topology.nodes().size());
  }

  PlanMatch run() {
    locate_rows();
    // Rows that give both ports go first, so that the others take the cables that are left.
    std::vector<const Row*> unmet;
    for (const bool exact : {true, false}) {
      for (const Row& row : rows_) {
        if (is_exact(row) == exact && !take_cable_of(row)) unmet.push_back(&row);
      }
    }
    std::unordered_set<std::string> seen;
    std::erase_if(unmet,
                  [&](const Row* row) { return is_repeat(*row, seen) || contradicts(*row); });
    match_.planned = match_.in_place + unmet.size();
    for (const Row* row : unmet) {
      if (row->near.located.only()) unmet_at_[*row->near.located.only()] = row;
      if (row->far.located.only()) unmet_at_[*row->far.located.only()] = row;
    }
    for (const Row* row : unmet) report_unmet(*row);
    report_unplanned();
    note(without_rate_, "Not checked: the speed of {}, which is not known.");
    note(vague_, "The plan does not say which port or adapter is meant for {}, so any was taken.");
    note(nameless_, "Not checked: {} to an adapter that has not given its host's name.");
    return std::move(match_);
  }

 private:
  static bool is_exact(const Row& row) { return row.near.located.only() && row.far.located.only(); }

  void note(size_t cables, std::string_view pattern) {
    if (cables == 0) return;
    inspection_.unchecked.push_back(fmt::format(fmt::runtime(pattern), count_of(cables, "cable")));
  }

  void locate_rows() {
    std::vector<const PlannedEnd*> ends;
    for (const PlannedCable& cable : plan_.cables)
      ends.insert(ends.end(), {&cable.start, &cable.end});
    std::vector<Located> located = locate(layout_, ends);
    for (const Located& end : located) {
      if (end.node) match_.named[end.node - layout_.topology.nodes().data()] = true;
      for (const PortKey port : end.ports)
        match_.named[*layout_.topology.position(port.node)] = true;
    }
    for (size_t i = 0; i < plan_.cables.size(); ++i) {
      Row row{&plan_.cables[i],
              {ends[2 * i], std::move(located[2 * i])},
              {ends[2 * i + 1], std::move(located[2 * i + 1])}};
      if (!row.near.on_switch() && (row.far.on_switch() || !row.near.located.node)) {
        std::swap(row.near, row.far);
      }
      if (row.near.on_switch() && row.far.located.node) {
        (row.far.on_switch() ? has_switch_cables_ : has_host_cables_) = true;
      }
      rows_.push_back(std::move(row));
    }
  }

  std::optional<CableEnd> linked_to(std::optional<PortKey> port) const {
    const auto end = port ? end_at(layout_.topology, *port) : std::nullopt;
    return end ? layout_.linked_to(*end) : std::nullopt;
  }

  // Whether the row's cable is in place. Many plans list each cable from both of its ends.
  bool take_cable_of(const Row& row) {
    bool repeated = false;
    for (const PortKey port : row.near.located.ports) {
      const auto far = linked_to(port);
      if (!far || !std::ranges::count(row.far.located.ports, far->key())) continue;
      if (!met_.try_emplace(port, &row).second) {
        repeated = row.near.located.only() || row.far.located.only();
        continue;
      }
      met_[far->key()] = &row;
      ++match_.in_place;
      vague_ += !is_exact(row);
      check_speed(row, port, *far);
      return true;
    }
    return repeated;
  }

  void check_speed(const Row& row, PortKey port, CableEnd far) {
    const PlannedSpeed& speed = row.cable->speed;
    if (!speed.known()) {
      match_.without_speed.insert({port, far.key()});
    } else if (!far.port->rate.known()) {
      ++without_rate_;
    } else if (speed.is_above(far.port->rate)) {
      add(Slow, row, port, far.key(),
          fmt::format("{} <-> {} runs at {}, but the plan has {}", layout_.name(port),
                      layout_.name(far.key()), to_string(far.port->rate), speed.text()),
          fmt::format("reseat or replace the cable at {}", layout_.place(port)));
    }
  }

  static bool is_repeat(const Row& row, std::unordered_set<std::string>& seen) {
    const std::string near = row.near.identity(), far = row.far.identity();
    return !seen.insert(std::min(near, far) + '\n' + std::max(near, far)).second;
  }

  // Reports a row that names a port which its switch lacks, or which another row has.
  bool contradicts(const Row& row) {
    for (const End* end : {&row.near, &row.far}) {
      std::string problem;
      const auto port = end->located.only();
      if (end->on_switch() && end->located.ports.empty()) {
        problem = fmt::format("{} has no port '{}'", end->planned->device, end->planned->port);
      } else if (port && end->on_switch()) {
        const auto met = met_.find(*port);
        const Row* other =
            met != met_.end() ? met->second : claimed_.try_emplace(*port, &row).first->second;
        if (other == &row) continue;
        problem =
            fmt::format("{} has another cable at {}", end->text(), plan_.source_of(*other->cable));
      } else {
        continue;
      }
      inspection_.defects.push_back(
          {PlanRow,
           PortKey{end->located.node->guid, port ? port->number : uint8_t{}},
           {},
           fmt::format("{}: {}", plan_.source_of(*row.cable), problem),
           "correct the plan"});
      return true;
    }
    return false;
  }

  std::string name(const End& end) const {
    return end.located.only() ? layout_.name(*end.located.only()) : end.text();
  }
  std::string place(const End& end) const {
    return end.located.only() ? layout_.place(*end.located.only()) : end.text();
  }

  Defect& add(DefectKind kind, const Row& row, std::optional<PortKey> port,
              std::optional<PortKey> far, std::string problem, std::string advice) {
    const End& end = row.far.on_switch() ? row.near : row.far;
    const std::string_view host = !end.located.node ? naming::host_in(end.planned->device)
                                                    : layout_.host_name(*end.located.node);
    inspection_.defects.push_back(
        {kind, port, far, std::move(problem), std::move(advice), std::string(host)});
    return inspection_.defects.back();
  }

  // The cable that is in this end now, unless that is another row's.
  std::optional<CableEnd> stray_cable_at(const End& end) const {
    const auto port = end.located.only();
    return port && !met_.contains(*port) ? linked_to(port) : std::nullopt;
  }

  void report_unmet(const Row& row) {
    const auto at_near = stray_cable_at(row.near), at_far = stray_cable_at(row.far);
    if (at_near && !row.far.located.node && in_host(at_near->node->type) &&
        naming::described_name(*at_near->node).empty() && !unmet_at_.contains(at_near->key())) {
      explained_.insert({*row.near.located.only(), at_near->key()});
      ++nameless_;
    } else if (at_near && (!at_far || unmet_at_.contains(at_near->key()))) {
      report_miswired(row, row.near, row.far, at_near->key());
    } else if (at_far) {
      report_miswired(row, row.far, row.near, at_far->key());
    } else {
      report_missing(row);
    }
  }

  // The cable in `from` leads to `actual`, and should lead to `to`.
  void report_miswired(const Row& row, const End& from, const End& to, PortKey actual) {
    const PortKey port = *from.located.only();
    explained_.insert({port, actual});
    std::string advice = exchange_for(port, to, actual);
    if (advice.empty()) {
      advice =
          to.located.ports.empty() && !unmet_at_.contains(actual)
              ? fmt::format("the fabric has no {}: check its name, or correct the plan", to.text())
              : fmt::format("move the cable from {} to {}", layout_.place(actual), place(to));
    }
    if (advice.starts_with("move") && stray_cable_at(to)) advice += ", once that is free";
    const Cable cable = *cable_at(layout_.topology, port);
    add(Miswired, row, cable.near.key(), cable.far->key(),
        fmt::format("{} leads to {}, but the plan has {}", layout_.name(port), layout_.name(actual),
                    name(to)),
        std::move(advice));
  }

  // Empty unless two planned cables have each other's ends. Both of them get the same words.
  std::string exchange_for(PortKey port, const End& to, PortKey actual) const {
    const auto other = unmet_at_.find(actual);
    const auto at_wanted = stray_cable_at(to);
    if (other == unmet_at_.end() || !at_wanted) return {};
    const Row& row = *other->second;
    const End& its_end = row.near.located.only() == actual ? row.far : row.near;
    if (its_end.located.only() != at_wanted->key()) return {};
    // Either pair of ends will do, and two that are on one device are nearer to each other.
    const auto rank = [&](PortKey a, PortKey b) {
      const Node &one = *layout_.topology.node(a.node), &two = *layout_.topology.node(b.node);
      const bool one_host =
          !layout_.host_name(one).empty() && layout_.host_name(one) == layout_.host_name(two);
      return std::tuple(&one != &two && !one_host, !one.is_switch(), std::min(a, b),
                        std::max(a, b));
    };
    const auto best = std::min(rank(port, at_wanted->key()), rank(actual, *to.located.only()));
    return fmt::format("exchange the cables in {} and {}", layout_.place(std::get<2>(best)),
                       layout_.place(std::get<3>(best)));
  }

  void report_missing(const Row& row) {
    const auto near = row.near.located.only(), far = row.far.located.only();
    const auto last = near ? far_end_of(layout_.topology, *near) : std::nullopt;
    const bool has_been_up = last && std::ranges::count(row.far.located.ports, last->key());
    std::string problem = fmt::format("{} <-> {} is {}", name(row.near), name(row.far),
                                      has_been_up ? "down" : "in the plan, but has no link");
    const std::string reseat = fmt::format("plug in or reseat the cable between {} and {}",
                                           place(row.near), place(row.far));
    std::string advice = reseat;
    for (const End* end : {&row.near, &row.far}) {
      if (!end->located.node) {
        problem += fmt::format("; the fabric has no {}", end->planned->device);
        advice = fmt::format("check that {} is on and has that name, and then {}",
                             end->planned->device, reseat);
      } else if (end->on_switch() && !end->located.node->present) {
        const PortKey gone{end->located.node->guid, 0};
        problem += fmt::format("; the switch {} is gone", layout_.name(gone));
        advice = fmt::format("check the power of {}", layout_.place(gone));
      }
    }
    add(Missing, row, near, far, std::move(problem), std::move(advice)).has_been_up = has_been_up;
  }

  // A plan may be of a part of the fabric, and says nothing about the rest.
  void report_unplanned() {
    const auto named = [&](CableEnd end) {
      return match_.named[end.node - layout_.topology.nodes().data()];
    };
    size_t outside = 0, internal = 0;
    for (const Cable& cable : layout_.cables) {
      const PortKey near = cable.near.key(), far = cable.far->key();
      if (met_.contains(near) || explained_.contains(near)) continue;
      if (unmet_at_.contains(near) && unmet_at_.contains(far)) continue;
      if (is_internal(cable)) {
        ++internal;
      } else if (!(cable.between_switches() ? has_switch_cables_ : has_host_cables_) ||
                 (!named(cable.near) && !named(*cable.far))) {
        ++outside;
      } else {
        inspection_.defects.push_back(
            {Unplanned, near, far,
             fmt::format("{} <-> {} is not in the plan", layout_.name(near), layout_.name(far)),
             fmt::format("add it to the plan, or take it out of {}", layout_.place(near)),
             std::string(layout_.host_name(*cable.far->node))});
      }
    }
    note(outside, "Not checked: {} in parts of the fabric that the plan does not cover.");
    note(internal, "Not checked: {} between the chips of one chassis, which the plan leaves out.");
  }

  const Layout& layout_;
  const Plan& plan_;
  Inspection& inspection_;
  PlanMatch match_;
  std::vector<Row> rows_;
  std::unordered_map<PortKey, const Row*> met_, unmet_at_, claimed_;  // by either end
  std::unordered_set<PortKey> explained_;  // the ends of cables that a defect has named
  bool has_switch_cables_ = false, has_host_cables_ = false;
  size_t vague_ = 0, nameless_ = 0, without_rate_ = 0;
};

}  // namespace

PlanMatch check_plan(const Layout& layout, const Plan& plan, Inspection& inspection) {
  inspection.unchecked.insert(inspection.unchecked.end(), plan.skipped.begin(), plan.skipped.end());
  return Comparison(layout, plan, inspection).run();
}

}  // namespace perfmgr::cabling
