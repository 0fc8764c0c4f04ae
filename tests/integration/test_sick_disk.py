"""A disk that hangs, and what people do to a database's files while it is in use."""

import os
import shutil
import signal
import urllib.error
import urllib.request

import harness
import receivers

SIMULATE = ["--simulate", "fattree:2:1", "--interval", "100ms"]
SICK = os.environ | {"LD_PRELOAD": str(harness.BUILD / "tests" / "libsick_disk.so")}


class HungDisk(harness.TestCase):
    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=35) as page:
                return page.status, page.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def test_it_is_told_by_every_way_and_so_is_its_end(self):
        hook, self.port = receivers.Webhook(self), harness.free_port()
        config = self.work.write(
            "site.yaml",
            f"alerts: [{{webhook: '{hook.url}'}}]\n"
            "health: {rules: {recording_failing: {after: 1s}}}\n",
        )
        flags = [*SIMULATE, "--config", config, "--listen", self.port]
        daemon = self.work.start_daemon(*flags, env=SICK)
        daemon.wait_until(lambda: self.get("/healthz")[0] == 200)

        def states():
            ours = [each for each in hook.messages if "recording_failing" in str(each)]
            return [each["event"] for each in ours]

        hang = self.work.write("hang", "")
        self.addCleanup(hang.unlink, missing_ok=True)
        health = self.work.start("perfmgr-query", "--db", self.work.db, "health", env=SICK)
        for path in ("/healthz", "/metrics", "/api/v1/health", "/api/v1/top"):
            status, text = self.get(path)
            self.assertEqual(status, 503, path)
            self.assertIn("disk has not answered", text)
        self.assertEqual(self.get("/")[0], 200)
        self.assertEqual(health.wait(), 3)
        self.assertRegex(health.log(), "UNKNOWN.*its disk hangs")
        daemon.wait_for_log("disk has not answered")
        daemon.wait_until(lambda: states() == ["opened"])
        self.assertIn("no fault of the fabric is reported", str(hook.messages))

        hang.unlink()
        daemon.wait_until(lambda: states() == ["opened", "resolved"])
        daemon.wait_until(lambda: self.get("/healthz")[0] == 200)
        self.assertEqual(daemon.stop(), 0)

    def test_serve_tells_of_it_too(self):
        self.work.run("perfmgrd", "--db", self.work.db, *SIMULATE, "--sweeps", 2)
        self.port = harness.free_port()
        serve = ["perfmgr-query", "--db", self.work.db, "serve", "--listen", self.port]
        server = self.work.start(*serve, env=SICK)
        server.wait_for_log(f":{self.port}")
        self.assertEqual(self.get("/api/v1/top")[0], 200)
        self.addCleanup(self.work.write("hang", "").unlink)
        status, text = self.get("/api/v1/health")
        self.assertEqual(status, 503)
        self.assertIn("disk has not answered", text)


class LiveFiles(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.work.write("nfs", "")
        self.daemon = self.work.start_daemon(*SIMULATE, env=SICK)
        self.work.wait_for_sweeps(1)

    def beside(self, suffix):
        return self.work.folder / f"perfmgr.db{suffix}"

    def refusal(self, *command, db=None):
        done = self.work.run(*command, "--db", db or self.work.db, env=SICK, check=False)
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def test_a_deleted_lock_file_lets_no_second_daemon_in_and_comes_back(self):
        self.daemon.signal(signal.SIGSTOP)
        self.addCleanup(self.daemon.signal, signal.SIGCONT)
        self.beside("-lock").unlink()
        self.assertIn("already recording", self.refusal("perfmgrd", *SIMULATE, "--sweeps", 1))
        self.daemon.signal(signal.SIGCONT)
        self.daemon.wait_until(lambda: self.work.query("status", check=False).startswith("Record"))

    def test_another_name_lets_no_second_daemon_in(self):
        second = ["perfmgrd", *SIMULATE, "--sweeps", 1]
        os.link(self.work.db, self.beside(".2"))
        for command in (second, ["perfmgr-query", "status"]):
            self.assertIn("is a hard link", self.refusal(*command, db=self.beside(".2")))
        self.work.db.unlink()
        self.assertIn("already recording", self.refusal(*second, db=self.beside(".2")))

    def test_a_copy_of_the_file_alone_has_a_history(self):
        shutil.copy(self.work.db, self.beside(".copy"))
        status = self.work.query("--format", "csv", "ports", db=self.beside(".copy"))
        self.assertIn("node00001", status)

    def test_a_deleted_log_is_noticed_and_costs_no_sweep(self):
        self.work.wait_for_sweeps(5)
        sweeps = self.work.query_json("status")["sweeps"]
        self.beside("-wal").unlink()
        self.daemon.wait_for_log("has been deleted. Restart perfmgrd")
        self.daemon.process.kill()
        self.daemon.wait()
        self.assertGreaterEqual(self.work.query_json("status")["sweeps"], sweeps)

    def test_another_host_reads_it_only_once_the_daemon_has_stopped(self):
        self.work.query("status", env=SICK)
        self.assertIn(os.uname().nodename, self.beside("-lock").read_text())
        self.beside("-lock").write_text("1 mgmt2\n")
        for command in (["perfmgr-query", "status"], ["perfmgrd", *SIMULATE, "--sweeps", 1]):
            self.assertIn("is in use on mgmt2", self.refusal(*command))
        self.assertEqual(self.daemon.stop(), 0)
        self.assertIn("node00001", self.work.query("ports", env=SICK))


if __name__ == "__main__":
    harness.main()
