#include "perfmgr/daemon/settings.h"

#include "base/file.h"
#include "perfmgr/daemon/check_config.h"
#include "perfmgr/daemon/keys.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

using namespace perfmgr;
using namespace std::chrono_literals;

namespace {

daemon::Settings load(const std::string& yaml, Arguments flags = {}) {
  const test::ScratchFolder folder;
  flags.add("config", folder.write("site.yaml", yaml));
  return daemon::load_settings(flags);
}

}  // namespace

TEST_CASE("flags win over the file, which wins over the defaults") {
  Arguments flags;
  flags.add("interval", "2s");
  flags.add("exclude", "a[1,2]");
  flags.add("exclude", "b");
  const auto settings =
      load("interval: 5s\nmax_outstanding: 0x40\nexclude: c\nspread: yes\n", flags);
  CHECK(settings.sweep.interval == 2s);
  CHECK(settings.sweep.max_outstanding == 64);
  CHECK(settings.sweep.spread);
  CHECK(settings.recorder.exclude == std::vector<std::string>{"a[1,2]", "b"});
  CHECK(settings.recorder.database == "/var/lib/perfmgr/perfmgr.db");
  CHECK_FALSE(settings.http);
}

TEST_CASE("a mistake is named by file, line and key") {
  const auto [yaml, message] = GENERATE(table<std::string, std::string>({
      {"mode: health\nintervall: 1s\n",
       "site.yaml:2: intervall: unknown key. Did you mean 'interval'?"},
      {"\n\ninterval: 10\n", "site.yaml:3: interval: '10' is not a duration"},
      {"interval: 10ms\n", "site.yaml:1: interval: 10ms is under 100ms"},
      {"interval:\n", "site.yaml:1: interval: the value is missing"},
      {"interval:1s\n", "site.yaml:1: expected lines of 'key: value'"},
      {"remote-write-labels: [a=1, a=2]\n", "the label 'a' is given twice"},
      {"sl: 1\nsl: 2\n", "site.yaml:2: sl: this key is given twice"},
      {"keep-1h-rollups: 6m\n", "'6m' could be minutes or months"},
      {"keep-samples: 0\n", "To keep it for ever, write 100y"},
      {"max-size: 200\n", "'200' is not a size"},
      {"sl: 16\n", "sl: '16' is not a whole number from 0 to 15"},
      {"mode: fast\n", "mode: 'fast' is not one of profile, health"},
      {"shard: 0/3\n", "shard: '0/3' is not I/N"},
      {"exclude:\n  - a\n  - b[1-\n", "site.yaml:3: exclude: "},
      {"backfill: 1h\n", "Add --simulate"},
      {"listen: 0.0.0.0:9315\n", "site.yaml:1: listen: "},
      {"node-name-map: /no/such/map\n", "site.yaml:1: node-name-map: "},
      {"health:\n\trules: 1\n", "Indent with spaces"},
      {"sl: 1\n---\nsl: 2\n", "site.yaml:3: a second YAML document"},
      {"exclude: &a [*a]\n", "levels deep"},
  }));
  CHECK_THROWS_WITH(load(yaml), mentions(message));
}

TEST_CASE("the check lists what is set, and no secret") {
  const test::ScratchFolder folder;
  Arguments flags;
  flags.add("config", folder.write("site.yaml",
                                   "interval: 5s\nm_key: 0x5ec2e7\nexclude: [a, b]\n"
                                   "remote-write: https://me:5ec2e7@example.org/5ec2e7\n"
                                   "alerts: [webhook: 'https://chat.example.org/5ec2e7']\n"));
  flags.add("interval", "2s");
  CHECK_THAT(daemon::check_config(flags), mentions("interval: 2s (from the flag)\n") &&
                                              mentions("exclude: a, b\n") &&
                                              mentions("chat.example.org") && !mentions("5ec2e7"));
}

TEST_CASE("no-break spaces from a web page are spaces") {
  CHECK(load("exclude:\n\u00a0\u00a0-\u00a0a\n").recorder.exclude == std::vector<std::string>{"a"});
}

TEST_CASE("a file saved on Windows reads as a clean one") {
  CHECK(load("\xEF\xBB\xBF"
             "mode: Health \r\ninterval: '3s'\r\n")
            .sweep.interval == 3s);
}

TEST_CASE("the defaults in the help are the real ones") {
  std::string yaml;
  for (const daemon::Key& key : daemon::keys()) {
    if (*key.shown_default) yaml += std::string(key.name) + ": " + key.shown_default + "\n";
  }
  const auto stated = load(yaml + "listen: 9315\n"), real = load("listen: 9315\n");
  CHECK(stated.sweep == real.sweep);
  CHECK(stated.access == real.access);
  CHECK(stated.recorder.run == real.recorder.run);
  CHECK(stated.recorder.retention == real.recorder.retention);
  CHECK(stated.rescan_interval == real.rescan_interval);
  CHECK(stated.http == real.http);
}

TEST_CASE("the example file loads, and the manual has every key") {
  CHECK(load(read_text_file("etc/perfmgr.yaml", 1 << 20)).sweep == load("").sweep);
  const std::string manual = read_text_file("docs/reference/settings.md", 1 << 20);
  const std::string man_page = read_text_file("tools/perfmgrd/perfmgrd.1.scd", 1 << 20);
  for (const daemon::Key& key : daemon::keys()) {
    CHECK_THAT(manual, mentions(std::string("`") + key.name + "`"));
    CHECK_THAT(man_page, mentions(std::string("*--") + key.name + "*"));
  }
}
