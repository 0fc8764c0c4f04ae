"""Debian's Prometheus and VictoriaMetrics on loopback, and a client for them and for perfmgr."""

import json
import re
import urllib.error
import urllib.parse
import urllib.request
from typing import NamedTuple

import harness


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()


def get(url, parameters=(), headers=None, tls=None):
    query = urllib.parse.urlencode(parameters)
    request = urllib.request.Request(url + ("?" + query if query else ""), headers=headers or {})
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    try:
        response = opener.open(request, timeout=harness.PATIENCE_S)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return Answer(response.status, response.headers, response.read())


def listening_url(program):
    """Of perfmgr's own server, without the last slash."""
    found = program.wait_until(lambda: re.search(r"Listening on (\S+)/", program.log()), "its URL")
    return found[1]


def scrape(url, **options):
    """Each series's value, by its name and labels as they are written."""
    answer = get(url + "/metrics", **options)
    assert answer.status == 200, answer.text
    lines = re.findall(r"^(\w+(?:{.*})?) (\S+)", answer.text, re.M)
    return {series: float(value) for series, value in lines}


class Server:
    """Something that answers PromQL. It can be stopped and started again on the same data."""

    def __init__(self, work):
        self.work, self.port = work, harness.free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url, self.options = f"http://{self.address}", {}

    def start(self):
        self.program = self.work.start(*self.command)
        self.program.wait_until(lambda: self.get("/-/ready").status == 200, "it to be ready")
        return self

    def get(self, path, parameters=()):
        return get(self.url + path, parameters, **self.options)

    def query(self, expression):
        answer = self.get("/api/v1/query", {"query": expression})
        assert answer.status == 200, f"{expression}: {answer.text}"
        return json.loads(answer.body)["data"]["result"]


class Prometheus(Server):
    def __init__(self, work, configuration, *flags):
        super().__init__(work)
        self.command = [
            "prometheus",
            f"--config.file={work.write('prometheus.yml', json.dumps(configuration))}",
            f"--storage.tsdb.path={work.folder / 'prometheus'}",
            f"--web.listen-address={self.address}",
            *flags,
        ]


class VictoriaMetrics(Server):
    def __init__(self, work, *flags):
        super().__init__(work)
        self.command = [
            "victoria-metrics",
            f"-storageDataPath={work.folder / 'victoria'}",
            f"-httpListenAddr={self.address}",
            "-memory.allowedBytes=256MB",
            *flags,
        ]

    def export(self, selector):
        """Each series's labels, and its values by time in milliseconds, without stale markers."""
        self.get("/internal/force_flush")
        found = {}
        text = self.get("/api/v1/export", {"match[]": selector}).text
        for row in map(json.loads, text.splitlines()):
            points = found.setdefault(json.dumps(row["metric"], sort_keys=True), {})
            pairs = zip(row["timestamps"], row["values"])
            points.update((time, value) for time, value in pairs if value is not None)
        return [(json.loads(labels), points) for labels, points in found.items()]
