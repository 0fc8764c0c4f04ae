"""A real Slurm on this machine's own address, inside a test's workspace."""

import getpass
import os
import socket

import harness


class Cluster:
    """A controller and a slurmd for each node. `settings` are further lines of slurm.conf.

    With `accounting`, a list of further lines of slurmdbd.conf, it has slurmdbd and MariaDB too.
    `users` are its users, each with an AdminLevel.
    """

    def __init__(self, work, nodes, settings=(), accounting=None, users=()):
        self.work, self.user = work, getpass.getuser()
        self.env = os.environ | {"SLURM_CONF": str(work.folder / "slurm.conf")}
        self.machine = socket.gethostname().partition(".")[0]
        self.address = socket.gethostbyname(socket.gethostname())
        folder = work.folder
        self._start_munge()
        lines = [
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
            "ClusterName=test",
            f"SlurmctldHost={self.machine}({self.address})",
            f"SlurmctldPort={harness.free_port()}",
            f"SlurmUser={self.user}",
            f"SlurmdUser={self.user}",
            f"AuthInfo=socket={folder}/munge",
            f"StateSaveLocation={folder}/state",
            f"SlurmdSpoolDir={folder}/spool-%n",
            f"SlurmctldPidFile={folder}/slurmctld.pid",
            f"SlurmdPidFile={folder}/%n.pid",
            "ProctrackType=proctrack/pgid",
            *(f"NodeName={n} NodeAddr={self.address} Port={harness.free_port()}" for n in nodes),
            "PartitionName=all Nodes=ALL Default=YES",
            *settings,
        ]
        if accounting is not None:
            lines += self._start_accounting(accounting)
        work.write("slurm.conf", "\n".join(lines) + "\n")
        if users:
            self._add_users(users)
        self.controller = work.start("/usr/sbin/slurmctld", "-D", env=self.env)
        for node in nodes:
            work.start("/usr/sbin/slurmd", "-D", "-N", node.split()[0], env=self.env)
        idle = ("sinfo", "-hN", "-o", "%t")
        self.controller.wait_until(lambda: self.run(*idle).split() == ["idle"] * len(nodes))

    def run(self, *command, **options):
        """What one of Slurm's programs prints."""
        return self.work.run(*command, env=self.env, check=False, **options).stdout

    def cancel_all(self):
        """A job would outlive its slurmd."""
        self.run("scancel", "--partition=all")
        self.controller.wait_until(lambda: not self.run("squeue", "-h"))

    def sql(self, statement):
        socket_file = f"--socket={self.work.folder}/sql.socket"
        self.work.run("mariadb", "--no-defaults", socket_file, "slurm_acct_db", "-e", statement)

    def _add_users(self, users):
        entities = [("cluster", "test"), ("account", "science")]
        entities += [("user", u, "account=science", f"AdminLevel={users[u]}") for u in users]
        for entity in entities:
            self.work.run("sacctmgr", "-i", "add", *entity, env=self.env)

    def _start_munge(self):
        folder = self.work.folder
        self.work.write("key", "k" * 64).chmod(0o600)
        files = (f"--{kind}-file={folder}/{kind}" for kind in ("key", "pid", "seed", "log"))
        munged = self.work.start("/usr/sbin/munged", "-Ff", f"--socket={folder}/munge", *files)
        munged.wait_until((folder / "munge").exists)

    def _start_accounting(self, settings):
        folder, sql_port, port = self.work.folder, harness.free_port(), harness.free_port()
        options = ["--no-defaults", f"--user={self.user}", f"--datadir={folder}/sql"]
        options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        options += ["--innodb-file-per-table=0"]
        # Without the system tables slurmdbd has no stored procedures, and loses its users.
        self.work.run("mariadb-install-db", *options, "--skip-test-db")
        self.work.start(
            *("/usr/sbin/mariadbd", *options, "--skip-grant-tables"),
            *(f"--socket={folder}/sql.socket", "--bind-address=127.0.0.1", f"--port={sql_port}"),
        ).wait_for_port(sql_port)
        lines = [
            f"AuthInfo=socket={folder}/munge",
            f"DbdHost={self.machine}",
            "DbdAddr=127.0.0.1",
            f"DbdPort={port}",
            f"SlurmUser={self.user}",
            f"PidFile={folder}/slurmdbd.pid",
            "StorageType=accounting_storage/mysql",
            "StorageHost=127.0.0.1",
            f"StoragePort={sql_port}",
            *settings,
        ]
        self.work.write("slurmdbd.conf", "\n".join(lines) + "\n").chmod(0o600)
        self.accounting = self.work.start("/usr/sbin/slurmdbd", "-D", env=self.env)
        self.accounting.wait_for_log("started")
        return [
            "AccountingStorageType=accounting_storage/slurmdbd",
            "AccountingStorageHost=127.0.0.1",
            f"AccountingStoragePort={port}",
            f"AccountingStoragePass={folder}/munge",
        ]
