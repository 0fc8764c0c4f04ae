"""verify, cabling plans, and the plans and Slurm topologies that topology writes."""

import itertools
import os
import pwd
import re
import shutil
import signal
import socket
import unittest

import harness
import ibdiagnet


class Fabric:
    """Writes the dump of a fabric. A device is its description, and an end is (device, port)."""

    def __init__(self):
        self.ports = {}
        self.lids = {}

    def link(self, a, b, rate="4xNDR"):
        """An end without a port takes the next free one."""
        a, b = (self._end(end) for end in (a, b))
        self.ports[a[0]][a[1]] = (b, rate)
        self.ports[b[0]][b[1]] = (a, rate)

    def unlink(self, end):
        far, _ = self.ports[end[0]].pop(end[1])
        del self.ports[far[0]][far[1]]
        return far

    def exchange(self, a, b):
        far_a, far_b = self.unlink(a), self.unlink(b)
        self.link(a, far_b)
        self.link(b, far_a)

    def set_rate(self, end, rate):
        self.link(end, self.unlink(end), rate)

    def _end(self, end):
        device, port = (end, None) if isinstance(end, str) else end
        ports = self.ports.setdefault(device, {})
        return device, port or max(ports, default=0) + 1

    def dump(self):
        number = {device: i + 1 for i, device in enumerate(self.ports)}

        def name(device):
            return f'"{"H" if " " in device else "S"}-{0x2c90300000000 + 16 * number[device]:016x}"'

        lines = []
        for device, ports in self.ports.items():
            lid = self.lids.get(device, number[device])
            text = device.rstrip("'")  # which tells apart two that have one description
            if " " not in device:
                model = text if ":" in text else text + ":MQM9700/U1"
                lines += ["devid=0xd2f2", f'Switch 65 {name(device)} # "MF0;{model}" lid {lid}']
            elif ports:
                lines += ["devid=0x1021", f'Ca 1 {name(device)} # "{text}"']
            for port, ((far, far_port), rate) in sorted(ports.items()):
                own = f"lid {lid} lmc 0 " if " " in device else ""
                far_lid = self.lids.get(far, number[far])
                lines.append(f'[{port}] {name(far)}[{far_port}] # {own}"" lid {far_lid} {rate}')
        return "\n".join(lines) + "\n"


def rails(hosts=8, count=8):
    """gpuN mlx5_R is on port N of leafR. Ports 33 to 40 lead to four spines, two to each."""
    fabric = Fabric()
    for rail in range(count):
        for host in range(1, hosts + 1):
            fabric.link((f"leaf{rail}", host), f"gpu{host} mlx5_{rail}")
        for up in range(8):
            fabric.link((f"leaf{rail}", 33 + up), f"spine{up // 2}")
    return fabric


def dragonfly_plus():
    fabric = Fabric()
    for group, leaf in itertools.product(range(4), range(4)):
        for host in range(4):
            fabric.link(f"leaf{group}-{leaf}", f"node{group}{leaf}{host} mlx5_0")
        for spine in range(4):
            fabric.link(f"leaf{group}-{leaf}", f"spine{group}-{spine}")
    for (a, b), spine in itertools.product(itertools.combinations(range(4), 2), range(4)):
        fabric.link(f"spine{a}-{spine}", f"spine{b}-{spine}")
    return fabric


def torus(has_hosts=lambda x, y: True, size=5):
    fabric = Fabric()
    for x, y in itertools.product(range(size), range(size)):
        for host in range(2 if has_hosts(x, y) else 0):
            fabric.link(f"sw{x}-{y}", f"node{x}{y}{host} mlx5_0")
        fabric.link(f"sw{x}-{y}", f"sw{(x + 1) % size}-{y}")
        fabric.link(f"sw{x}-{y}", f"sw{x}-{(y + 1) % size}")
    return fabric


def with_spines(fabric):
    for leaf in [device for device in fabric.ports if device.startswith("leaf")]:
        for spine in range(2):
            fabric.link(leaf, f"spine{spine}")
    return fabric


