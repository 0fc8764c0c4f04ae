"""The package, the unit and a build from a clone, as a site would use them."""

import grp
import os
import re
import shutil
import signal
import socket
import unittest

import harness

PROGRAMS = ["perfmgrd", "perfmgr-query", "perfmgr-map", "perfmgr-ctl"]
SETTINGS = "/etc/perfmgr/perfmgr.yaml"
STATE = "/var/lib/perfmgr"
# These need a licence, and an address in PERFMGR_PACKAGER.
ACCEPTED_LINTIAN_TAGS = {
    "no-copyright-file",
    "bogus-mail-host",
    "bogus-mail-host-in-debian-changelog",
}

needs_a_throwaway_machine = unittest.skipUnless(
    os.environ.get("PERFMGR_TEST_INSTALL"),
    "slow or changes the machine: set PERFMGR_TEST_INSTALL=1",
)


class Package(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        shared = harness.Workspace()
        cls.addClassCleanup(shared.close)
        shared.run("cpack", "--config", harness.BUILD / "CPackConfig.cmake")
        (cls.deb,) = shared.folder.glob("*.deb")
        cls.root = shared.folder / "root"
        shared.run("dpkg-deb", "--extract", cls.deb, cls.root)

    def test_it_holds_what_the_manual_says(self):
        expected = [
            *(f"usr/bin/{name}" for name in PROGRAMS),
            *(f"usr/share/man/man1/{name}.1.gz" for name in PROGRAMS),
            *(f"usr/share/bash-completion/completions/{name}" for name in PROGRAMS),
            "etc/perfmgr/perfmgr.yaml",
            "usr/lib/perfmgr/*.so",
            "usr/lib/udev/rules.d/90-perfmgr.rules",
            "usr/share/doc/perfmgr/examples/ib-node-name-map.example",
            "usr/share/perfmgr/grafana/*.json",
        ]
        self.assertEqual([path for path in expected if not any(self.root.glob(path))], [])

    def test_lintian_finds_nothing_else(self):
        done = self.work.run("lintian", "--allow-root", "--fail-on", "none", self.deb)
        findings = re.findall(r"^([EW]: perfmgr: (\S+).*)", done.stdout, re.M)
        self.assertEqual([line for line, tag in findings if tag not in ACCEPTED_LINTIAN_TAGS], [])

    def test_systemd_accepts_the_unit_and_finds_it_confined(self):
        text = (self.root / "usr/lib/systemd/system/perfmgrd.service").read_text()
        unit = self.work.write(
            "perfmgrd.service", text.replace("=perfmgrd", f"={self.root}/usr/bin/perfmgrd")
        )
        done = self.work.run("systemd-analyze", "verify", "--man=no", unit)
        self.assertEqual(done.stdout + done.stderr, "")
        self.work.run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)

    def dpkg(self, *arguments):
        self.work.run("dpkg", *arguments)

    @needs_a_throwaway_machine
    def test_installed_it_records_as_its_own_user_and_the_data_outlasts_it(self):
        self.assertFalse(os.path.exists(STATE), "this machine has a recording of its own")
        self.addCleanup(shutil.rmtree, STATE, ignore_errors=True)
        self.addCleanup(self.dpkg, "--purge", "perfmgr")
        self.dpkg("--install", self.deb)
        fabric = self.work.ibsim("fattree:4:2")
        as_service = dict(user="perfmgr", group="perfmgr", extra_groups=[], umask=0o027, cwd=STATE)

        def status(group):
            query = ["/usr/bin/perfmgr-query", "status"]
            return self.work.run(
                *query, user="nobody", group=group, extra_groups=[], cwd="/", check=False
            )

        settings = os.stat(SETTINGS)
        self.assertEqual(settings.st_mode & 0o777, 0o640)
        self.assertEqual(settings.st_gid, grp.getgrnam("perfmgr").gr_gid)

        # A trial as root must not lock the service out.
        self.work.run("/usr/bin/perfmgrd", "--sweeps=1", fabric=fabric)
        daemon = self.work.start("/usr/bin/perfmgrd", "--interval=1s", fabric=fabric, **as_service)
        daemon.wait_until(lambda: "Recording 48 ports" in status("perfmgr").stdout, "a sweep")
        self.assertEqual(daemon.stop(), 0)
        self.assertIn("The last sweep was", status("perfmgr").stdout)
        self.assertRegex(status("nogroup").stderr, "(?i)permission")

        with open(SETTINGS, "a") as settings:
            settings.write("# Edited by the site.\n")
        self.dpkg("--install", self.deb)
        self.assertIn("The last sweep was", status("perfmgr").stdout)
        with open(SETTINGS) as settings:
            self.assertIn("Edited by the site", settings.read())
        self.dpkg("--purge", "perfmgr")
        self.assertTrue(self.work.query_json("status", db=f"{STATE}/perfmgr.db")["sweeps"])


