#pragma once

#include "storage/codec/blob.h"
#include "storage/database.h"
#include "storage/query.h"

namespace perfmgr::storage {

// One of the tables with the columns `id` and `data`. Damage is noted and never thrown.
class BlobTable {
 public:
  enum class Outcome { Missing, Used, Damaged };

  BlobTable(Database& database, std::string_view name, ReadObserver& observer);

  // The view lasts until `use` returns, which may throw DamagedBlob.
  Outcome read(int64_t id, const std::function<void(ByteView)>& use);
  void write(int64_t id, ByteView blob);
  // From `first` up to `end`. It holds no transaction of its own while `visit` runs. Returns
  // false if it had to pass over a damaged page.
  bool for_each_id(int64_t first, int64_t end, const std::function<void(int64_t)>& visit);
  // For decoding that goes on after read(). Returns whether `work` got to its end.
  bool attempt(int64_t id, const std::function<void()>& work);

 private:
  Database& database_;
  std::string_view name_;
  ReadObserver& observer_;
  Statement select_;
};

}  // namespace perfmgr::storage
