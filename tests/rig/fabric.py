"""A running ibsim, as Debian ships it or with the overlay."""

import contextlib
import dataclasses
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

from .paths import built
from .topologies import LinkedPort, fat_tree, linked_ports

HARDWARE = ("stock", "legacy", "extended", "typical", "modern", "connectx7", "mixed")
LIMITS = "-N 60000 -S 8000 -P 400000 -L 49152".split()
PATIENCE_S = 1200


@dataclasses.dataclass(frozen=True)
class Model:
    """What the overlay adds to ibsim."""

    hardware: str = "typical"
    service_us: int = 0  # what a device takes per MAD, one at a time
    timeout_ms: int = 0  # until a lost MAD is reported
    speed: float = 1  # fabric seconds per second
    faulty: float = 0.004  # the share of ports with growing errors
    all_errors: bool = False  # every error counter of every port grows, each at its own pace
    seed: int = 1
    truth: bool = False  # also write truth.bin


def client_library() -> str:
    found = re.search(r"^sim_so=(\S+)", Path("/usr/bin/ibsim-run").read_text(), re.M)
    assert found
    return found[1]


class Fabric:
    """Use with `with`. Programs run on it with env=fabric.env and a writable working directory.

    `topology` is a file or fattree:RADIX:PODS. With no `model`, ibsim runs without the overlay.
    `attach` is ibsim's name for the management node, by default the first adapter. Unless `routed`
    is false, OpenSM has assigned LIDs and routes, and has exited.
    """

    def __init__(
        self,
        topology: str | Path,
        folder: Path,
        model: Model | None = None,
        attach: str | None = None,
        routed: bool = True,
    ) -> None:
        self.folder, self.model = folder.resolve(), model
        self.ports: list[LinkedPort] = []
        self._prepare_folder()
        net = self._net_file(str(topology))
        server = self._server_environment()
        self.env = self._client_environment(server, attach or self._first_adapter(net))
        self._keys = open(self.folder / "console", "r+b", buffering=0)
        with open(self.folder / "ibsim.log", "w") as log:
            command = ["ibsim", "-s", *LIMITS, str(net)]
            self._sim = subprocess.Popen(
                command, stdin=self._keys, stdout=log, stderr=log, env=server
            )
        try:
            last_socket = f"@{server['IBSIM_SOCKNAME']}:out9"
            self._wait(lambda: last_socket in Path("/proc/net/unix").read_text())
            if routed:
                self.route()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Fabric":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._sim.kill()
        self._sim.wait()
        self._keys.close()
        litter = (self.folder / "litter.txt").read_text(errors="surrogateescape")
        for folder in re.findall(r"^/.*/sys-\d+$", litter, re.M):
            shutil.rmtree(folder, ignore_errors=True)

    def run(self, *command: object) -> str:
        """The output of a program such as perfquery, which must succeed."""
        done = subprocess.run(
            [str(word) for word in command],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_S,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def route(self) -> None:
        """Runs OpenSM once. A link that has come up carries no counter query until then."""
        self.run("opensm", "-o", "-F", "/dev/null", "-f", self.folder / "opensm.log")
        if not self.ports:
            self.ports = linked_ports(self.run("ibnetdiscover", "-o", 32))
            rows = (" ".join(map(str, port)) + "\n" for port in self.ports)
            (self.folder / "ports.txt").write_text("".join(rows))

    def console(self, *commands: str) -> str:
        """Gives ibsim commands such as Unlink "S1"[1], and its answer once it has done them."""
        start, mark = (self.folder / "ibsim.log").stat().st_size, f"# done {time.monotonic_ns()}"
        self._keys.write("".join(f"{line}\n" for line in (*commands, mark)).encode())
        self._wait(lambda: mark in self._log(start))
        return self._log(start).partition(mark)[0]

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        """Logs no request but Sets, since a long run would fill the disk."""
        (self.folder / "mute").touch()
        try:
            yield
        finally:
            (self.folder / "mute").unlink()
            time.sleep(0.1)  # the overlay looks every 50 ms

    def _log(self, start: int = 0) -> str:
        with open(self.folder / "ibsim.log", "rb") as log:
            log.seek(start)
            return log.read().decode(errors="replace")

    def _wait(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not ready():
            if self._sim.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"ibsim has stopped or hangs:\n{self._log()[-800:]}")
            time.sleep(0.02)

    def _prepare_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for earlier in ("requests.bin", "truth.bin", "console"):
            (self.folder / earlier).unlink(missing_ok=True)
        os.mkfifo(self.folder / "console")
        (self.folder / "litter.txt").write_text("")
        (self.folder / "asan.supp").write_text("interceptor_via_lib:libumad2sim.so\n")

    def _net_file(self, topology: str) -> Path:
        shape = re.fullmatch(r"fattree:(\d+):(\d+)", topology)
        if not shape:
            return Path(topology).resolve()
        net = self.folder / "fabric.net"
        net.write_text(fat_tree(int(shape[1]), int(shape[2])))
        return net

    @staticmethod
    def _first_adapter(net: Path) -> str:
        found = re.search(r'^(?:Ca|Hca)\s+\d+\s+"([^"]+)"', net.read_text(errors="replace"), re.M)
        if not found:
            raise RuntimeError(f"{net} has no adapter to attach to")
        return found[1]

    def _server_environment(self) -> dict[str, str]:
        env = dict(os.environ, IBSIM_SOCKNAME=f"rig{os.getpid()}-{time.monotonic_ns()}")
        env["RIG_DIR"] = str(self.folder)
        if self.model:
            env["LD_PRELOAD"] = built("tests/librig_overlay.so", "rig_overlay")
            for name, value in dataclasses.asdict(self.model).items():
                env[f"RIG_{name.upper()}"] = str(value)
        return env

    def _client_environment(self, server: dict[str, str], attach: str) -> dict[str, str]:
        overlay = f"{server['LD_PRELOAD']}:" if self.model else ""
        asan = f"verify_asan_link_order=0:suppressions='{self.folder}/asan.supp'"
        return server | {
            "LD_PRELOAD": overlay + client_library(),
            "SIM_HOST": attach,
            "OSM_CACHE_DIR": str(self.folder),
            "OSM_TMP_DIR": str(self.folder),
            "ASAN_OPTIONS": f"{asan}:{os.environ.get('ASAN_OPTIONS', '')}",
        }