class Clone(harness.TestCase):
    @needs_a_throwaway_machine
    def test_a_clone_builds_installs_and_records_from_outside(self):
        clone, prefix = self.work.folder / "clone", self.work.folder / "prefix"
        self.work.run("git", "clone", harness.ROOT.as_uri(), clone)
        # With this build's compiler flags, its cache serves the clone too.
        cache = (harness.BUILD / "CMakeCache.txt").read_text()
        flags = [f"-D{line}" for line in re.findall(r"^PERFMGR_WERROR:.*", cache, re.M)]
        self.work.run(clone / "tools/build", "-DPERFMGR_TESTS=OFF", *flags, timeout=1500)
        self.work.run("cmake", "--install", clone / "build", "--prefix", prefix)
        shutil.rmtree(clone)

        fabric, database = self.work.ibsim("fattree:4:2"), ["--db", self.work.db]
        self.work.run(
            prefix / "bin/perfmgrd", *database, "--interval=100ms", "--sweeps=2", fabric=fabric
        )
        export = self.work.run(prefix / "bin/perfmgr-query", *database, "export", "--format=csv")
        self.assertEqual(len(export.stdout.splitlines()), 1 + len(fabric.ports))


class WithoutARegistry(harness.TestCase):
    def fetch_page(self, mode):
        shutil.copytree(
            harness.ROOT / "perfmgr/web",
            self.work.folder / "perfmgr/web",
            ignore=shutil.ignore_patterns("node_modules"),
        )
        env = os.environ | {
            "npm_config_registry": f"http://127.0.0.1:{harness.free_port()}",
            "npm_config_cache": str(self.work.folder / "cache"),
            "npm_config_fetch_retries": "0",
        }
        options = [f"-DPERFMGR_PAGE={mode}", f"-DPROJECT_SOURCE_DIR={self.work.folder}"]
        script = harness.ROOT / "cmake/Page.cmake"
        return self.work.run("cmake", *options, "-P", script, env=env, check=False)

    def test_the_build_goes_on_and_says_what_is_missing(self):
        done = self.fetch_page("AUTO")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "(?s)everything but the web page.*ECONNREFUSED.*building.md")

    def test_the_build_stops_if_the_page_was_required(self):
        done = self.fetch_page("ON")
        self.assertEqual(done.returncode, 1)
        self.assertIn("The web page cannot be built", done.stderr)


class Notification(harness.TestCase):
    def test_the_daemon_tells_systemd_what_the_unit_expects(self):
        path = str(self.work.folder / "notify")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind(path)
            systemd.settimeout(harness.PATIENCE_S)

            def expect(*messages):
                for message in messages:
                    while message not in systemd.recv(4096).decode():
                        pass

            settings = self.work.write("perfmgr.yaml", "simulate: fattree:4:1\ninterval: 1h\n")
            env = os.environ | {"NOTIFY_SOCKET": path}
            daemon = self.work.start_daemon("--config", settings, env=env)
            expect("READY=1", "WATCHDOG=1", "WATCHDOG=1", "WATCHDOG=1")
            settings.write_text("intervall: 1s\n")
            daemon.signal(signal.SIGHUP)
            expect("RELOADING=1", "READY=1", "WATCHDOG=1")
            self.assertIn("Keeping the old settings", daemon.log())
            self.assertEqual(daemon.stop(), 0)
            expect("STOPPING=1")


if __name__ == "__main__":
    harness.main()
