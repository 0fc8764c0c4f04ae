"""What the integration tests share: scratch folders, fabrics on ibsim, and the built programs.

    class Recording(harness.TestCase):
        def test_a_pulled_cable_is_an_event(self):
            fabric = self.work.ibsim("fattree:4:2")
            self.work.start_daemon("--interval", "100ms", fabric=fabric)
            self.work.wait_for_sweeps(2)
            fabric.console('Unlink "H-0002c90300000020"[1]')
            harness.wait_until(lambda: "link_down" in self.work.query("events"))

To share a fabric or a database between tests, make a Workspace in setUpClass and close it with
addClassCleanup. Arguments may be of any type; they are passed through str().
"""

import contextlib
import csv
import io
import json
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.rig import wire  # noqa: E402, F401
from tests.rig.fabric import Fabric, Model  # noqa: E402
from tests.rig.measure import end, free_port  # noqa: E402, F401
from tests.rig.paths import BUILD, ROOT, program  # noqa: E402, F401

# Only a failing test waits this long, so it can be generous to a loaded machine.
PATIENCE_S = 180

main = unittest.main


def wait_until(condition, what="the condition", timeout=PATIENCE_S):
    """Gives the condition's first true value. An OSError, as from a closed port, is a false one."""
    deadline, pause = time.monotonic() + timeout, 0.02
    while True:
        try:
            value = condition()
            if value:
                return value
        except OSError as error:
            value = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; it last gave {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)


class Background:
    """A program that runs beside the test. Both of its output streams go to log()."""

    def __init__(self, command, log_path, **popen):
        self._log_path = log_path
        with open(log_path, "w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **popen
            )

    def log(self):
        return self._log_path.read_text(errors="replace")

    def wait_until(self, condition, what="the condition"):
        """As harness.wait_until, but fails at once, with the log, if the program ends first."""

        def attempt():
            ended = self.process.poll() is not None
            with contextlib.suppress(OSError):
                if value := condition():
                    return value
            assert not ended, f"it exited with {self.process.returncode}"

        try:
            return wait_until(attempt, what)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.process.args} said:\n{self.log()}") from None

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log(), f"{text!r} in the log")

    def wait_for_port(self, port):
        self.wait_until(lambda: not socket.create_connection(("127.0.0.1", port)).close(), port)

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        """Gives the exit code, which is negative for a signal."""
        return self.process.wait(PATIENCE_S)

    def stop(self):
        """Sends SIGTERM and gives the exit code."""
        self.process.terminate()
        return self.wait()


class Workspace:
    """A scratch folder, which is every program's working directory, and what was started in it."""

    def __init__(self):
        self._cleanups = contextlib.ExitStack()
        scratch = tempfile.TemporaryDirectory(prefix="perfmgr-test-")
        self.folder = Path(self._cleanups.enter_context(scratch))
        self.db = self.folder / "perfmgr.db"
        self._serial = 0

    def close(self):
        self._cleanups.close()

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def ibsim(self, topology, **options):
        """Debian's ibsim on a net file or fattree:RADIX:PODS. The options are Fabric's."""
        return self._cleanups.enter_context(Fabric(topology, self._fresh("fabric"), **options))

    def rig(self, topology, **model):
        """ibsim with traffic and newer hardware. The options are Model's."""
        return self.ibsim(topology, model=Model(**model))

    def run(self, *command, fabric=None, check=True, **options):
        """Runs a program to its end; perfmgr's own are taken from the build."""
        options = {"capture_output": True, "errors": "replace", "timeout": PATIENCE_S} | options
        done = subprocess.run(self._words(command), **self._setting(fabric) | options)
        if check and done.returncode != 0:
            raise AssertionError(f"{done.args} exited with {done.returncode}:\n{done.stderr}")
        return done

    def start(self, *command, fabric=None, **options):
        """Starts a program, which is stopped when the workspace closes."""
        options = self._setting(fabric) | options
        started = Background(self._words(command), self._fresh("log"), **options)
        self._cleanups.callback(end, started.process)
        return started

    def record(self, *arguments, db=None, **options):
        """Runs perfmgrd to its end, so give it --sweeps."""
        return self.run("perfmgrd", "--db", db or self.db, *arguments, **options)

    def start_daemon(self, *arguments, db=None, **options):
        return self.start("perfmgrd", "--db", db or self.db, *arguments, **options)

    def query(self, *arguments, db=None, **options):
        """What perfmgr-query prints."""
        return self.run("perfmgr-query", "--db", db or self.db, *arguments, **options).stdout

    def query_json(self, *arguments, **options):
        return json.loads(self.query("--format", "json", *arguments, **options))

    def query_csv(self, *arguments, **options):
        """The rows, as dictionaries of text."""
        text = self.query("--format", "csv", *arguments, **options)
        return list(csv.DictReader(io.StringIO(text)))

    def wait_for_sweeps(self, count, db=None):
        """Waits until that many sweeps which began after this call have been committed."""

        def sweeps():
            status = self.query("--format", "json", "status", db=db, check=False)
            return json.loads(status)["sweeps"] if status else 0

        enough = sweeps() + count + 1
        wait_until(lambda: sweeps() >= enough, f"{count} more sweeps")

    def _fresh(self, kind):
        self._serial += 1
        return self.folder / f"{kind}-{self._serial}"

    def _setting(self, fabric):
        return {"cwd": self.folder, "env": fabric.env if fabric else None}

    @staticmethod
    def _words(command):
        words = [str(word) for word in command]
        return [program(words[0]) if words[0].startswith("perfmgr") else words[0], *words[1:]]


class TestCase(unittest.TestCase):
    """Gives each test a Workspace of its own, as self.work."""

    maxDiff = None

    def setUp(self):
        self.work = Workspace()
        self.addCleanup(self.work.close)
