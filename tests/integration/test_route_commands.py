"""`route` and `routes` against ibtracert, on fabrics that OpenSM has routed."""

import itertools
import random
import re
import time

import harness

from tests.scenes import plots, scoring
from tests.scenes.fabrics import RoutedFabric

HOP = re.compile(r"^\[(\d+)\] -> \w+ port \{(0x\w+)\}\[(\d+)\]", re.M)


class OnIbsim(harness.TestCase):
    def start(self, topology="fattree:4:2", engine="minhop", lmc=0):
        self.fabric = self.work.ibsim(topology, routed=False)
        self.opensm(engine, lmc)

    def opensm(self, engine="minhop", lmc=0):
        log = self.work.folder / "opensm.log"
        options = ("-R", f"{engine},no_fallback", "-l", lmc, "-r", "-e", "-f", log)
        self.fabric.run("opensm", "-o", "-F", "/dev/null", *options)
        self.assertIn(f"{engine} tables configured on all switches", log.read_text())

    def record(self):
        self.work.record("--sweeps", 2, "--interval", "200ms", fabric=self.fabric)
        self.ports = self.work.query_json("ports")["ports"]
        self.hosts = {row["lid"]: row for row in self.ports if row["type"] == "adapter"}

    def traced(self, source, destination):
        """For each hop: the port that it leaves by, and the node and port that it comes to."""
        nodes = {int(row["port_guid"], 16): row["node_guid"] for row in self.ports}
        text = self.fabric.run("ibtracert", source, destination)
        return [(int(out), nodes[int(to, 16)], int(port)) for out, to, port in HOP.findall(text)]

    def hops(self, *arguments):
        rows = self.work.query_csv("route", *arguments)
        return [(int(row["port"]), row["far_node_guid"], int(row["far_port"])) for row in rows]


class Recorded(OnIbsim):
    def check_engine(self, engine, lmc=0):
        self.start("fattree:4:4", engine, lmc)
        self.record()
        leaves = sorted({row["lid"] for row in self.ports if row["name"].startswith("leaf")})
        lids = [lid + offset for lid in self.hosts for offset in range(1 << lmc)]
        choose = random.Random(1).choice
        pairs = [(choose(list(self.hosts)), choose(lids)) for _ in range(24)]
        pairs += [(leaves[0], lids[-1]), (lids[0], leaves[-1]), (leaves[0], leaves[1])]
        longest = 0
        for source, destination in pairs:
            expected = self.traced(source, destination)
            longest = max(longest, len(expected))
            found = self.hops(f"lid:{source}", f"lid:{destination}")
            self.assertEqual(found, expected, (source, destination))
        self.assertEqual(longest, 6)
        report = self.work.query_json("routes")
        self.assertEqual((report["pairs"], report["unreachable_pairs"]), (16 * 15, 0))

    def test_minhop(self):
        self.check_engine("minhop")

    def test_updn(self):
        self.check_engine("updn")

    def test_ftree(self):
        self.check_engine("ftree")
        self.assertEqual(self.work.query_json("routes")["uneven_link_sets"], 0)

    def test_dfsssp(self):
        self.check_engine("dfsssp")

    def test_each_lid_of_a_port_has_its_own_route(self):
        self.check_engine("minhop", lmc=2)
        first, last = min(self.hosts), max(self.hosts)
        self.assertGreater(len({tuple(self.hops(first, last + i)) for i in range(4)}), 1)
        notes = self.work.query_json("route", first, self.hosts[last]["name"])["notes"]
        self.assertIn(f"has the LIDs {last} to {last + 3}", " ".join(notes))
        dump = self.work.query("topology", "--format", "ibnetdiscover")
        self.assertIn(f"lid {last} lmc 2", dump)
        imported = self.work.folder / "imported.db"
        self.work.run("perfmgr-ctl", "--db", imported, "import", self.work.write("dump", dump))
        (row,) = self.work.query_csv("ports", f"lid:{last + 3}", db=imported)
        self.assertEqual(row["node_guid"], self.hosts[last]["node_guid"])
        self.assertEqual(row["lmc"], "2")
        self.assertRegex(self.work.query("ports", f"lid:{last}"), r"lmc\n.* 2\n")

    def test_the_users_of_a_link_are_those_that_ibtracert_sends_over_it(self):
        self.start()
        self.record()
        paths = {pair: self.traced(*pair) for pair in itertools.permutations(self.hosts, 2)}
        _, node, port = max(paths.values(), key=len)[1]
        directions = self.work.query_json("routes", f"{node}:{port}")["directions"]
        self.assertEqual(len(directions), 2)
        for row in directions:
            into = (row["port"], row["far_node_guid"], row["far_port"])
            users = [pair for pair, path in paths.items() if into in path]
            self.assertEqual(row["pairs"], len(users))
            for side, key in enumerate(("sources", "destinations")):
                listed = self.work.query_json("ports", row[key])["ports"] if row[key] else []
                self.assertEqual({each["lid"] for each in listed}, {pair[side] for pair in users})

    def test_an_earlier_time_has_the_earlier_route(self):
        self.start()
        self.record()
        ends = min(self.hosts), max(self.hosts)
        before, then = self.traced(*ends), time.time()
        _, node, port = before[1]
        self.fabric.console(f'Unlink "S-{node[2:]}"[{port}]')
        self.opensm()
        self.record()
        self.assertNotEqual(self.traced(*ends), before)
        self.assertEqual(self.hops(*ends), self.traced(*ends))
        self.assertEqual(self.hops(*ends, "--at", f"{then:.3f}"), before)

    def test_hosts_are_paired_rail_by_rail(self):
        self.start(harness.ROOT / "tests/integration/two-rails.topo")
        self.record()
        paths = self.work.query_json("route", "gpu01", "gpu02")["paths"]
        self.assertEqual(
            [(row["from_name"], row["to_name"], row["end"]) for row in paths],
            [(f"gpu01 mlx5_{i}", f"gpu02 mlx5_{i}", "arrived") for i in (0, 1)],
        )
        (path,) = self.work.query_json("route", "gpu01 mlx5_1", "gpu02")["paths"]
        self.assertEqual(path["to_name"], "gpu02 mlx5_1")
        refused = self.work.run(
            "perfmgr-query", "--db", self.work.db, "route", "gpu*", "gpu01", check=False
        )
        self.assertEqual(refused.returncode, 2)
        self.assertIn("Give one", refused.stderr)


