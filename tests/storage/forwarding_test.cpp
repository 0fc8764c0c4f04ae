#include <random>

#include "storage/schema.h"
#include "storage/tables/forwarding_table.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::storage {

TEST_CASE("a switch's routes are read back as of any time, and only changes take room") {
  const test::ScratchFolder folder;
  create_or_recognise(folder.path("db"));
  Database database(folder.path("db"), Access::Write);
  migrate(database);
  constexpr Guid kLeaf{1}, kOther{2};
  const auto day = [](int number) { return Time(std::chrono::days(100 + number)); };

  // Each day a tenth of the LIDs get another of 18 uplinks, and every tenth day a host joins.
  std::mt19937 random(1);
  ForwardingTable table{std::vector<uint8_t>(11'500)};
  for (uint8_t& port : table.ports) port = 19 + random() % 18;
  std::vector<ForwardingTable> written;
  write_forwarding(database, kOther, day(0), table);
  for (int i = 0; i < 30; ++i) {
    for (int n = 0; n < 1150; ++n) table.ports[random() % 11'500] = 19 + random() % 18;
    if (i % 10 == 9) table.ports.push_back(3);
    CHECK(write_forwarding(database, kLeaf, day(i), table));
    CHECK(!write_forwarding(database, kLeaf, day(i) + std::chrono::hours(1), table));
    written.push_back(table);
  }
  CHECK(!read_forwarding(database, kLeaf, day(-1)));
  CHECK(read_forwarding_times(database, kLeaf, {day(3), day(5)}) == std::vector{day(3), day(4)});
  const int64_t bytes =
      *database.integer("SELECT sum(length(data)) FROM forwarding WHERE node_guid = 1");
  CHECK(bytes * 1440 < 200'000'000);

  for (int purged = 0; purged < 30; ++purged) {
    purge_forwarding(database, day(purged));
    for (int i = purged; i < 30; ++i) {
      CHECK(read_forwarding(database, kLeaf, day(i) + std::chrono::hours(2))->table == written[i]);
    }
  }
  CHECK(read_forwarding_times(database, kLeaf, Period::everything()).size() <= 2);
  CHECK(read_forwarding(database, kOther, day(40)));

  CHECK(write_forwarding(database, kLeaf, day(2), {{kNoRoute, 4}}));
  const ForwardingTable latest = read_forwarding(database, kLeaf, day(40))->table;
  CHECK(latest.port_to(Lid{1}) == 4);
  CHECK(!latest.port_to(Lid{0}));
  CHECK(!latest.port_to(Lid{2}));
}

}  // namespace perfmgr::storage
