#include "perfmgr/remote_write/write_request.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

namespace perfmgr::remote_write {
namespace {

// Field numbers in prompb/remote.proto and prompb/types.proto.
constexpr protozero::pbf_tag_type kRequestSeries = 1;
constexpr protozero::pbf_tag_type kSeriesLabel = 1;
constexpr protozero::pbf_tag_type kSeriesSample = 2;
constexpr protozero::pbf_tag_type kLabelName = 1;
constexpr protozero::pbf_tag_type kLabelValue = 2;
constexpr protozero::pbf_tag_type kSampleValue = 1;
constexpr protozero::pbf_tag_type kSampleTime = 2;

}  // namespace

std::string encode_name(std::string_view metric) {
  return encode_labels({{"__name__", std::string(metric)}});
}

std::string encode_labels(metrics::Labels labels) {
  std::ranges::sort(labels, {}, &metrics::Label::name);
  std::string bytes;
  protozero::pbf_writer series(bytes);
  for (const metrics::Label& label : labels) {
    if (label.value.empty()) continue;  // the protocol forbids it, and it means "no such label"
    protozero::pbf_writer field(series, kSeriesLabel);
    field.add_string(kLabelName, label.name.data(), label.name.size());
    field.add_string(kLabelValue, label.value);
  }
  return bytes;
}

void WriteRequest::add(std::string_view encoded_name, std::string_view encoded_labels,
                       std::span<const Point> points) {
  series_.assign(encoded_name).append(encoded_labels);
  protozero::pbf_writer series(series_);
  for (const Point& point : points) {
    protozero::pbf_writer sample(series, kSeriesSample);
    sample.add_double(kSampleValue, point.value);
    sample.add_int64(kSampleTime, point.time.time_since_epoch().count());
  }
  protozero::pbf_writer(bytes).add_message(kRequestSeries, series_);
  samples += points.size();
}

}  // namespace perfmgr::remote_write
