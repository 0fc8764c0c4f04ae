#include <algorithm>
#include <numeric>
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
  ForwardingCodec codec(database);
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
  CHECK(!codec.read(kLeaf, day(-1)));
  CHECK(read_forwarding_times(database, kLeaf, {day(3), day(5)}) == std::vector{day(3), day(4)});
  const int64_t bytes =
      *database.integer("SELECT sum(length(data)) FROM forwarding WHERE node_guid = 1");
  CHECK(bytes * 1440 < 200'000'000);

  for (int purged = 0; purged < 30; ++purged) {
    purge_forwarding(database, day(purged));
    for (int i = purged; i < 30; ++i) {
      CHECK(codec.read(kLeaf, day(i) + std::chrono::hours(2)) == written[i]);
    }
  }
  CHECK(read_forwarding_times(database, kLeaf, Period::everything()).size() <= 2);
  CHECK(codec.read(kOther, day(40)));

  CHECK(write_forwarding(database, kLeaf, day(2), {{kNoRoute, 4}}));
  const ForwardingTable latest = *codec.read(kLeaf, day(40));
  CHECK(latest.port_to(Lid{1}) == 4);
  CHECK(!latest.port_to(Lid{0}));
  CHECK(!latest.port_to(Lid{2}));
}

TEST_CASE("tables pack small however the LIDs were dealt, and outlive a change of their order") {
  const test::ScratchFolder folder;
  create_or_recognise(folder.path("db"));
  Database database(folder.path("db"), Access::Write);
  migrate(database);
  const auto day = [](int number) { return Time(std::chrono::days(100 + number)); };
  std::mt19937 random(1);
  std::vector<uint16_t> lids(3600);
  std::iota(lids.begin(), lids.end(), 1);

  // Each of a leaf's 18 hosts is reached by an uplink of its own. Each day all get new LIDs.
  std::vector<ForwardingTable> written;
  for (int i = 0; i < 3; ++i) {
    std::shuffle(lids.begin(), lids.end(), random);
    Topology topology;
    ForwardingTable table{std::vector<uint8_t>(lids.size() + 1 + 5 * i, 7)};
    for (size_t n = 0; n < lids.size(); ++n) {
      const PortKey host{Guid{1000 + n}, 1}, leaf{Guid{1 + n / 18}, uint8_t(1 + n % 18)};
      if (leaf.number == 1) topology.set_node({.guid = leaf.node, .type = NodeType::Switch});
      topology.node(leaf.node)->set_port({.number = leaf.number, .far_end = host});
      topology.set_node({.guid = host.node})
          .set_port({.number = 1, .lid = Lid(lids[n]), .far_end = leaf});
      table.ports[lids[n]] = 18 + leaf.number;
    }
    write_lid_order(database, topology);
    write_lid_order(database, topology);
    if (i == 0) write_forwarding(database, Guid{2}, day(0), {{kNoRoute, 1, 2, 3}});
    write_forwarding(database, Guid{1}, day(i), written.emplace_back(table));
  }
  CHECK(database.integer("SELECT count(*) FROM lid_orders") == 3);
  CHECK(database.integer("SELECT max(length(data)) FROM forwarding") < 200);
  for (int i = 0; i < 3; ++i) {
    purge_forwarding(database, day(i));
    CHECK(ForwardingCodec(database).read(Guid{1}, day(i)) == written[i]);
  }
  CHECK(database.integer("SELECT count(*) FROM lid_orders") == 2);
  CHECK(ForwardingCodec(database).latest(Guid{2}) == ForwardingTable{{kNoRoute, 1, 2, 3}});

  database.run("UPDATE lid_orders SET data = substr(data, 1, 100)");
  CHECK(!ForwardingCodec(database).read(Guid{1}, day(2)));
}

}  // namespace perfmgr::storage
