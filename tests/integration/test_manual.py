"""The manual: its links lead somewhere, and its commands run and print what it shows."""

import os
import re
import time

import harness
from ibdiagnet import write_folder

from tests.rig import stand_in_sacct
from tests.rig.stand_in_sacct import Job

DOCS = harness.ROOT / "docs"
PAGES = [harness.ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
# The page on trying it comes first, since others use the files that it makes.
OPERATORS = sorted(
    (page for page in PAGES if page.parent.name != "internals"), key=lambda p: p.name != "try.md"
)

# Gives each command the example's database and a free port, and an end if it has none. Whatever
# would change the machine, such as rpm or systemctl, is not run: test_package.py does that.
SHELL = r"""
with_db() { if [[ " $* " == *" --db "* ]]; then command "$@"; else command "$@" --db "$DB"; fi; }
perfmgr-ctl() { with_db perfmgr-ctl --config /dev/null "$@"; }
perfmgr-map() { with_db perfmgr-map --map map "$@"; }
perfmgr-query() {
  if [[ " $* " == *" serve "* ]]; then
    grep -m1 -q http:// <(exec perfmgr-query "$@" --listen 0 2>&1) && kill $!
  else
    with_db perfmgr-query "$@" || [[ $? -le 2 && $1 =~ ^(health|verify)$ || $3 == verify ]]
  fi
}
perfmgrd() {
  set -- "${@/#*9315/0}" --config /dev/null
  [[ $* == *--db* ]] || set -- "$@" --db "$RANDOM.db"
  [[ $* == *--simulate* ]] || set -- "$@" --simulate fattree:8:8 --interval 100ms
  [[ $* == *--sweeps* ]] || set -- "$@" --sweeps 1
  command perfmgrd "$@"
}
curl() { command curl -sSf --noproxy '*' "${@/#*:9315/localhost:$PORT}"; }
"""
RUN = re.compile(r"(?:sudo (?:-u perfmgr )?)?(?:bin/)?((?:perfmgr|curl |\w+=).*)")


def blocks(page, kind):
    return [text for found, text in BLOCK.findall(page.read_text()) if found == kind]


def outline(text):
    """Numbers, times and the breaks of lines differ from run to run."""
    text = re.sub(r"\d{4}-\d\d-\d\d ", "", " ".join(text.split()))
    return re.sub(r"(\d+[dhms])+\b|[\d.,]*\d", "0", text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Links(harness.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


class Examples(harness.TestCase):
    def local(self, text):
        """Moves the machine's folders into the test's."""
        return re.sub(r"/(etc|var/tmp)/([\w-]+/)*", f"{self.work.folder}/", text)

    def shell(self, script):
        done = self.work.run("bash", "-ec", SHELL + self.local(script), env=self.env, check=False)
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout}\n{done.stderr}")
        self.assertNotIn("--help", done.stderr, script)
        return done.stdout

    def setUp(self):
        super().setUp()
        self.work.write("token", "a-token-of-the-example\n")

    def test_the_commands_run_and_print_what_is_shown(self):
        port = harness.free_port()
        write_folder(self.work.folder / "ibdiagnet2", "2026-11-01 08:00:00")
        now = int(time.time())
        jobs = [
            Job("4650", "node[00017-00032]", now - 107 * 60, now - 91 * 60),
            Job("4711", "node[00017-00032]", now - 54 * 60, now - 18 * 60),
            Job("4720", "node[00017-00024]", now - 10 * 60, None, "bob", "solve"),
        ]
        self.env = stand_in_sacct.install(self.work.folder, jobs)
        self.env |= {"DB": str(self.work.db), "PORT": str(port)}
        self.env["PATH"] = f"{harness.BUILD / 'bin'}:{self.env['PATH']}"
        fabric = ("--simulate", "fattree:8:8", "--backfill", "2h")
        daemon = self.work.start_daemon("--config", os.devnull, *fabric, "--listen", port)
        daemon.wait_for_log("100%")
        self.work.wait_for_sweeps(0)
        # First what is shown, since other examples silence and accept its incident.
        for page in OPERATORS:
            for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
                command, shown = example.split("\n", 1)
                with self.subTest(page=page.name, command=command):
                    printed = outline(self.shell(command))
                    for part in shown.split("..."):
                        self.assertIn(outline(part), printed)
        for page in OPERATORS:
            for block in blocks(page, "sh"):
                lines = (RUN.fullmatch(line.strip()) for line in block.splitlines())
                with self.subTest(page=page.name, block=block):
                    self.shell("\n".join(line[1] for line in lines if line))

    def test_the_settings_are_accepted(self):
        for name in ("pagerduty.key", "vm.token"):
            self.work.write(name, "0123456789abcdef0123456789abcdef\n")
        self.work.write("error_thresholds", "SymbolErrorCounter=10\n")
        self.work.write("plan.csv", "Host,HCA,Switch,Port\ngpu001,mlx5_0,leaf07,1\n")
        for page in OPERATORS:
            for block in blocks(page, "yaml"):
                if re.match(r"\s*(scrape_configs|params):", block):  # Prometheus's own
                    continue
                with self.subTest(page=page.name, block=block):
                    text = self.local(block).replace("/usr/local/bin/open-ticket", "/bin/true")
                    settings = self.work.write("example.yaml", text)
                    self.work.run("perfmgrd", "--check-config", "--config", settings)


if __name__ == "__main__":
    harness.main()
