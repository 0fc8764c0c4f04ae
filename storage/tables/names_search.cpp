#include "storage/tables/names_search.h"

namespace perfmgr::storage {

std::vector<Guid> find_nodes_named(Database& database, std::string_view word) {
  Statement rows = database.query(
      "SELECT guid FROM (SELECT guid, host, iif(mapped = '', automatic, mapped) AS name FROM "
      "names) "
      "WHERE host = ?1 COLLATE NOCASE "
      "OR (name LIKE ?2 AND substr(name, length(?1) + 1, 1) IN ('', ' ', '/', ':'))",
      word, std::string(word) + '%');
  std::vector<Guid> nodes;
  while (rows.step()) nodes.push_back(rows.guid(0));
  return nodes;
}

}  // namespace perfmgr::storage
