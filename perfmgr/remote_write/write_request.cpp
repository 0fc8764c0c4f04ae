#include "perfmgr/remote_write/write_request.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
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

std::array<WriteRequest, 2> WriteRequest::split() const {
  std::array<WriteRequest, 2> halves;
  for (protozero::pbf_reader request(bytes); request.next(kRequestSeries);) {
    std::string labels;
    std::vector<Point> points;
    for (protozero::pbf_reader series = request.get_message(); series.next();) {
      if (series.tag() == kSeriesLabel) {
        protozero::pbf_writer(labels).add_message(kSeriesLabel, series.get_view());
        continue;
      }
      protozero::pbf_reader sample = series.get_message();
      const double value = sample.next(kSampleValue) ? sample.get_double() : 0;
      points.push_back(
          {Time(Milliseconds(sample.next(kSampleTime) ? sample.get_int64() : 0)), value});
    }
    const size_t first = std::min(points.size(), samples / 2 - halves[0].samples);
    if (first > 0) halves[0].add(labels, {}, std::span(points).first(first));
    if (first < points.size()) halves[1].add(labels, {}, std::span(points).subspan(first));
  }
  return halves;
}

}  // namespace perfmgr::remote_write