class Imported(OnIbsim):
    """Tables as ibroute prints them, some damaged or left out."""

    def setUp(self):
        super().setUp()
        self.start()
        self.dump = self.fabric.run("ibnetdiscover")
        found = re.findall(r'^Switch.*"S-(\w+)".* lid (\d+) ', self.dump, re.M)
        self.tables = {f"0x{guid}": self.fabric.run("ibroute", lid) for guid, lid in found}
        lids = [int(lid) for lid in re.findall(r"# lid (\d+) lmc", self.dump)]
        self.ends = min(lids), max(lids)
        self.load(db=self.work.folder / "sound.db")
        self.path = self.work.query_json("route", *self.ends, db="sound.db")["hops"]

    def load(self, db=None, at="1h"):
        files = [self.work.write("dump", self.dump)]
        files += [self.work.write(node, text) for node, text in self.tables.items()]
        self.work.run("perfmgr-ctl", "--db", db or self.work.db, "import", "--at", at, *files)

    def set_exit(self, hop, port):
        node, entry = self.path[hop]["node_guid"], f"{self.ends[1]:#06x}"
        self.tables[node] = re.sub(rf"{entry} \d+", f"{entry} {port:03}", self.tables[node])

    def check_broken(self, cause):
        self.load()
        report = self.work.query_json("route", *self.ends)
        self.assertEqual(report["paths"][0]["end"], cause)
        self.assertIn("is broken", report["summary"])
        survey = self.work.query_json("routes")
        self.assertEqual([fault["cause"] for fault in survey["faults"]], [cause])
        self.assertIn("cannot reach", survey["summary"])
        verdict = self.work.query_json("verify", check=False)
        self.assertEqual([row["kind"] for row in verdict["findings"]], ["routes"])
        return survey

    def test_a_missing_entry(self):
        self.set_exit(-1, 255)
        self.assertEqual(self.check_broken("no_entry")["unreachable_pairs"], 7)

    def test_a_loop(self):
        self.set_exit(2, self.path[1]["far_port"])
        self.check_broken("loop")

    def test_an_unknown_table_is_not_guessed(self):
        del self.tables[self.path[2]["node_guid"]]
        self.load()
        report = self.work.query_json("route", *self.ends)
        self.assertEqual((len(report["hops"]), report["paths"][0]["end"]), (2, "table_unknown"))
        survey = self.work.query_json("routes")
        self.assertIsNone(survey["unreachable_pairs"])
        self.assertIn("are not known", survey["summary"])
        link = "{node_guid}:{port}".format(**self.path[2])
        self.assertIsNone(self.work.query_json("routes", link)["directions"][0]["pairs"])

    def test_one_uplink_that_takes_every_route_is_uneven(self):
        leaf, uplink = self.path[1]["node_guid"], self.path[1]["port"]
        self.tables[leaf] = re.sub(r"(?m)^(0x\w+) 00[34]", rf"\1 {uplink:03}", self.tables[leaf])
        self.load()
        sets = self.work.query_json("routes", "--limit", 0)["balance"]
        (row,) = [row for row in sets if row["node_guid"] == leaf]
        found = (row["port"], row["paths"], row["idlest_paths"], row["uneven"])
        self.assertEqual(found, (uplink, 2 * 6, 0, True))

    def test_tables_older_than_the_cabling_are_said_to_be(self):
        self.load()
        self.assertFalse(self.work.query_json("route", *self.ends)["stale"])
        self.fabric.console(f'Unlink "S-{self.path[2]["node_guid"][2:]}"[{self.path[2]["port"]}]')
        self.dump, self.tables = self.fabric.run("ibnetdiscover"), {}
        self.load(at="30m")
        report = self.work.query_json("route", *self.ends)
        self.assertEqual((report["stale"], report["paths"][0]["end"]), (True, "link_down"))
        self.assertIn("may be out of date", self.work.query_json("routes")["summary"])
        verdict = self.work.query_json("verify", check=False)
        self.assertNotIn("routes", [row["kind"] for row in verdict["findings"]])


class Traffic(harness.TestCase):
    def test_adaptive_routing_is_told_from_the_traffic(self):
        fabric, kinds = RoutedFabric("fattree:8:4", self.work.folder), len(plots.KINDS)
        found = {}
        for seed in (kinds, 2 * kinds):
            db = self.work.folder / f"{seed}.db"
            truth = scoring.record(plots.Plot(fabric, seed), db)
            found[truth["adaptive"]] = {
                self.work.query_json(*command, db=db)["routing"]
                for command in (["routes"], ["route", "node00001", "node00064"])
            }
        self.assertEqual(found, {False: {"static"}, True: {"adaptive"}})


if __name__ == "__main__":
    harness.main()
