"""perfmgr-ctl import, and what the reports make of imported snapshots."""

import itertools
import os
import re
import shutil
import sqlite3
from contextlib import closing

import harness
from ibdiagnet import HOST, LEAF, write_folder

SEEDS = harness.ROOT / "tests/fuzz/seeds"


class Import(harness.TestCase):
    def take(self, *arguments, db=None, **options):
        return self.work.run(
            "perfmgr-ctl", "--db", db or self.work.db, "import", *arguments, **options
        )

    def day(self, day, symbols=0, words=0, **options):
        counts = {(HOST, 1): {"SymbolErrorCounter": symbols, "PortXmitData": words}}
        date = f"2026-11-{day:02} 08:00:00"
        return write_folder(self.work.folder / f"day{day}", date, counts=counts, **options)

    def sample(self):
        folder = self.work.folder / "sample"
        folder.mkdir()
        shutil.copy(SEEDS / "db_csv/ndr", folder / "ibdiagnet2.db_csv")
        shutil.copy(SEEDS / "cables/ndr", folder / "ibdiagnet2.cables")
        (folder / "ibdiagnet2.log").write_text("-I- Discovering\n")
        return folder

    def contents(self):
        with closing(sqlite3.connect(self.work.db)) as database:
            return list(database.iterdump())

    def health(self):
        return self.work.run("perfmgr-query", "--db", self.work.db, "health", check=False)

    def test_one_snapshot_shows_old_errors_and_is_not_called_ok(self):
        self.take(self.sample())
        ports = self.work.query_csv("ports", "leaf1:1/10/2")
        self.assertEqual([(row["port"], row["label"]) for row in ports], [("20", "1/10/2")])
        errors = {(r["name"], r["counter"]): r["count"] for r in self.work.query_csv("errors")}
        self.assertEqual(errors["gpu01 mlx5_0", "symbol_errors"], "2500")
        health = self.health()
        self.assertEqual(health.returncode, 3)
        self.assertIn("gpu01 mlx5_0:1: 2500 symbol_errors", health.stdout)
        self.assertTrue(self.work.query_json("status")["imported"])
        for command in ("top", "topology", "events", "congestion", "switches", "heat", "export"):
            self.assertNotIn("No congestion", self.work.query(command))
        self.assertIn("before the first snapshot", self.work.query("top", "--by", "errors"))
        self.assertNotIn("none is getting worse", self.work.query("report", check=False))

    def test_the_report_is_about_the_snapshots_however_old(self):
        self.take(self.day(1), self.day(2, symbols=500_000))
        report = self.work.query_json("report")
        self.assertRegex(report["summary"], "From 2026-11-0[12] .* 1 incident opened")

    def test_the_report_tells_of_hosts_that_are_cut_off(self):
        fabric = self.work.ibsim("fattree:4:1")
        self.take(self.work.write("net.topo", fabric.run("ibnetdiscover")))
        tables = re.sub(r"(?m)^0x0003 .*\n", "", fabric.run("dump_fts"))
        self.take(self.work.write("tables.txt", re.sub(r"(?m)^\d+ valid", "0 valid", tables)))
        self.assertIn("3 pairs cannot reach each other", self.work.query("report"))

    def test_a_fresh_snapshot_does_not_clear_a_host_for_a_job(self):
        self.take(self.day(1), "--at", "now")
        self.assertRegex(self.work.query("check", "gpu01", check=False), "UNKNOWN.*imported")

    def test_snapshots_in_any_order_give_the_true_deltas(self):
        days = [
            self.day(1, 0, 10**9),
            self.day(2, 2500, 5 * 10**12),
            self.day(4, 2600, 6 * 10**12),
        ]
        for number, order in enumerate(itertools.permutations(days)):
            db = self.work.folder / f"{number}.db"
            for paths in [order] if number % 2 else zip(order):
                self.take(*paths, db=db)
            rows = self.work.query_csv("export", "gpu01", db=db)
            self.assertEqual(
                [(row["symbol_errors"], row["xmit_bytes"], float(row["seconds"])) for row in rows],
                [
                    ("2500", str(4 * (5 * 10**12 - 10**9)), 86400),
                    ("100", str(4 * 10**12), 172800),
                ],
            )
            errors = self.work.query_json("errors", db=db)
            self.assertEqual(errors["since"], "2026-11-01T08:00:00.000Z")
            self.assertEqual([row["count"] for row in errors["errors"]], [2600])

    def test_a_narrow_counter_that_fills_is_a_lower_bound(self):
        self.take(self.day(1, 60000), self.day(2, 10**6))
        (row,) = self.work.query_csv("export", "gpu01")
        self.assertEqual(row["symbol_errors"], "5535")
        self.assertIn("saturated", row["flags"])

    def test_the_same_snapshot_twice_changes_nothing(self):
        undated = write_folder(self.work.folder / "undated", None)
        paths = [self.day(1), undated]
        self.take(*paths)
        before = self.contents()
        os.utime(undated / "ibdiagnet2.db_csv", (1e9, 1e9))
        self.assertEqual(self.take(*paths).stdout.count("imported before"), 2)
        self.assertEqual(self.contents(), before)

    def test_what_is_refused_leaves_the_database_as_it_was(self):
        broken = self.day(3) / "ibdiagnet2.db_csv"
        broken.write_text(broken.read_text()[:-40])
        self.assertIn("cut short", self.take(self.day(1), broken, check=False).stderr)
        self.assertEqual(list(self.work.folder.glob("perfmgr.db*")), [])
        self.take(self.day(2))
        before = self.contents()
        for path, cause in [
            (broken, r"db_csv:\d+: "),
            (self.day(4, base=1 << 40), "no node in common"),
            (self.day(2, symbols=1), "differ"),
            (self.work.write("notes.txt", "hello"), "none of the files"),
        ]:
            done = self.take(self.day(1), path, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, cause)
        self.assertEqual(self.contents(), before)

    def test_imported_and_recorded_data_never_mix(self):
        simulate = ("--simulate", "fattree:4:2", "--sweeps", 1)
        self.take(self.day(1))
        self.assertIn("imported", self.work.record(*simulate, check=False).stderr)
        live = self.work.folder / "live.db"
        self.work.record(*simulate, db=live)
        self.assertIn("never mixes", self.take(self.day(1), db=live, check=False).stderr)

    def test_faults_are_incidents_and_say_where_to_walk(self):
        config = self.work.write("site.yaml", "racks:\n- {match: leaf1, rack: R12, height: 41}\n")
        self.take("--config", config, self.day(1, narrow=[(LEAF, 34)]))
        health = self.health()
        self.assertIn(health.returncode, (1, 2))
        self.assertIn("leaf1:34 (label 1/17/2, rack R12, U41)", " ".join(health.stdout.split()))
        self.take("--config", config, self.day(2, without=[(LEAF + 1, 33), (LEAF, 2)]))
        down = self.work.query_csv("ports", "--state", "down", "leaf1,leaf2")
        self.assertEqual([(r["name"], r["port"]) for r in down], [("leaf1", "2"), ("leaf2", "33")])
        self.assertEqual(len(self.work.query_csv("ports", "rack:R12")), 4)

    def test_forwarding_tables_join_the_newest_snapshot(self):
        table = (
            f"Unicast lids [0-3] of switch Lid 2 guid {LEAF:#x} ('a'):\n0x0003 033\n1 lids dumped\n"
        )
        routes = self.work.write("opensm-lfts.dump", table)
        self.assertIn("no topology", self.take(routes, check=False).stderr)
        self.take(self.day(1), self.day(2))
        self.assertIn("2026-11-02", self.take(routes, env=os.environ | {"TZ": "UTC"}).stdout)
        self.assertIn("imported before", self.take(routes).stdout)
        rows = self.work.query_csv(
            "sql", "SELECT node_guid + 0 AS node, since + 0 AS ms FROM forwarding"
        )
        self.assertEqual([(int(r["node"]), int(r["ms"])) for r in rows], [(LEAF, 1793606400_000)])
        self.assertEqual(self.work.query_json("status", "--verify")["sweeps"], 2)

    def test_every_form_of_ibnetdiscover_gives_the_same_cables(self):
        fabric = self.work.ibsim("fattree:4:2")
        seen = []
        for number, flags in enumerate([[], ["-p"], ["-g"], ["-f"], ["-s"], ["-s", "-p"]]):
            db = self.work.folder / f"{number}.db"
            text = self.work.run("ibnetdiscover", *flags, fabric=fabric).stdout
            self.take("-", db=db, input=text)
            keys = ("name", "port", "far_name", "far_port", "width", "speed", "lid")
            seen.append([[row[key] for key in keys] for row in self.work.query_csv("ports", db=db)])
        self.assertGreater(len(seen[0]), 16)
        self.assertEqual(seen, [seen[0]] * len(seen))


if __name__ == "__main__":
    harness.main()
