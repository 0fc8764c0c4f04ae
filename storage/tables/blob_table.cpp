#include "storage/tables/blob_table.h"

#include "storage/tables/expiry_queue.h"

namespace perfmgr::storage {

BlobTable::BlobTable(Database& database, std::string_view name, ReadObserver& observer)
    : database_(database),
      name_(name),
      observer_(observer),
      select_(database, fmt::format("SELECT data FROM {} WHERE id = ?", name)) {}

BlobTable::Outcome BlobTable::read(int64_t id, const std::function<void(ByteView)>& use) {
  observer_.interrupt();
  bool found = false;
  const bool sound = attempt(id, [&] {
    found = select_.bind(id).step();
    if (found) use(select_.blob(0));
  });
  select_.bind();  // or it would hold a transaction open
  return !sound ? Outcome::Damaged : found ? Outcome::Used : Outcome::Missing;
}

void BlobTable::write(int64_t id, ByteView blob) {
  database_.run(fmt::format("REPLACE INTO {} VALUES (?, ?)", name_), id, blob);
}

bool BlobTable::for_each_id(int64_t first, int64_t end, const std::function<void(int64_t)>& visit) {
  const Key key{name_, "id"};
  bool sound = true;
  while (first < end) {
    std::optional<int64_t> id;
    if (!attempt(first, [&] { id = next_key(database_, key, first); })) {
      first = skip_damage(database_, key, first);
      sound = false;
      continue;
    }
    if (!id || *id >= end) break;
    visit(*id);
    first = *id + 1;
  }
  return sound;
}

bool BlobTable::attempt(int64_t id, const std::function<void()>& work) {
  std::string cause;
  try {
    work();
    return true;
  } catch (const DamagedBlob& error) {
    cause = error.what();
  } catch (const DatabaseError& error) {
    if (!error.corrupt()) throw;
    cause = "SQLite cannot follow its pages";
  }
  ++observer_.skipped;
  observer_.damage.insert(
      fmt::format("Row {} of table {} is damaged, and is left out: {}.", id, name_, cause));
  return false;
}

}  // namespace perfmgr::storage
