#include "storage/tables/clock_table.h"

namespace perfmgr::storage {

std::vector<ClockSetting> read_clock_settings(Database& database) {
  std::vector<ClockSetting> settings;
  for (Statement rows = database.query("SELECT * FROM clock_settings ORDER BY id"); rows.step();) {
    settings.push_back({{uint64_t(rows.integer(1)), rows.time(2)},
                        rows.time(3),
                        rows.time(4),
                        Milliseconds(rows.integer(5))});
  }
  return settings;
}

void write_clock_setting(Database& database, const ClockSetting& setting) {
  constexpr int64_t kMostKept = 200;
  database.run("INSERT INTO clock_settings VALUES (NULL, ?, ?, ?, ?, ?)", int64_t(setting.boot.id),
               setting.boot.time, setting.before, setting.since, setting.step);
  database.run("DELETE FROM clock_settings WHERE id <= ?", database.last_row_id() - kMostKept);
}

}  // namespace perfmgr::storage
