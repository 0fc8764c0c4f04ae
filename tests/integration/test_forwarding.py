"""The daemon's forwarding tables, against those that a real OpenSM says it has written."""

import contextlib
import re
import signal
import sqlite3
import zlib

import harness

QUICK = "health:\n  clear-after: 1s\n  rules:\n    unroutable: {after: 2s}\n"
TABLE = re.compile(r"Unicast lids .* guid 0x(\w+).*\n((?:0x.*\n)*)")


class UnderOpenSm(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:2")
        self.hosts = {port.lid: port for port in self.fabric.ports if port.kind == "C"}
        self.dump = self.fabric.folder / "opensm-lfts.dump"

    def start(self, *routing, settings=""):
        options = self.work.write("opensm.conf", "sweep_interval 0\n")
        log = self.work.folder / "opensm.log"
        command = ("opensm", "-F", options, "-f", log, "-D", "0x43", *routing)
        self.manager = self.work.start(*command, fabric=self.fabric)
        self.addCleanup(self.manager.process.kill)
        self.manager.wait_until(lambda: "SUBNET UP" in log.read_text() or self.dump.exists())
        config = self.work.write("perfmgr.yaml", QUICK + settings)
        self.daemon = self.work.start_daemon(
            "--config", config, "--interval", "200ms", "--mode", "health", fabric=self.fabric
        )
        self.work.wait_for_sweeps(1)
        self.daemon.wait_until(lambda: self.status()["route_tables"] == 12, "the tables")

    def start_from_file(self, settings=""):
        self.fabric.run("opensm", "-o", "-F", "/dev/null", "-f", "log", "-D", "0x43")
        self.good = self.dump.read_text()
        self.routes = self.work.write("routes", self.good)
        self.start("-R", "file", "-U", self.routes, settings=settings)

    def misroute(self, lid):
        """Our own leaf sends what is for that host to host 2, so it answers us no more either."""
        table = self.good.index(f"guid 0x{self.hosts[1].far_guid:016x}")
        wrong = re.sub(rf"\n({lid:#06x}) \d+", r"\n\1 002", self.good[table:], count=1)
        self.routes.write_text(self.good[:table] + wrong)
        self.manager.signal(signal.SIGHUP)

    def status(self):
        return self.work.query_json("status")

    def rules(self):
        return {row["rule"] for row in self.work.query_json("health", check=False)["incidents"]}

    def reroutes(self):
        return self.work.query_csv("events", "--kind", "rerouted")

    def dumped(self):
        """The port, by switch and LID."""
        return {
            (int(guid, 16), int(line.split()[0], 16)): int(line.split()[1])
            for guid, lines in TABLE.findall(self.dump.read_text())
            for line in lines.splitlines()
        }

    def stored(self):
        """The same from the file, decoded as its documentation says."""

        def unpack(data, order):
            listed, lids, number, shift = zlib.decompress(data[8:]), [], 0, 0
            for byte in zlib.decompress(orders[order][8:]):
                number, shift = number | (byte & 127) << shift, shift + 7
                if byte < 128:
                    lids, number, shift = lids + [number], 0, 0
            lids = [lid for lid in lids if lid < len(listed)] + list(range(len(lids), len(listed)))
            return dict(zip(lids, listed))

        with contextlib.closing(sqlite3.connect(self.work.db)) as database:
            rows = database.execute("SELECT * FROM forwarding ORDER BY since").fetchall()
            orders = dict(database.execute("SELECT * FROM lid_orders"))
        tables, latest = {}, {}
        for guid, since, base, order, data in rows:
            under = tables.get((guid, base), {})
            own = {lid: port ^ under.get(lid, 0) for lid, port in unpack(data, order).items()}
            latest[guid] = tables[guid, since] = own
        return {
            (guid, lid): port
            for guid, table in latest.items()
            for lid, port in table.items()
            if port != 255
        }

    def uplinks(self, lid):
        leaf = self.hosts[lid].far_guid
        return [port for port in self.fabric.ports if port.guid == leaf and port.port > 2]

    def test_a_pulled_link_is_one_reroute_and_a_dead_manager_none(self):
        self.start()
        before = self.dumped()
        self.assertEqual(len(before), 12 * 20)
        self.assertEqual(self.stored(), before)

        link = self.uplinks(3)[0]
        self.fabric.console(f"Unlink {link.node_id}[{link.port}]")
        self.daemon.wait_until(self.reroutes, "a reroute")
        after = self.dumped()
        self.assertEqual(self.stored(), after)
        changed = [key for key in before if before[key] != after[key]]
        switches = len({guid for guid, _ in changed})
        self.assertEqual(
            [event["detail"] for event in self.reroutes()],
            [f"{len(changed)} routes changed in {switches} of 12 switches"],
        )

        self.manager.process.kill()
        link = self.uplinks(7)[1]
        self.fabric.console(f"Unlink {link.node_id}[{link.port}]")
        self.daemon.wait_until(lambda: self.status()["routes_outdated"], "the change")
        self.daemon.wait_until(lambda: not self.status()["routes_outdated"], "a new reading")
        self.assertEqual(self.stored(), after)
        self.assertEqual(len(self.reroutes()), 1)

    def test_a_black_hole_that_no_link_announces_opens_and_closes_an_incident(self):
        self.start_from_file()
        self.misroute(7)
        self.daemon.wait_until(self.rules, "an incident")
        self.assertEqual(self.rules(), {"unroutable"})
        self.assertRegex(
            self.work.query("--format", "json", "health", check=False),
            "wrong port; 1 host port cannot be reached from 2 others.*node00007",
        )
        self.assertIn("broken routes", self.work.query("check", "node00007", check=False))
        self.assertIn("OK", self.work.query("check", "node00008"))

        self.routes.write_text(self.good)
        self.manager.signal(signal.SIGHUP)
        self.daemon.wait_until(lambda: "unroutable" not in self.rules(), "the mend")
        self.assertEqual(self.stored(), self.dumped())
        self.assertEqual(len(self.reroutes()), 2)

    def test_the_first_shard_fails_a_host_that_is_cut_off_in_another(self):
        self.start_from_file("shard: 1/2\n")

        def check(lid):
            return self.work.query("check", f"node{lid:05}", check=False)

        lid = next(lid for lid in range(3, 9) if "another shard" in check(lid))
        self.misroute(lid)
        self.daemon.wait_until(lambda: "unroutable" in self.rules(), "an incident")
        self.assertRegex(check(lid), "^CRITICAL.*broken routes")


if __name__ == "__main__":
    harness.main()