class Case(harness.TestCase):
    def load(self, fabric):
        self.work.db = self.work.folder / f"{len(list(self.work.folder.iterdir()))}.db"
        path = self.work.write("fabric.topo", fabric.dump())
        self.work.run("perfmgr-ctl", "--db", self.work.db, "import", path)

    def verify(self, *arguments):
        return self.work.query_json("verify", *arguments, check=False)

    def found(self, *arguments):
        rows = self.verify(*arguments)["findings"]
        return sorted((row["kind"], row["name"], row["port"]) for row in rows)

    def exit_code(self, *arguments):
        return self.work.run(
            "perfmgr-query", "--db", self.work.db, *arguments, check=False
        ).returncode

    def plan_of(self, fabric):
        self.load(fabric)
        return self.work.write("plan.csv", self.work.query("topology", "--format", "plan"))


class Pattern(Case):
    def test_the_faults_of_day_one_are_found_and_nothing_else(self):
        fabric = rails()
        fabric.exchange(("gpu3 mlx5_1", 1), ("gpu3 mlx5_2", 1))
        fabric.unlink(("gpu5 mlx5_7", 1))
        narrow = [("leaf0", 1), ("leaf0", 2), ("leaf0", 4), ("spine0", 9)]
        for end in narrow:
            fabric.set_rate(end, "1xNDR")
        self.load(fabric)
        rows = self.verify()["findings"]
        self.assertEqual([row["kind"] for row in rows], ["adapters"] + ["rail"] * 2 + ["slow"] * 4)
        self.assertRegex(rows[0]["problem"], "gpu5 has 7 .* it lacks mlx5_7")
        for row in rows[1:3]:
            self.assertEqual(
                row["advice"], "exchange the cables in gpu3 mlx5_1:1 and gpu3 mlx5_2:1"
            )
        self.assertEqual([(row["name"], row["port"]) for row in rows[3:]], narrow)
        self.assertEqual(self.exit_code("verify"), 2)

    def test_a_sound_fabric_is_described_and_what_is_unknown_is_said(self):
        self.load(rails(hosts=16))
        report = self.verify()
        self.assertEqual((report["findings"], self.exit_code("verify")), ([], 0))
        self.assertEqual([tier["oversubscription"] for tier in report["tiers"]], [2, None])
        self.assertIn("8 rails", report["text"][0])
        for unknown in ("firmware", "subnet managers", "errors on", "bit error rate"):
            self.assertRegex("\n".join(report["notes"]), f"Not checked: .*{unknown}")

    def test_cables_between_switches(self):
        fabric = rails()
        fabric.unlink(("leaf1", 33))
        fabric.unlink(("leaf2", 33))
        fabric.link(("leaf2", 33), "spine3")
        fabric.link(("leaf3", 50), ("leaf4", 50))
        fabric.link(("leaf5", 50), ("leaf5", 51))
        self.load(fabric)
        self.assertEqual(
            self.found(),
            [("loop", "leaf5", 50), ("tier", "leaf3", 50)]
            + [("uplinks", "leaf1", None), ("uplinks", "leaf2", None)],
        )

    def test_duplicate_names_and_lids(self):
        fabric = rails(count=1)
        fabric.link("leaf0", "gpu1 mlx5_0'")
        fabric.lids = {"gpu2 mlx5_0": 900, "gpu3 mlx5_0": 900}
        self.load(fabric)
        rows = self.verify()["findings"]
        self.assertEqual([row["kind"] for row in rows], ["duplicate"] * 2)
        self.assertRegex(" ".join(sorted(row["problem"] for row in rows)), "LID 900")
        self.assertIn("call themselves 'gpu1 mlx5_0'", str(rows))

    def test_other_designs_draw_no_finding(self):
        in_turn, paired, mixed = Fabric(), Fabric(), rails()
        for i, (host, adapter) in enumerate(itertools.product(range(12), range(4))):
            in_turn.link(f"leaf{i // 10}", f"gpu{host} mlx5_{adapter}")
            paired.link(f"leaf{host // 6}{adapter // 2}", f"gpu{host} mlx5_{adapter}")
        for host, adapter in itertools.product(range(3), range(2)):
            mixed.link(f"leaf{adapter + 2 * host}", f"store{host} mlx5_{adapter}", "4xHDR")
        designs = {
            "dragonfly+": dragonfly_plus(),
            "torus": torus(),
            "torus with few hosts": torus(lambda x, y: (x, y) in ((0, 0), (2, 3), (4, 1))),
            "even torus with few hosts": torus(lambda x, y: x % 3 == y % 3 == 0, size=6),
            "leaves filled in turn": with_spines(in_turn),
            "two rails to a leaf": with_spines(paired),
            "storage among the rails": mixed,
        }
        for name, fabric in designs.items():
            with self.subTest(name):
                self.load(fabric)
                self.assertEqual(self.verify()["findings"], [])

    def test_old_errors_a_marginal_link_and_a_lone_manager(self):
        self.work.record(
            "--simulate", "fattree:4:4", "--backfill", "8h", "--interval", "1m", "--sweeps", 1
        )
        kinds = {row["kind"] for row in self.verify()["findings"]}
        self.assertLessEqual({"errors", "manager", "marginal"}, kinds)
        errors = [row for row in self.verify()["findings"] if row["kind"] == "errors"]
        self.assertRegex(errors[0]["problem"], "they grew by [0-9]+ in the [78]h.* recorded")
        self.assertRegex(errors[-1]["problem"], "none came in the [78]h.* recorded")

    def test_firmware_is_compared_among_devices_of_one_psid(self):
        folder = ibdiagnet.write_folder(self.work.folder / "ibdiagnet", "2026-01-05 08:00:00")
        boards = [("MT_1", 40), ("MT_1", 39), ("MT_1", 40), ("MT_2", 38)]
        rows = [
            [hex(ibdiagnet.HOST + n), psid, 28, minor, 1000]
            for n, (psid, minor) in enumerate(boards)
        ]
        header = "NodeGUID,FWInfo_PSID,FWInfo_Major,FWInfo_Minor,FWInfo_SubMinor"
        with open(folder / "ibdiagnet2.db_csv", "a") as file:
            file.write(ibdiagnet.table("NODES_INFO", header, rows))
        self.work.run("perfmgr-ctl", "--db", self.work.db, "import", folder)
        self.assertEqual(self.found(), [("firmware", "gpu02 mlx5_0", None)])

    def test_rails_exchanged_between_two_hosts_of_four(self):
        fabric = rails(hosts=4)
        fabric.exchange(("gpu1 mlx5_1", 1), ("gpu2 mlx5_2", 1))
        self.load(fabric)
        self.assertEqual(self.found(), [("rail", "leaf1", 1), ("rail", "leaf2", 2)])

    def test_three_half_width_hosts_on_a_leaf_are_by_design_and_one_is_not(self):
        fabric = rails(hosts=16, count=2)
        for end in (("leaf0", 1), ("leaf0", 2), ("leaf0", 3), ("leaf1", 5)):
            fabric.set_rate(end, "2xNDR")
        self.load(fabric)
        self.assertEqual(self.found(), [("slow", "leaf1", 5)])

    def test_without_a_recording_it_is_unknown(self):
        self.assertEqual(self.exit_code("verify"), 3)


