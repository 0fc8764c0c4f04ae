#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "storage/backup.h"
#include "storage/lock.h"
#include "storage/schema.h"
#include "tests/storage/history.h"
#include "tests/support/catch.h"

namespace perfmgr::test {
namespace {

using storage::Access;

std::string content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Each port's stored deltas lead from its first reading to the last that the ledger has.
bool counts_add_up(const History& history, const Ledger& first) {
  auto reader = history.reader();
  const auto totals = reader.totals(history.everything()).ports;
  const Ledger last = reader.ledger();
  for (size_t i = 0; i < totals.size(); ++i) {
    for (const Counter counter : kSweptCounters) {
      const PortKey port = history.ports[i];
      if (totals[i].sums[counter] !=
          last.find(port)->values[counter] - first.find(port)->values[counter]) {
        return false;
      }
    }
  }
  return true;
}

void damage(History& history, std::string_view table, std::string_view which) {
  REQUIRE(history.store->database().run(fmt::format(
              "UPDATE {0} SET data = zeroblob(length(data)) WHERE id = (SELECT {1} FROM {0})",
              table, which)) == 1);
}

}  // namespace

TEST_CASE("kill -9 at any moment leaves a sound file in which no count is lost") {
  History history(200, {.interval = 1s});
  history.record(1);
  const Ledger first = history.ledger;
  for (int round = 0; round < 12; ++round) {
    history.store.reset();
    int ready[2];
    REQUIRE(pipe(ready) == 0);
    const pid_t child = fork();
    if (child == 0) {
      history.reopen();
      history.ledger = history.store->ledger();
      history.now = *history.store->last_sweep();
      history.record(10);
      close(ready[1]);
      history.record(100'000);
      _exit(0);
    }
    close(ready[1]);
    REQUIRE(read(ready[0], ready + 1, 1) == 0);
    close(ready[0]);
    std::this_thread::sleep_for(std::chrono::microseconds(history.random() % 30'000));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    auto reader = history.reader();
    REQUIRE(intact(reader.database()));
    REQUIRE(counts_add_up(history, first));
    REQUIRE_FALSE(reader.status().recording);
  }
  CHECK(history.reader().status().sweep_count > 120);
}

TEST_CASE("writes that the disk refuses change nothing, and recording resumes by itself") {
  History history(70);
  history.record(50);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const rlimit full{200'000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  int failures = 0;
  for (int sweep = 0; sweep < 60; ++sweep) {
    try {
      history.record(1);
    } catch (const Error&) {
      ++failures;
    }
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(failures > 30);
  history.record(80);
  CHECK(intact(history.store->database()));
  CHECK((history.stored_samples(history.everything()) == history.samples));
  CHECK(same_tallies(history.reader().ledger(), history.ledger));
}

TEST_CASE("a damaged chunk costs that chunk alone, and is reported") {
  History history(70);
  history.record(200);
  damage(history, "chunks", "min(id)");
  const auto stored = history.stored_samples(history.everything());
  CHECK(stored.at(history.ports[0]).size() == 199 - 58);
  CHECK((stored.at(history.ports[128]) == history.samples.at(history.ports[128])));

  auto reader = history.reader();
  CHECK(
      (reader.totals(history.everything()).ports == history.expected_totals(history.everything())));
  CHECK(reader.damage().empty());
  const auto ragged = reader.totals({history.ports, {kMidnight + 30s, history.now}});
  CHECK(ragged.coverage.damaged_chunks == 1);
  CHECK(ragged.ports[0].lower_bound(Counter::XmitBytes));
  CHECK_FALSE(ragged.ports[128].lower_bound(Counter::XmitBytes));

  auto checker = history.reader();
  checker.verify();
  REQUIRE(checker.damage().size() == 1);
  CHECK_THAT(*checker.damage().begin(), mentions("chunks") && mentions("checksum"));
}

TEST_CASE("damage that the daemon meets becomes one event, and recording goes on") {
  History history(2);
  history.record(70);
  const std::string table = GENERATE("sheets", "rollups", "checkpoints");
  damage(history, table, "max(id)");
  if (table == "checkpoints") {
    history.reopen();
    history.ledger = history.store->ledger();
    CHECK(history.ledger.tallies().empty());
  }
  history.record(130);
  auto reader = history.reader();
  CHECK(reader.events(Period::everything(), {.kinds = {EventKind::DamagedChunk}}).size() == 1);
  CHECK(reader.status().damaged_chunks == 1);
  CHECK(same_tallies(reader.ledger(), history.ledger));
  if (table == "sheets")
    CHECK(reader.totals(history.everything()).ports[0].lower_bound(Counter::XmitBytes));
}

TEST_CASE("a foreign file, or one from a newer release, is refused untouched") {
  ScratchFolder folder;
  const std::string text = folder.write("notes.txt", std::string(5000, 'x'));
  const std::string foreign = folder.write("foreign.db", "");
  storage::Database(foreign, Access::Write).execute("CREATE TABLE recipes (name)");
  const std::string newer = folder.path("newer.db");
  storage::Store(newer, {}, {}).database().execute("PRAGMA user_version = 99");

  const auto [path, cause] = GENERATE_COPY(table<int, std::string>(
      {{0, "not a perfmgr database"}, {1, "not a perfmgr database"}, {2, "format 99"}}));
  const std::string file = std::array{text, foreign, newer}[path];
  const std::string before = content_of(file);
  CHECK_THROWS_WITH(storage::Store(file, {}, {}), mentions(cause));
  CHECK_THROWS_WITH(storage::Reader(file), mentions(cause));
  CHECK(content_of(file) == before);
  CHECK(std::filesystem::exists(file + "-lock") == (file == newer));
}

TEST_CASE("a missing file or folder is named, and a reader creates nothing") {
  ScratchFolder folder;
  CHECK_THROWS_WITH(storage::Reader(folder.path("none.db")), mentions("no database at"));
  CHECK_FALSE(std::filesystem::exists(folder.path("none.db")));
  CHECK_THROWS_WITH(storage::Store(folder.path("none/a.db"), {}, {}),
                    mentions("folder must exist"));
  CHECK_THROWS_WITH(storage::Reader(folder.path("")), mentions("not a file"));
}

TEST_CASE("a second daemon is refused, by any name of the file, and the first can be found") {
  History history;
  const std::string alias = history.folder.path("odd ?#%41 name");
  std::filesystem::create_symlink(history.path, alias);
  CHECK(storage::Reader(alias).status().recording);
  CHECK(storage::find_daemon(alias)->pid == getpid());
  CHECK_THROWS_WITH(storage::Store(alias, {}, {}), mentions(fmt::format("pid {}", getpid())));
  history.store.reset();
  CHECK_FALSE(storage::find_daemon(history.path));
}

TEST_CASE("a backup that is put in place after a crash is not damaged by the old log") {
  History history;
  history.record(30);
  const std::string saved = history.folder.path("saved.db");
  storage::backup(history.path, saved);
  const auto samples = history.samples;
  history.record(30);
  const std::string log = content_of(history.path + "-wal");
  history.store.reset();
  std::ofstream(history.path + "-wal") << log;
  std::filesystem::rename(saved, history.path);
  CHECK_THROWS_WITH(history.reopen(), mentions("remove") && mentions("-wal"));
  CHECK_THROWS_WITH(history.reader(), mentions("remove") && mentions("-wal"));
  std::filesystem::remove(history.path + "-wal");
  std::filesystem::remove(history.path + "-shm");
  history.reopen();
  CHECK((history.stored_samples(history.everything()) == samples));
}

TEST_CASE("a file that is moved away under the daemon takes no commits until it is back") {
  History history;
  history.record(5);
  std::filesystem::rename(history.path, history.folder.path("away.db"));
  CHECK_THROWS_WITH(history.record(1), mentions("moved"));
  CHECK_THROWS_WITH(history.store->maintain(), mentions("moved"));
  CHECK(history.store->disk_use().free_bytes > 0);
  std::filesystem::rename(history.folder.path("away.db"), history.path);
  history.record(5);
  CHECK((history.stored_samples(history.everything()) == history.samples));
}

TEST_CASE("the daemon's locks outlast readers that come and go in its process") {
  History history;
  history.record(5);
  history.reader().status();
  storage::backup(history.path, history.folder.path("saved.db"));
  const pid_t child = fork();
  if (child == 0) {
    struct flock whole {
      .l_type = F_WRLCK
    };
    fcntl(open(history.path.c_str(), O_RDWR), F_GETLK, &whole);
    _exit(whole.l_type == F_UNLCK);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("simulated data and real, or two shards, never share a file") {
  History history;
  history.record(2);
  history.store.reset();
  CHECK_THROWS_WITH(storage::Store(history.path, {.simulated = true}, {}), mentions("holds real"));
  CHECK_THROWS_WITH(storage::Store(history.path, {.shard = {2, 3}}, {}), mentions("shard 1/1"));
}

TEST_CASE("a reader that stalls holds up neither the daemon nor its log, and misses nothing") {
  History history(70);
  history.record(100);
  const auto before = history.samples;
  std::map<PortKey, std::vector<Sample>> seen;
  history.reader().samples(
      {history.ports, {kMidnight, history.now + 1s}}, [&](size_t, const Sample& sample) {
        if (seen.empty()) {
          history.record(100);
          CHECK(history.store->database().integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0);
        }
        seen[sample.port].push_back(sample);
      });
  CHECK((seen == before));
}

TEST_CASE("a transaction that is left open fails no commit, and its log shrinks afterwards") {
  History history;
  history.record(3);
  auto reader = history.reader();
  {
    const storage::Transaction open(reader.database(), Access::Read);
    reader.status();
    history.store->database().execute("CREATE TABLE ballast AS SELECT zeroblob(3000000)");
    history.record(70);
    CHECK(storage::file_size(history.path + "-wal") > 3'000'000);
  }
  history.record(3);
  CHECK(storage::file_size(history.path + "-wal") < 1'500'000);
}

TEST_CASE("an interrupt stops a read and leaves the reader usable") {
  History history;
  history.record(100);
  auto reader = history.reader();
  reader.set_interrupt([] { throw Error("too slow"); });
  CHECK_THROWS_WITH(reader.totals(history.everything()), "too slow");
  reader.set_interrupt([] {});
  history.record(10);
  CHECK(
      (reader.totals(history.everything()).ports == history.expected_totals(history.everything())));
}

}  // namespace perfmgr::test
