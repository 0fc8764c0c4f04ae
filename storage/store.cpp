#include "storage/store.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/units.h"
#include "storage/file_checks.h"
#include "storage/lock.h"
#include "storage/samples/checkpoints.h"
#include "storage/samples/sealer.h"
#include "storage/samples/segments.h"
#include "storage/samples/sweep_writer.h"
#include "storage/schema.h"
#include "storage/series/slow_writer.h"
#include "storage/tables/clock_table.h"
#include "storage/tables/event_table.h"
#include "storage/tables/manager_table.h"
#include "storage/tables/names_table.h"
#include "storage/tables/purger.h"
#include "storage/tables/rate_table.h"
#include "storage/tables/sweep_table.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kLeastLogBytes = 512 << 10;
constexpr uint64_t kMostLogBytes = 16 << 20;
// Readers that overlap without end would keep the log from ever starting over.
constexpr uint64_t kOvergrownLogBytes = 8 * kMostLogBytes;
constexpr Milliseconds kWaitForReaders = 200ms;
// One that stays must not cost the writer that wait in every sweep.
constexpr Milliseconds kTimeBetweenWaits = 10s;
// So much at most is lost with a log that is deleted, or left out of a copy.
constexpr Milliseconds kLongestInLog = 1min;
constexpr Milliseconds kTidyingTime = 500ms;
// An open segment is sealed at a stop if it is long enough to pack well and quick to seal.
constexpr int64_t kFewestFramesAtStop = 16;
constexpr size_t kMostSamplesAtStop = 1'000'000;

DaemonLock recognise_and_lock(const std::string& path) {
  create_or_recognise(path);
  return DaemonLock(path);
}

Database open_for_recording(const std::string& path) {
  Database database(path, Access::Write);
  migrate(database);
  // A power cut may lose the last commits, but never part of one, and the next deltas span them.
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
      "PRAGMA cache_size = -8000");
  if (read_excerpt(database)) {
    throw Error("{} is a backup of one period, which cannot be added to. Use another --db.", path);
  }
  return database;
}

void require_same_source(const std::string& path, const RunInfo& before, const RunInfo& now) {
  if (before.imported != now.imported) {
    throw Error("{} holds {} data, and imported and recorded data never mix. Use another --db.",
                path, before.imported ? "imported" : "recorded");
  }
  if (before.simulated != now.simulated) {
    throw Error("{} holds {} data, and simulated and real data never mix. Use another --db.", path,
                before.simulated ? "simulated" : "real");
  }
  if (before.shard != now.shard) {
    throw Error("{} holds shard {}/{}, not {}/{}. Use another --db.", path, before.shard.number,
                before.shard.count, now.shard.number, now.shard.count);
  }
}

ClockHistory read_clock_history(Database& database) {
  const auto last = read_last_sweep(database);
  return {read_clock_settings(database),
          last ? std::optional(last->started + last->took) : std::nullopt};
}

}  // namespace

class Store::Writer {
 public:
  Writer(const std::string& path, const Settings& wanted)
      : lock(recognise_and_lock(path)), database(open_for_recording(path)), directory(database) {
    configure(wanted);
    // A run from cron soon ends, and empties the log then.
    if (wanted.run.one_shot) next_checkpoint_ = std::chrono::steady_clock::now() + kLongestInLog;
    topology = std::make_shared<Topology>(read_topology(database, Period::everything().until));
    names = std::make_shared<Names>(read_names(database));
    silent_ = read_silent_nodes(database);
    if (const auto last = read_last_sweep(database)) last_sweep = last->started;
    auto recovered = recover_ledger(database, directory, recovery_);
    ledger = std::move(recovered.ledger);
    behind_.insert(recovered.replayed.begin(), recovered.replayed.end());
  }

  void configure(const Settings& wanted) {
    const auto stored = read_settings(database);
    // A file that never recorded anything is as good as new.
    if (stored && read_last_sweep(database))
      require_same_source(database.path(), stored->run, wanted.run);
    if (stored != wanted) {
      Transaction transaction(database, Access::Write);
      write_settings(database, wanted);
      transaction.commit();
    }
    settings_ = wanted;
    size_log();
  }

