#pragma once

#include "fabric/slow_series.h"
#include "storage/query.h"

// Questions about what is read beside the sweep. A device's own readings are those of its port 0.
namespace perfmgr::storage {

struct SlowQuery {
  std::vector<PortKey> ports;  // may repeat, and may name ports that were never recorded
  Period period;
  std::vector<SlowSeries> series;  // each once
};

// `position` indexes the query's ports, and `column` its series.
using SlowSampleVisitor = std::function<void(size_t position, size_t column, const SlowSample&)>;
using SlowPartVisitor =
    std::function<void(size_t position, size_t column, Time time, const SlowSummary& part)>;

// A value that a subject has or had.
struct PropertySpan {
  PortKey subject;
  Property property{};
  PropertyContent value;
  Time since;                 // when it was first read
  std::optional<Time> until;  // when another was; none for the present value

  bool operator==(const PropertySpan&) const = default;
};

struct PropertyFilter {
  std::optional<Period> period = {};   // the values held in it; without one, the present values
  std::vector<PortKey> subjects = {};  // empty for all
  std::optional<PropertyContent> value = {};
};

}  // namespace perfmgr::storage