class Plans(Case):
    def test_a_written_plan_and_a_dump_are_met_by_their_fabric(self):
        fabric = rails()
        fabric.link("leaf0", "MT4129 ConnectX7 Mellanox Technologies")
        fabric.set_rate(("leaf1", 1), "2xNDR")
        for plan in (self.plan_of(fabric), "fabric.topo"):
            report = self.verify("--plan", plan)
            self.assertEqual(report["reason"], "no findings; 129 of 129 planned cables in place")

    def test_what_differs_is_listed_and_swaps_are_paired(self):
        fabric = rails()
        plan, dump = self.plan_of(fabric), self.work.write("good.topo", fabric.dump())
        fabric.exchange(("leaf0", 1), ("leaf0", 2))
        fabric.link(("leaf1", 20), fabric.unlink(("leaf1", 1)))
        fabric.unlink(("leaf2", 33))
        fabric.set_rate(("leaf3", 3), "4xHDR")
        fabric.link(("leaf4", 20), "login1 mlx5_0")
        self.load(fabric)
        for file in (plan, dump):
            self.assertEqual(
                self.found("--plan", file),
                [("missing", "spine0", 5), ("miswired", "leaf0", 1), ("miswired", "leaf0", 2)]
                + [("miswired", "leaf1", 20), ("slow", "leaf3", 3), ("unplanned", "leaf4", 20)],
            )
        advice = [row["advice"] for row in self.verify("--plan", plan)["findings"][:3]]
        exchange = "exchange the cables in leaf0:1 (label 1/1/1) and leaf0:2 (label 1/1/2)"
        self.assertEqual(advice.count(exchange), 2)
        self.assertIn("move the cable from leaf1:20 (label 1/10/2) to leaf1:1", str(advice))

    def test_spreadsheets_as_they_are_saved(self):
        fabric = Fabric()
        fabric.link(("leaf1", 1), "gpu1.example.org mlx5_0")
        fabric.link(("leaf1", 4), "gpu1.example.org mlx5_1")
        fabric.link(("leaf1", 33), ("core:MCS8500/L03/U2", 20), "4xHDR")
        self.load(fabric)
        sheets = [
            ",rack #,U height,#Fields:StartDevice,StartPort,EndDevice,EndPort,U height,Speed,,\n"
            ",R7,U41,LEAF1,Port 33,CORE,Blade 3_Port 2/20,U25,200000,,a remark\n"
            ",R7,U41,LEAF1,Port 1,GPU1,GPU1 mlx5_0,,400000\n,,,,,,,,,,another\n"
            ",R7,U41,LEAF1,Port 4,GPU1,GPU1 mlx5_1,,\n,R7,U41,LEAF1,Port 6,GPU2,GPU2 mlx5_0,,\n",
            "\ufeffCabling;;\r\n\r\nHost;HCA;Switch;Port;Rack;U\r\ngpu1;HCA-1;leaf1;1/1/1;R7;41\r\n"
            'gpu1;mlx5_1/1;"leaf1";IB1/2/2\r\ngpu2;mlx5_0;leaf1;3/2\r\n'
            "core;Blade 03_Port 2/20;leaf1;33\r\n",
        ]
        for sheet in sheets:
            report = self.verify("--plan", self.work.write("plan.csv", sheet))
            self.assertEqual(report["reason"], "1 missing; 3 of 4 planned cables in place")
            self.assertIn("leaf1:6 (rack R7, U41)", report["findings"][0]["advice"])

    def test_a_bad_plan_is_refused_with_its_cause(self):
        self.load(rails(count=1))
        header = "StartDevice,StartPort,EndDevice,EndPort\n"
        for text, cause in (
            ("a,b\n1,2\n", "is no plan"),
            (header, "lists no cable"),
            (header + "leaf0,1/8/2002,gpu1,1\n", "plan.csv:2: the port '1/8/2002'"),
            (header + "leaf0,1,gpu1,1\n,2,gpu2,1\n", "plan.csv:3: this row has a port but no"),
            (header + "leaf0,1,gpu1", "plan.csv:2: this row ends before"),
        ):
            report = self.verify("--plan", self.work.write("plan.csv", text))
            self.assertEqual(report["status"], "unknown")
            self.assertIn(cause, report["reason"])
        twice = header + "leaf0,1,gpu1,1\nleaf0,1,gpu2,1\nleaf0,99,gpu3,1\n"
        rows = self.verify("--plan", self.work.write("plan.csv", twice))["findings"]
        self.assertEqual([row["kind"] for row in rows[:2]], ["plan", "plan"])

    def test_the_daemon_raises_incidents_for_its_plan_and_check_uses_it(self):
        fabric = rails(hosts=4, count=2)
        rows = self.plan_of(fabric).read_text().splitlines()
        rows = [row.replace(",4xNDR,,", ",4xNDR,R7,41") for row in rows]
        plan = self.work.write("plan.csv", "\n".join(rows))
        fabric.exchange(("leaf0", 1), ("leaf0", 2))
        fabric.unlink(("gpu4 mlx5_1", 1))
        self.work.db = self.work.folder / "live.db"
        wrong = self.work.write("wrong.topo", fabric.dump())
        self.work.record("--simulate", wrong, "--sweeps", 1, "--plan", plan)

        incidents = self.work.query_json("health", check=False)["incidents"]
        incidents = [row for row in incidents if row["rule"] in ("miswired", "missing")]
        self.assertEqual(
            sorted((row["rule"], row["name"], row["port"]) for row in incidents),
            [("missing", "leaf1", 4), ("miswired", "leaf0", 1), ("miswired", "leaf0", 2)],
        )
        self.assertIn("rack R7, U41", incidents[0]["advice"])
        self.assertEqual([self.exit_code("check", f"gpu{n}") for n in (1, 3, 4)], [2, 0, 2])
        self.assertIn(("missing", "leaf1", 4), self.found())

        right = self.work.write("right.topo", rails(hosts=4, count=2).dump())
        self.work.record("--simulate", right, "--sweeps", 1, "--plan", plan)
        self.assertEqual(self.exit_code("check", "gpu[1-4]"), 0)
        ended = self.work.query_json("health", "--since", "1h", check=False)["incidents"]
        self.assertEqual({row["state"] for row in ended if row["rule"] == "miswired"}, {"cleared"})
        details = {row["detail"] for row in self.work.query_csv("events", "--kind", "recabled")}
        self.assertIn("was cabled to gpu2 mlx5_0:1", details)

    def test_a_lost_switch_is_one_finding_and_links_in_init_are_found(self):
        dump = rails(hosts=4, count=2).dump()
        fabric = self.work.ibsim(self.work.write("net.topo", dump))
        self.work.record("--sweeps", 1, fabric=fabric)
        plan = self.work.write("plan.csv", self.work.query("topology", "--format", "plan"))
        spine = re.search(r'^Switch \d+ (".*?") # "MF0;spine2:', dump, re.M)[1]
        fabric.console(f"Unlink {spine}")
        self.work.record("--sweeps", 1, fabric=fabric)
        text = " ".join(self.work.query("verify", "--plan", plan, check=False).split())
        self.assertIn("4 missing", text)
        self.assertEqual(text.count("problem"), 1)
        self.assertIn("the switch spine2 is gone, with 3 more cables", text)

        fabric.console(f"ReLink {spine}")
        self.work.record("--sweeps", 1, fabric=fabric)
        findings = str(self.verify()["findings"])
        self.assertIn("4 links left in Init", findings)
        self.assertNotIn("sminfo", findings)


