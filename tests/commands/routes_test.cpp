#include "storage/backup.h"
#include "storage/schema.h"
#include "storage/tables/forwarding_table.h"
#include "storage/tables/route_coverage_table.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::commands {
namespace {

using namespace test;
using namespace std::chrono_literals;

// The leaf's table is written as a daemon would, a minute into the recording.
struct RoutedRecording : Recording {
  RoutedRecording() {
    sweep(6);
    write_table(kNode2);
    set_activity(RouteActivity::Checking);
  }

  // It has routes to node1, and by port 2 to the LID of that host. Many more fill it out, so that
  // a later table is stored as a difference.
  void write_table(Guid second_host) {
    ForwardingTable table{std::vector<uint8_t>(1000)};
    for (size_t lid = 100; lid < table.ports.size(); ++lid) table.ports[lid] = lid * lid % 251;
    table.ports[raw(kNode1)] = 1;
    table.ports[raw(second_host)] = 2;
    storage::write_forwarding(database, kLeaf, now, table);
    storage::write_route_coverage(database, {now, now, {}, 1, 1});
  }
  void set_activity(RouteActivity activity) { storage::write_route_progress(database, {activity}); }
  bool is_stale() { return json(routes_command())["stale"]; }

  storage::Database database = storage::open_database(environment.database, storage::Access::Write);
};

TEST_CASE("tables are out of date while they may lack a host that has just come") {
  RoutedRecording recording;
  recording.sweep();
  recording.set_link(2, kHdr, PortState::Down);
  recording.sweep();
  CHECK(!recording.is_stale());
  recording.add_host(Guid{0x13}, "node3 mlx5_0", 3);
  recording.sweep();
  CHECK(recording.is_stale());
  CHECK_THAT(recording.text(verify_command()), Catch::Contains("Not checked: the routes"));
}

TEST_CASE("the last run's tables are out of date if a link went down before they are read again") {
  RoutedRecording recording;
  recording.sweep();
  recording.set_activity(RouteActivity::Reading);
  CHECK(!recording.is_stale());
  recording.set_link(2, kHdr, PortState::Down);
  recording.sweep();
  CHECK(recording.is_stale());
}

TEST_CASE("tables that nothing checks go out of date, though the recording goes on") {
  RoutedRecording recording;
  recording.set_activity(RouteActivity::Off);
  recording.sweep(350);
  CHECK(!recording.is_stale());
  recording.sweep(20);
  CHECK(recording.is_stale());
}

TEST_CASE("a damaged table is an unknown one, and --verify finds it") {
  RoutedRecording recording;
  recording.sweep();
  storage::Database unchecked(recording.environment.database, storage::Access::Write);
  unchecked.run("UPDATE forwarding SET data = substr(data, 1, 20)");
  CHECK(recording.json(routes_command())["unknown_tables"] == 1);
  CHECK_NOTHROW(recording.json(job_command(), {{"hosts", "node[1-2]"}}));
  CHECK_THAT(recording.text(status_command(), {{"verify", ""}}),
             Catch::Contains("Table forwarding does not match"));
}

TEST_CASE("a backup of a period has the tables that were in force in it, and no older ones") {
  RoutedRecording recording;
  recording.sweep(60);
  storage::write_forwarding(recording.database, kLeaf, recording.now, {{kNoRoute, 0}});
  recording.sweep(60);
  recording.write_table(Guid{0x13});
  recording.sweep(60);
  recording.write_table(kNode2);
  recording.sweep(180);
  const Period period{recording.now - 15min, recording.now - 5min};
  recording.write_table(Guid{0x14});
  const std::string copy = recording.folder.path("copy.db");
  storage::backup(recording.environment.database, copy, period);

  storage::Database excerpt = storage::open_database(copy, storage::Access::Read);
  CHECK(excerpt.integer("SELECT count(*) FROM forwarding") == 2);
  CHECK(excerpt.integer("SELECT count(base) FROM forwarding") == 1);
  CHECK(excerpt.integer("SELECT count(*) FROM route_coverage") == 1);
  recording.environment.database = copy;
  CHECK(recording.json(routes_command(), {{"at", Recording::at(3000)}})["unreachable_pairs"] == 0);
}

}  // namespace
}  // namespace perfmgr::commands