  void commit(const SweepRecord& record, const std::function<void(Database&)>& also) {
    require_files();
    const size_t known_ports = directory.entries().size();
    std::vector<BlockId> written;
    LastReadings::Changes readings;
    RateWriter rates = rates_;
    try {
      Transaction transaction(database, Access::Write);
      write_context(record);
      rates.write(database, *topology, record, settings_.run.mode);
      written = write_counts(database, record, settings_.run, ledger, directory, adder_);
      readings = write_slow_readings(database, record, directory, last_readings_);
      if (also) also(database);
      transaction.commit();
    } catch (...) {
      directory.truncate(known_ports);
      throw;
    }
    for (const Baseline& baseline : record.baselines) ledger.apply(baseline);
    for (const Sample& sample : record.samples) ledger.apply(sample);
    last_readings_.apply(readings);
    rates_ = std::move(rates);
    behind_.insert(written.begin(), written.end());
    topology = record.topology;
    names = record.names;
    silent_ = record.silent;
    last_sweep = record.stats.started;
    recovery_ = {};
    committed_ = true;
    stored_clock_settings_ = clock.settings().size();
  }

  std::optional<SlowReading> last_reading(PortKey subject, uint16_t source) const {
    const auto port = directory.find(subject);
    return port ? last_readings_.find(*port, source) : std::nullopt;
  }

  bool maintain() {
    require_files();
    // Either may be what lets the other succeed, so one's failure must not hold up the other.
    bool more = false;
    try {
      more = purge_slice(database, settings_.retention);
    } catch (const DatabaseError& error) {
      if (!error.busy()) seal();
      throw;
    }
    more |= seal();
    more |= pack_slow_series();
    if (directory.entries().size() != ports_when_sized_) size_log();
    watch_log();
    checkpoint_if_due();
    lock.restore_file();
    return more;
  }

  void close() {
    Transaction saving(database, Access::Write);
    for (const BlockId block : behind_) write_checkpoint(database, directory, block, ledger);
    auto segment = open_segment(database);
    if (segment && segment->frames >= kFewestFramesAtStop &&
        segment->frames * directory.entries().size() <= kMostSamplesAtStop) {
      segment->closed = true;
      write_segment(database, *segment);
    }
    saving.commit();
    behind_.clear();
    const auto deadline = std::chrono::steady_clock::now() + kTidyingTime;
    while (maintain() && std::chrono::steady_clock::now() < deadline) {
    }
    // Unless the disk is short, in which case the room may not be there to take again.
    if (storage::disk_use(database.path()).free_bytes >= settings_.retention.min_free_bytes) {
      while (release_pages(database, 0) && std::chrono::steady_clock::now() < deadline) {
      }
    }
    empty_log();
  }

  DaemonLock lock;
  Database database;
  PortDirectory directory;
  Ledger ledger;
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const Names> names;
  std::optional<Time> last_sweep;
  ClockHistory clock = read_clock_history(database);
  uint64_t overgrown_log_bytes = 0;

 private:
  void require_files() {
    require_in_place(database);
    if (log_files_.in_place()) return;
    empty_log();  // this connection still has it open
    throw Error("The -wal or -shm file of {} has been deleted. Restart perfmgrd.", database.path());
  }

  void checkpoint_if_due() {
    const Instant now = std::chrono::steady_clock::now();
    if (now < next_checkpoint_) return;
    next_checkpoint_ = now + kLongestInLog;
    database.run("PRAGMA wal_checkpoint(PASSIVE)");
  }

  bool seal() {
    Transaction transaction(database, Access::Write);
    const bool more = seal_slice(database, directory, ledger);
    transaction.commit();
    return more;
  }

  bool pack_slow_series() {
    if (!last_sweep) return false;
    last_readings_.compact(database);
    Transaction transaction(database, Access::Write);
    const bool more = pack_slow_slice(database, *last_sweep, settings_.run.mode);
    transaction.commit();
    return more;
  }

  void write_context(const SweepRecord& record) {
    const Time now = record.stats.started;
    Milliseconds clock_step{};
    for (const ClockSetting& setting :
         std::span(clock.settings()).subspan(stored_clock_settings_)) {
      write_clock_setting(database, setting);
      clock_step += setting.step;
    }
    write_sweep(database, record.stats, settings_, !committed_, clock_step);
    write_topology(database, now, *topology, *record.topology);
    if (record.names != names) write_names(database, now, *names, *record.names);
    if (record.silent != silent_) write_silent_nodes(database, record.silent);
    if (record.managers) write_managers(database, now, *record.managers);
    for (const Event& event : record.events) write_event(database, event);
    ReadObserver unreported = recovery_;
    report_damage(database, unreported);
    close_segment_if_due(database, now, settings_);
  }

