#include "perfmgr/remote_write/encoder.h"

#include <utility>

namespace perfmgr::remote_write {
namespace {

using metrics::PortTotals;
using metrics::PortView;

// Prometheus's own default is 2,000. Larger requests cost receivers less, and this is some 1.5 MB.
constexpr size_t kSamplesPerRequest = 10'000;

bool exists(const metrics::PortFamily& family, const PortView& view, const PortTotals& totals) {
  return family.for_switches == view.node->is_switch() &&
         family.value(family.counter, view, totals).has_value();
}

}  // namespace

Encoder::Encoder(const metrics::Selection& selection, metrics::Labels common_labels, Send send)
    : common_labels_(std::move(common_labels)), send_(std::move(send)) {
  for (const metrics::PortFamily& family : metrics::port_families(selection)) {
    families_.push_back({family, encode_name(family.name)});
  }
}

void Encoder::resume(const metrics::LiveState& state) {
  begin_window(state, {});
  for (const auto& [view, totals] : metrics::exported_ports(state)) {
    const PortTotals last = totals ? *totals : PortTotals();
    ports_[view.key()] = {last.known, last.stuck, window_};
  }
}

void Encoder::begin_window(const metrics::LiveState& state, Time last_moment) {
  ++window_;
  last_moment_ = last_moment;
  fabric_before_ = std::exchange(fabric_, {state.topology, state.names});
}

void Encoder::add_port(const PortView& view, std::span<const PortTotals> readings) {
  const PortTotals unread{view.key(), last_moment_};
  if (readings.empty()) readings = {&unread, 1};
  const LastSent sent =
      std::exchange(ports_[view.key()], {readings.back().known, readings.back().stuck, window_});
  const PortTotals before{.known = sent.known, .stuck = sent.stuck};
  const auto old_place = sent.window == 0 ? std::nullopt
                                          : metrics::find_port(*fabric_before_.topology,
                                                               *fabric_before_.names, view.key());

  std::string usual_labels;
  for (const Family& family : families_) {
    if (family.for_switches != view.node->is_switch()) continue;
    bool live = old_place && exists(family, *old_place, before);
    if (live && fabric_ != fabric_before_ && (family.labels || view.guid() != old_place->guid()) &&
        labels_of(family, view) != labels_of(family, *old_place)) {
      end_series(family, *old_place, readings.front().time);
      live = false;
    }
    points_.clear();
    for (const PortTotals& reading : readings) {
      const std::optional<double> value = family.value(family.counter, view, reading);
      if (value || live) points_.push_back({reading.time, value.value_or(kStaleMarker)});
      live = value.has_value();
    }
    if (points_.empty()) continue;
    if (family.labels || !family.has_port_label) {
      add(family.encoded_name, labels_of(family, view), points_);
    } else {
      if (usual_labels.empty()) usual_labels = labels_of(family, view);
      add(family.encoded_name, usual_labels, points_);
    }
  }
}

void Encoder::add_others(std::span<const metrics::Series> others) {
  std::set<std::string> ended = std::exchange(others_, {});
  for (const metrics::Series& series : others) {
    const std::string identity = identity_of(series);
    add(identity, {}, std::array{Point{last_moment_, series.value}});
    ended.erase(identity);
    others_.insert(identity);
  }
  for (const std::string& identity : ended) {
    add(identity, {}, std::array{Point{last_moment_, kStaleMarker}});
  }
}

void Encoder::add_unmarked(const metrics::Series& series) {
  add(identity_of(series), {}, std::array{Point{last_moment_, series.value}});
}

std::string Encoder::identity_of(const metrics::Series& series) const {
  metrics::Labels labels = series.labels;
  labels.insert(labels.end(), common_labels_.begin(), common_labels_.end());
  return encode_name(series.name) + encode_labels(std::move(labels));
}

void Encoder::end_window() {
  // Those not given in this window have gone to another shard, or been left out of the sweep.
  std::erase_if(ports_, [&](const auto& entry) {
    const auto& [key, sent] = entry;
    if (sent.window == window_) return false;
    const auto view = metrics::find_port(*fabric_before_.topology, *fabric_before_.names, key);
    const PortTotals before{.known = sent.known, .stuck = sent.stuck};
    for (const Family& family : families_) {
      if (view && exists(family, *view, before)) end_series(family, *view, last_moment_);
    }
    return true;
  });
  fabric_before_ = {};
  if (request_.samples != 0) send_(std::exchange(request_, {}));
}

std::string Encoder::labels_of(const Family& family, const PortView& view) const {
  metrics::Labels labels = family.labels ? family.labels(family.counter, view) : metrics::Labels();
  labels.reserve(labels.size() + common_labels_.size() + 2);
  labels.insert(labels.end(), common_labels_.begin(), common_labels_.end());
  labels.push_back({"guid", to_string(view.guid())});
  if (family.has_port_label) labels.push_back({"port", std::to_string(view.port->number)});
  return encode_labels(std::move(labels));
}

void Encoder::end_series(const Family& family, const PortView& view, Time time) {
  add(family.encoded_name, labels_of(family, view), std::array{Point{time, kStaleMarker}});
}

void Encoder::add(std::string_view name, std::string_view labels, std::span<const Point> points) {
  request_.add(name, labels, points);
  if (request_.samples >= kSamplesPerRequest) send_(std::exchange(request_, {}));
}

}  // namespace perfmgr::remote_write
