"""A small fabric on ibsim whose cables can be made to go bad, and a configuration to watch it."""

import json

import harness


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:2")
        switches = {port.guid for port in self.fabric.ports if port.kind == "S"}
        self.uplinks = [
            port
            for port in self.fabric.ports
            if port.kind == "S" and port.far_guid in switches and port.guid < port.far_guid
        ]
        self.configure()

    def configure(self, alerts=(), **health):
        # OpenSM has routed this fabric and gone.
        health["rules"] = {"no-manager": "off"} | health.get("rules", {})
        settings = {"health": {"warn-free": 0} | health, "alerts": list(alerts)}
        self.config = self.work.write("perfmgr.yaml", json.dumps(settings))

    def cron(self):
        arguments = ("--config", self.config, "--mode", "health", "--sweeps", 1)
        return self.work.record(*arguments, fabric=self.fabric)

    def start_daemon(self, interval="100ms"):
        arguments = ("--config", self.config, "--mode", "health", "--interval", interval)
        daemon = self.work.start_daemon(*arguments, fabric=self.fabric)
        daemon.wait_until(lambda: self.health()["last_sweep"], "the first sweep")
        return daemon

    def set_counter(self, port, value, counter="SymbolErrorCounter"):
        place = f"{port.node_id}[{port.port}]"
        self.fabric.console(f"PerformanceSet {place} PortCounters.{counter}={value}")

    def ask(self, *arguments):
        return self.work.run(
            "perfmgr-query", "--db", self.work.db, "health", *arguments, check=False
        )

    def health(self, *arguments):
        return json.loads(self.ask("--format", "json", *arguments).stdout)

    def ctl(self, *arguments, **options):
        common = ("--db", self.work.db, "--config", self.config)
        return self.work.run("perfmgr-ctl", *common, *arguments, **options)

    def assert_on_cable(self, incident, port):
        self.assertEqual(
            [incident[key] for key in ("node_guid", "port", "far_node_guid", "far_port")],
            [f"{port.guid:#018x}", port.port, f"{port.far_guid:#018x}", port.far_port],
        )


def selector(port):
    return f"{port.guid:#018x}:{port.port}"
