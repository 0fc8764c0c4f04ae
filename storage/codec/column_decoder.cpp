#include "storage/codec/column_codec.h"

namespace perfmgr::storage {
namespace {

int64_t read_ratio(BitReader& in) {
  const bool negative = in.flag();
  const uint64_t dropped = in.bits(6);
  const uint64_t size = (in.bits(kRatioBits) | 1U << kRatioBits) << dropped;
  return int64_t(negative ? -size : size);
}

ColumnModel read_prediction(BitReader& in) {
  ColumnModel model{static_cast<Prediction>(in.bits(2))};
  if (model.prediction == Prediction::Ratio) model.ratios.fill(read_ratio(in));
  if (model.prediction == Prediction::TwoRatios) model.ratios = {read_ratio(in), read_ratio(in)};
  return model;
}

void read_sparse_misses(BitReader& in, size_t rows, unsigned k, Values& misses) {
  const uint64_t count = in.gamma();
  if (count > rows) throw DamagedBlob("a column in it has too many rows");
  std::fill_n(misses.begin(), rows, 0);
  for (size_t listed = 0, next = 0; listed < count; ++listed) {
    const uint64_t gap = in.rice(gap_parameter(rows, count));
    if (gap >= rows - next) throw DamagedBlob("a column in it has too many rows");
    next += gap;
    misses[next++] = unzigzag(in.rice(k) + 1);
  }
}

// `parameter` gives the Rice parameter from the row and the value before it.
template <typename Parameter>
[[gnu::flatten]] void read_dense(BitReader& in, size_t rows, const ColumnModel& model,
                                 const Values& base, Values& values, Parameter parameter) {
  BitReader local = in;
  uint64_t value = 0;
  predict_rows(model, base, rows, [&](size_t row, uint64_t prediction) {
    return values[row] = value = prediction + unzigzag(local.rice(parameter(row, value)));
  });
  in = local;
}

}  // namespace

bool decode_column(BitReader& in, size_t rows, ColumnContext context, Values& values) {
  in.check();
  if (!in.flag()) return false;
  const ColumnModel model = read_prediction(in);
  const Values& base = *context.base;
  if (in.flag()) {
    const int bias = int(in.bits(kBiasBits)) + kLowestBias;
    read_dense(in, rows, model, base, values, [=](size_t row, uint64_t previous) {
      const uint64_t scale = context.scale ? (*context.scale)[row] : previous;
      return rice_parameter(quarter_log2(scale) + bias);
    });
  } else if (const unsigned k = rice_parameter(4 * int(in.gamma())); !in.flag()) {
    read_dense(in, rows, model, base, values, [k](size_t, uint64_t) { return k; });
  } else {
    read_sparse_misses(in, rows, k, values);
    predict_rows(model, base, rows,
                 [&](size_t row, uint64_t prediction) { return values[row] += prediction; });
  }
  in.check();
  return true;
}

}  // namespace perfmgr::storage