  // The log is moved into the file every few sweeps, so it is small beside the file on any fabric.
  void size_log() {
    ports_when_sized_ = directory.entries().size();
    const uint64_t cap = settings_.retention.max_bytes;
    const uint64_t per_port = settings_.run.mode == Mode::Health ? 16 : 256;
    uint64_t bytes = std::clamp(per_port * ports_when_sized_, kLeastLogBytes, kMostLogBytes);
    if (cap) bytes = std::min(bytes, cap / 16);
    const uint64_t pages = 1 + bytes / *database.integer("PRAGMA page_size");
    database.execute(fmt::format("PRAGMA journal_size_limit = {}; PRAGMA wal_autocheckpoint = {}",
                                 2 * bytes, pages));
  }

  void watch_log() {
    const std::string log = database.path() + "-wal";
    const Instant now = std::chrono::steady_clock::now();
    if (now < next_wait_for_readers_) return;
    overgrown_log_bytes = 0;
    if (file_size(log) <= kOvergrownLogBytes) return;
    empty_log();
    const uint64_t bytes = overgrown_log_bytes = file_size(log);
    if (bytes == 0) {
      log_bytes_warned_of_ = 0;
      return;
    }
    next_wait_for_readers_ = now + kTimeBetweenWaits;
    if (bytes < 2 * log_bytes_warned_of_) return;
    log_bytes_warned_of_ = bytes;
    log::warning(
        "{} has grown to {}, because a reader keeps a transaction open. It shrinks once that ends; "
        "'fuser -v {}' lists the readers.",
        log, format_quantity(double(bytes), "B"), database.path());
  }

  // Gives up quietly if a reader stays.
  void empty_log() {
    database.set_lock_wait(kWaitForReaders);
    const std::unique_ptr<Database, void (*)(Database*)> restore(
        &database, [](Database* own) { own->set_lock_wait(Database::kUsualLockWait); });
    database.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  Settings settings_;
  LogFiles log_files_{database};
  size_t stored_clock_settings_ = clock.settings().size();
  Instant next_checkpoint_;
  SweepAdder adder_;
  RateWriter rates_;
  std::vector<Guid> silent_;
  std::set<BlockId> behind_;  // their checkpoints may be
  ReadObserver recovery_;     // damage that the first commit is to report
  LastReadings last_readings_{database, recovery_};
  uint64_t ports_when_sized_ = 0;
  uint64_t log_bytes_warned_of_ = 0;
  Instant next_wait_for_readers_;
  bool committed_ = false;
};

Store::Store(const std::string& path, const RunInfo& run, const Retention& retention)
    : writer_(std::make_unique<Writer>(path, Settings{run, retention})) {}

Store::~Store() = default;

const Ledger& Store::ledger() const { return writer_->ledger; }
std::shared_ptr<const Topology> Store::topology() const { return writer_->topology; }
std::shared_ptr<const Names> Store::names() const { return writer_->names; }
std::optional<Time> Store::last_sweep() const { return writer_->last_sweep; }

std::optional<SlowReading> Store::last_reading(PortKey subject, uint16_t source) const {
  return writer_->last_reading(subject, source);
}

Milliseconds Store::follow_clock(Boot boot, const SweepStats& sweep) {
  return writer_->clock.follow(boot, {sweep.started, sweep.started + sweep.took});
}

const ClockHistory& Store::clock_history() const { return writer_->clock; }
uint64_t Store::overgrown_log_bytes() const { return writer_->overgrown_log_bytes; }

void Store::commit(const SweepRecord& record, const std::function<void(Database&)>& also) {
  writer_->commit(record, also);
}

bool Store::maintain() { return writer_->maintain(); }

void Store::reconfigure(const RunInfo& run, const Retention& retention) {
  writer_->configure({run, retention});
}

void Store::close() { writer_->close(); }
Database& Store::database() { return writer_->database; }
DiskUse Store::disk_use() const { return storage::disk_use(writer_->database.path()); }

}  // namespace perfmgr::storage
