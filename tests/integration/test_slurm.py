"""The recipe in etc/slurm, under a real slurmctld and eight slurmd on loopback."""

import harness
import slurm_cluster

RECIPE = harness.ROOT / "etc/slurm/perfmgr-check"
NODES = [f"node{n:05}" for n in range(2, 10)]


class Draining(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:4")
        self.port = harness.free_port()
        self.daemon = self.work.start_daemon(
            "--interval", "200ms", "--listen", self.port, fabric=self.fabric
        )
        self.work.wait_for_sweeps(1)
        conf = self.work.folder / "slurm.conf"
        settings = self.work.write(
            "settings",
            f"PERFMGR_URL=http://127.0.0.1:{self.port}\nPERFMGR_MOST_PERCENT=25\n"
            f"PERFMGR_CONFIRM_AFTER=0\nexport SLURM_CONF={conf}\n",
        )
        self.check = self.work.write(
            "check", f"#!/bin/sh\nPERFMGR_CHECK_SETTINGS={settings} exec {RECIPE}\n"
        )
        self.check.chmod(0o755)
        cluster = slurm_cluster.Cluster(self.work, NODES, [f"Prolog={self.check}"])
        self.env, self.controller, self.slurm = cluster.env, cluster.controller, cluster.run

    def drained(self):
        rows = self.slurm("sinfo", "-hN", "-t", "drain", "-o", "%N %E").splitlines()
        return dict(row.split(" ", 1) for row in rows)

    def unplug(self, *nodes):
        for node in nodes:
            self.fabric.console(f'Unlink "H-{0x0002C90300000000 + 16 * int(node[4:]):016x}"[1]')
        for node in nodes:
            self.daemon.wait_until(lambda: "is down" in self.work.query("check", node, check=False))

    def check_all_at_once(self):
        runs = [self.work.start(self.check, env=self.env | {"SLURMD_NODENAME": n}) for n in NODES]
        self.assertEqual([run.wait() for run in runs], [0] * len(NODES))

    def test_the_prolog_drains_with_the_reason_and_keeps_the_job_off_the_node(self):
        self.unplug(NODES[0])
        for node in NODES[:2]:
            self.slurm("sbatch", "-w", node, "--wrap", f"touch ran-on-{node}")
        self.controller.wait_until((self.work.folder / f"ran-on-{NODES[1]}").exists)
        self.controller.wait_until(lambda: self.slurm("squeue", "-h", "-o", "%t") == "PD\n")
        self.assertEqual(list(self.drained()), NODES[:1])
        self.assertRegex(self.drained()[NODES[0]], r"^perfmgr: node00002 mlx5_0:1 at .* is down$")
        self.assertFalse((self.work.folder / f"ran-on-{NODES[0]}").exists())

    def test_of_several_daemons_one_that_answers_is_enough(self):
        self.unplug(NODES[0])
        with open(self.work.folder / "settings", "a") as settings:
            print(f'PERFMGR_URL="http://127.0.0.1:{self.port}/none $PERFMGR_URL"', file=settings)
        self.check_all_at_once()
        self.assertEqual(list(self.drained()), NODES[:1])

    def test_no_more_than_the_share_is_drained_however_many_ask_at_once(self):
        self.unplug(*NODES[2:])
        self.check_all_at_once()
        self.assertEqual(list(self.drained()), NODES[2:4])
        self.unplug(NODES[0])
        self.check_all_at_once()
        self.assertEqual(list(self.drained()), NODES[2:4])
        self.assertEqual(self.controller.log().count("reason set to: perfmgr"), 2)

    def test_nothing_is_drained_while_perfmgr_is_down_or_stale(self):
        self.unplug(NODES[0])
        self.daemon.stop()
        self.check_all_at_once()
        server = self.work.start(
            "perfmgr-query", "--db", self.work.db, "serve", "--listen", self.port
        )
        server.wait_for_port(self.port)
        server.wait_until(lambda: "UNKNOWN" in self.work.query("check", NODES[0], check=False))
        self.check_all_at_once()
        self.assertEqual(self.drained(), {})


if __name__ == "__main__":
    harness.main()
