#include "storage/codec/column_codec.h"
#include "storage/codec/miss_code.h"

namespace perfmgr::storage {

int64_t ColumnReader::ratio() {
  const bool negative = flag();
  const uint64_t dropped = bits(6);
  const unsigned length = kRatioBits[version_ == 1 ? 2 : bits(2)];
  const uint64_t size = (bits(length) | 1U << length) << dropped;
  return int64_t(negative ? -size : size);
}

void ColumnReader::sparse_misses(size_t rows, unsigned k, Values& misses) {
  const uint64_t count = gamma();
  if (count > rows) throw DamagedBlob("a column in it has too many rows");
  const bool ones = count > 0 && new_flag();
  std::fill_n(misses.begin(), rows, 0);
  for (size_t listed = 0, next = 0; listed < count; ++listed) {
    const uint64_t gap = rice(gap_parameter(rows, count));
    if (gap >= rows - next) throw DamagedBlob("a column in it has too many rows");
    next += gap;
    misses[next++] = ones ? 1 : unzigzag(rice(k) + 1);
  }
}

// `parameter_of` gives k from the row and the value before it.
template <typename Parameter>
[[gnu::flatten]] void ColumnReader::dense(size_t rows, const ColumnModel& model, const Values& base,
                                          Values& values, Parameter parameter_of) {
  BitReader in = *this;  // a local copy stays in registers
  const auto read_with = [&](auto read_miss) {
    uint64_t value = 0;
    predict_rows(model, base, rows, [&](size_t row, uint64_t prediction) {
      return values[row] = value = prediction + unzigzag(read_miss(parameter_of(row, value)));
    });
  };
  if (version_ == 1) {
    read_with([&](unsigned k) { return in.rice(k); });
  } else {
    const MissCode& code = kMissCodes[in.bits(kShapeBits)];
    read_with([&](unsigned k) { return code.read(in, k); });
  }
  BitReader::operator=(in);
}

bool ColumnReader::column(size_t rows, ColumnContext context, Values& values) {
  check();
  if (!flag()) return false;
  ColumnModel model{static_cast<Prediction>(bits(2))};
  if (model.prediction == Prediction::Ratio) model.ratios.fill(ratio());
  if (model.prediction == Prediction::Fixed) {
    for (int64_t& each : model.ratios) each = version_ == 1 ? ratio() : kManagementRatio;
  }
  const Values& base = context.base ? *context.base : kNoValues;
  if (flag()) {
    const int bias = int(bits(kBiasBits)) + kLowestBias;
    dense(rows, model, base, values, [=](size_t row, uint64_t previous) {
      return parameter(quarter_log2(context.scale ? (*context.scale)[row] : previous) + bias);
    });
  } else if (const unsigned k = parameter(4 * int(gamma())); !flag()) {
    dense(rows, model, base, values, [k](size_t, uint64_t) { return k; });
  } else {
    sparse_misses(rows, k, values);
    predict_rows(model, base, rows,
                 [&](size_t row, uint64_t prediction) { return values[row] += prediction; });
  }
  check();
  return true;
}

}  // namespace perfmgr::storage
