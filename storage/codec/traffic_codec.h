#pragma once

#include "storage/codec/column_codec.h"

// The traffic counters and XmitWait of a link's two ends, each of which leans on those before it.
namespace perfmgr::storage {

void encode_traffic(const Link& link, size_t rows, BitWriter& out);

// Needs the durations, and stops as soon as it has the counters asked for.
void decode_traffic(ColumnReader& in, size_t rows, CounterSet counters, Link& link);

}  // namespace perfmgr::storage