@unittest.skipUnless(shutil.which("slurmctld") and shutil.which("munged"), "Slurm is not installed")
class Slurm(Case):
    def show_topology(self, fabric, nodes):
        """What a slurmctld of this test's own makes of the topology.conf, and its log."""
        self.load(fabric)
        folder = self.work.folder / self.work.db.stem.join(("slurm", ""))
        folder.mkdir()
        (folder / "topology.conf").write_text(self.work.query("topology", "--format", "slurm"))
        key = folder / "munge.key"
        key.write_bytes(os.urandom(64))
        key.chmod(0o600)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        munge = self.work.start("munged", "-F", "--force", f"--socket={folder}/munge", *files)
        munge.wait_until((folder / "munge").exists)
        port = harness.free_port()
        settings = [
            f"ClusterName=test\nSlurmctldHost={socket.gethostname().split('.')[0]}(127.0.0.1)",
            f"SlurmctldPort={port}\nSlurmUser={pwd.getpwuid(os.getuid()).pw_name}",
            f"AuthInfo=socket={folder}/munge\nStateSaveLocation={folder}",
            f"SlurmctldPidFile={folder}/pid\nTopologyPlugin=topology/tree\nMailProg=/bin/true",
            "CommunicationParameters=NoCtldInAddrAny",
            *(f"NodeName={node} NodeAddr=127.0.0.1 Port={port}" for node in nodes),
            "PartitionName=all Nodes=ALL\n",
        ]
        (folder / "slurm.conf").write_text("\n".join(settings))
        env = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
        controller = self.work.start("slurmctld", "-D", env=env)
        controller.wait_for_log("Running as primary controller")
        shown = self.work.run("scontrol", "show", "topology", env=env).stdout
        controller.signal(signal.SIGKILL)
        self.assertNotRegex(controller.log(), "(?i)(error|warning|fatal).*(switch|topology)")
        return shown

    def test_slurm_reads_a_tree_with_a_host_on_a_spine(self):
        fabric = rails(hosts=4, count=2)
        fabric.link("spine0", "login1 mlx5_0")
        shown = self.show_topology(fabric, ["login1", *(f"gpu{n}" for n in range(1, 5))])
        self.assertRegex(shown, r"SwitchName=leaf0 Level=0 .*Nodes=gpu\[1-4\]")
        self.assertRegex(shown, r"SwitchName=spine0 Level=1 .*Nodes=gpu\[1-4\],login1 ")

    def test_slurm_reads_fabrics_with_no_switch_above_all(self):
        for fabric in (dragonfly_plus(), torus()):
            nodes = [device.split()[0] for device in fabric.ports if " " in device]
            self.assertRegex(self.show_topology(fabric, nodes), "SwitchName=fabric Level=[12]")


if __name__ == "__main__":
    harness.main()
