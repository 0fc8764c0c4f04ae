"""The tarball of tools/release, in a root that holds nothing but RHEL 8's glibc 2.28.

PERFMGR_TEST_ROOT names another root to try, such as one from debootstrap, without libibumad.
"""

import json
import os
import re
import shutil
import unittest
import urllib.request
from pathlib import Path

import harness
from receivers import Webhook, certificate
from tests.rig.fabric import client_library

RELEASE = harness.BUILD / "release"
TARBALLS = list(RELEASE.glob("perfmgr-*.tar.gz"))
GLIBC = RELEASE / "tools/x86_64-conda-linux-gnu/sysroot/lib64"
PREFIX = "/any where"
HOST_UMAD = "/usr/lib/x86_64-linux-gnu/libibumad.so.3"


@unittest.skipUnless(TARBALLS, "tools/release has not been run")
class Tarball(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        shared = harness.Workspace()
        cls.addClassCleanup(shared.close)
        shared.run("tar", "--strip-components=1", "-xf", *TARBALLS)
        cls.unpacked = shared.folder

    def setUp(self):
        super().setUp()
        self.root = self.work.folder / "root"
        if other := os.environ.get("PERFMGR_TEST_ROOT"):
            self.work.run("cp", "--archive", "--link", other, self.root)
        else:
            shutil.copytree(GLIBC, self.root / "lib64", symlinks=True)

    def put(self, source, path):
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        shutil.copy(source, target)

    def inside(self, program, *arguments, **variables):
        """The command that runs one of the programs in the root, as an ordinary user."""
        return [
            *("bwrap", "--unshare-user", "--uid", 1000, "--die-with-parent", "--clearenv"),
            *("--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev"),
            *("--ro-bind", self.unpacked, PREFIX),
            *("--bind", self.work.folder, "/tmp", "--chdir", "/tmp"),
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            *(f"{PREFIX}/bin/{program}", *arguments),
        ]

    def query(self, *arguments):
        command = self.inside("perfmgr-query", "--db=perfmgr.db", "--format=json", *arguments)
        return json.loads(self.work.run(*command, check=False).stdout)

    def find_a_bad_cable(self):
        """Records on ibsim, and gives the path of the libibumad that was used."""
        fabric = self.work.ibsim("fattree:4:2")
        self.put(client_library(), "/libumad2sim.so")
        variables = {name: fabric.env[name] for name in ("IBSIM_SOCKNAME", "SIM_HOST")}
        variables |= {"LD_PRELOAD": "/libumad2sim.so", "LD_DEBUG": "libs"}
        record = self.inside("perfmgrd", "--db=perfmgr.db", "--sweeps=1", **variables)
        port = fabric.ports[0]
        self.work.run(*record)
        counter = f"{port.node_id}[{port.port}] PortCounters.SymbolErrorCounter"
        fabric.console(f"PerformanceSet {counter}=5000")
        log = self.work.run(*record).stderr

        totals = self.query("sql", "SELECT count(*) AS n, sum(symbol_errors) AS e FROM samples")
        self.assertEqual(totals["rows"], [{"n": len(fabric.ports), "e": 5000}])
        self.assertIn(f"{port.guid:#018x}", json.dumps(self.query("health")["incidents"]))
        return re.search(r"calling init: (.*libibumad.*)", log)[1]

    def test_it_records_on_ibsim_without_rdma_core(self):
        self.assertIn("/perfmgr/fallback/", self.find_a_bad_cable())

    def test_it_records_through_the_libibumad_of_red_hat(self):
        self.put(HOST_UMAD, "/usr/lib64/libibumad.so.3")
        self.assertEqual(self.find_a_bad_cable(), "/usr/lib64/libibumad.so.3")

    def test_it_records_through_the_libibumad_of_debian(self):
        self.put(HOST_UMAD, HOST_UMAD)
        self.assertEqual(self.find_a_bad_cable(), HOST_UMAD)

    def test_it_imports_whatever_libraries_a_module_has_put_on_the_path(self):
        shutil.copy(harness.ROOT / "tests/fuzz/seeds/db_csv/ndr", self.work.folder / "a.db_csv")
        self.work.write("libstdc++.so.6", "another compiler's")
        command = ("perfmgr-ctl", "--db=perfmgr.db", "import", "a.db_csv")
        self.work.run(*self.inside(*command, LD_LIBRARY_PATH="/tmp"))
        self.assertTrue(self.query("ports")["ports"])

    def test_it_simulates_and_serves_the_page(self):
        port = harness.free_port()
        options = ("--db=perfmgr.db", "--simulate=fattree:4:2", f"--listen={port}")
        daemon = self.work.start(*self.inside("perfmgrd", *options))

        def get(path):
            with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as answer:
                return answer.read().decode()

        daemon.wait_until(lambda: json.loads(get("/api/v1/status"))["sweeps"], "a sweep")
        self.assertIn("<script", get("/"))
        self.assertIn("perfmgr_", get("/metrics"))

    def test_it_trusts_the_authorities_of_the_host_and_no_others(self):
        webhook = Webhook(self, certificate(self.work, "ca.pem"))
        self.work.write("perfmgr.yaml", json.dumps({"alerts": [{"webhook": webhook.url}]}))
        alert = self.inside("perfmgr-ctl", "test-alert", "--config=perfmgr.yaml")
        for path in (
            "etc/ssl/certs/ca-certificates.crt",
            "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        ):
            self.assertIn("FAILED", self.work.run(*alert, check=False).stdout)
            self.put(self.work.folder / "ca.pem", path)
            self.assertIn(": sent", self.work.run(*alert).stdout)
            (self.root / path).unlink()

    def test_the_extension_loads_beside_the_libstdcxx_of_its_host(self):
        options = ("--db=perfmgr.db", "--simulate=fattree:4:2", "--interval=100ms", "--sweeps=2")
        self.work.run(*self.inside("perfmgrd", *options))
        load = f".load {self.unpacked}/lib/perfmgr/perfmgr"
        command = ("sqlite3", "-cmd", load, self.work.db, "SELECT count(*) FROM samples")
        for preload in ("", "libstdc++.so.6"):
            done = self.work.run(*command, env=os.environ | {"LD_PRELOAD": preload})
            self.assertEqual(done.stdout, "48\n")

    def test_no_library_looks_for_settings_where_it_was_built(self):
        libraries = list(self.unpacked.glob("lib/perfmgr/*/*"))
        self.assertTrue(libraries)
        self.assertEqual([f.name for f in libraries if bytes(RELEASE) in f.read_bytes()], [])

    def test_it_holds_the_manual_the_unit_and_the_licences(self):
        expected = [
            "lib/systemd/system/perfmgrd.service",
            "lib/udev/rules.d/90-perfmgr.rules",
            "share/man/man1/perfmgrd.1.gz",
            "share/doc/perfmgr/docs/install.md",
            "share/doc/perfmgr/licences/openssl/LICENSE.txt",
            "share/doc/perfmgr/licences/libstdcxx/RUNTIME.LIBRARY.EXCEPTION",
        ]
        self.assertEqual([path for path in expected if not Path(self.unpacked, path).exists()], [])


if __name__ == "__main__":
    harness.main()
