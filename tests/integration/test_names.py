"""Names through the real programs, and the switch map against the real ibnetdiscover."""

import csv
import io
import json
import re
import time

import harness
from tests.rig.topologies import fat_tree

LEAF, OTHER_LEAF, SPINE = "0x0002c90200000010", "0x0002c90200000020", "0x0002c90200000050"
FIRST_HOST, NEW_GUID = "0x0002c90300000010", "0x0002c9aa00000010"
NET = fat_tree(4, 2)


def with_new_guid(net, old):
    """The same fabric after that node has been swapped for another."""
    return net.replace(old[5:-1], NEW_GUID[5:-1])


class NamesTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.map = self.work.write("map", "")

    def tool(self, *arguments, **options):
        return self.work.run("perfmgr-map", "--map", self.map, *arguments, **options)

    def rows(self, *arguments, **options):
        text = self.tool("--format", "csv", *arguments, **options).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def names(self, *source):
        return {row["node_guid"]: row["name"] for row in self.rows(*source, "list")}

    def record(self, net):
        (self.work.folder / "net").write_bytes(net.encode(errors="surrogateescape"))
        self.work.record(
            "--simulate", "net", "--node-name-map", self.map, "--interval", "100ms", "--sweeps", 3
        )


class AgainstIbnetdiscover(NamesTest):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:4", routed=False)
        self.dump = self.work.write("dump", self.fabric.run("ibnetdiscover"))

    def assert_same_names(self, count):
        output = self.fabric.run("ibnetdiscover", "--node-name-map", self.map)
        theirs = dict(re.findall(r'^(?:Switch|Ca)\s+\d+ "\w-(\w+)"\s+# "(.*)"', output, re.M))
        ours = [r for r in self.rows("--topology", self.dump, "list") if r["source"] == "map"]
        self.assertEqual(len(ours), count)
        for row in ours:
            self.assertEqual(row["name"], theirs[row["node_guid"][2:]].strip())

    def test_a_map_that_it_accepts_gives_the_same_names(self):
        guids = [0x0002C90200000000 + 16 * i for i in range(1, 15)]
        lines = [
            '0x{:016x} "plain"',
            "  0X{:X}\tno quotes, upper case",
            '0x{:x}\t\t"Zürich"  # comment',
            "0x{:x} bare # comment",
            '{:d} "decimal"',
            '0{:o} "octal"',
            '0x{:x} "rack#3"',
            "0x{:x} # only a comment",
            '0x{0:x} "first"\n0x{0:x} "second"',
            '0x{0:x}\n0x{0:x} "after a blank"',
            "0x{:x} 'single'",
            '0x{:x} "crlf"\r',
            '0x{:x} "unclosed',
            '0x{:x} "two" "names"',
        ]
        text = "\n".join(line.format(guid) for line, guid in zip(lines, guids))
        self.map.write_bytes(f"# head\n\n{text}".encode())
        self.assert_same_names(len(lines))

    def test_it_reads_what_perfmgr_map_writes(self):
        self.map.write_bytes(f"\ufeff# from Windows\r\n{LEAF} top\r\n".encode())
        self.assertEqual([row["kind"] for row in self.rows("check")], ["encoding"])
        self.tool("--topology", self.dump, "generate", "--all")
        self.tool("set", SPINE, "é, 'x' \\ " + "y" * 223)
        self.assert_same_names(36)
        self.assertEqual(self.rows("--topology", self.dump, "check"), [])


class Editing(NamesTest):
    def setUp(self):
        super().setUp()
        self.source = ("--topology", self.work.write("dump", NET))

    def test_generate_keeps_what_is_there_and_settles_the_check(self):
        self.map.write_text(f'# ours\n{LEAF} "top"  # by the door')
        self.assertEqual(self.tool(*self.source, "check", check=False).returncode, 1)
        self.tool(*self.source, "generate")
        text = self.map.read_text()
        self.assertTrue(text.startswith(f'# ours\n{LEAF} "top"  # by the door\n'))
        self.assertIn(f'{OTHER_LEAF} "leaf-node[00003-00004]"\n', text)
        self.tool(*self.source, "check")
        self.assertEqual(self.rows(*self.source, "generate"), [])

    def test_a_node_can_be_given_by_its_name(self):
        self.tool(*self.source, "set", "spine-01", "rack9")
        self.assertEqual(self.map.read_text(), f'{SPINE} "rack9"\n')
        self.tool("remove", "rack9")
        self.assertEqual(self.map.read_text(), "")

    def test_a_refused_edit_changes_nothing(self):
        self.map.write_text(f"{LEAF} top\n")
        for guid, name, why in [
            (SPINE, "TOP", "already"),
            (SPINE, "a#b", "cannot hold"),
            (SPINE, LEAF, "GUID comes first"),
            ("0x0002c90300000011", "host", FIRST_HOST),
            ("spine-*", "many", "4 nodes"),
        ]:
            done = self.tool(*self.source, "set", guid, name, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(why, done.stderr)
        self.tool("set", "--dry-run", SPINE, "fine")
        self.assertEqual(self.map.read_text(), f"{LEAF} top\n")

    def test_a_dump_pasted_from_a_terminal_gives_the_same_names(self):
        pasted = f"[root@sm ~]# ibnetdiscover\n{NET.expandtabs()}[root@sm ~]# ".replace(
            "\n", "\r\n"
        )
        self.assertEqual(
            self.rows("--topology", "-", "list", input=pasted), self.rows(*self.source, "list")
        )

    def test_two_dumps_show_a_replaced_switch(self):
        self.map.write_text(f"{SPINE} middle  # row 2\n")
        after = self.work.write("after", with_new_guid(NET, SPINE))
        findings = self.rows(*self.source, "--topology", after, "check", check=False)
        self.assertIn(f"set --move {NEW_GUID} 'middle'", findings[0]["message"])
        self.tool("set", "--move", NEW_GUID, "middle")
        self.assertEqual(self.map.read_text(), f'{NEW_GUID} "middle"  # row 2\n')


class Recorded(NamesTest):
    def guids_in(self, *arguments):
        return {row["node_guid"] for row in self.work.query_csv("export", *arguments)}

    def test_an_edit_is_picked_up_and_applies_to_the_past(self):
        fabric = self.work.ibsim("fattree:4:2")
        daemon = self.work.start_daemon(
            "--node-name-map", self.map, "--interval", "100ms", fabric=fabric
        )
        self.work.wait_for_sweeps(2)
        before = f"{time.time():.3f}"
        self.map.write_text(f"nonsense\n{LEAF} top\n")
        daemon.wait_until(lambda: self.work.query("ports", "top", check=False), "the new name")
        daemon.wait_for_log("map:1:")
        self.tool("--db", self.work.db, "set", "top", "rack1")
        daemon.wait_until(lambda: self.work.query("ports", "rack1", check=False), "the rename")
        self.assertEqual(daemon.stop(), 0)
        self.map.unlink()
        past = self.work.query_csv("export", "rack1:1", "--until", before)
        self.assertEqual({(row["node_guid"], row["name"]) for row in past}, {(LEAF, "rack1")})

    def test_the_map_that_the_daemon_reads_is_found_without_a_flag(self):
        self.map.write_text(f"{LEAF} top\n")
        self.record(NET)
        edit = self.work.run("perfmgr-map", "--db", self.work.db, "set", "top", "rack1")
        self.assertEqual(self.map.read_text(), f'{LEAF} "rack1"\n')
        self.assertIn("perfmgrd is not running", edit.stdout)

        self.map.write_text("export PATH=/bin\n")
        edit = self.work.run("perfmgr-map", "--db", self.work.db, "generate", check=False)
        self.assertIn("say so with --map", edit.stderr)
        self.assertEqual(self.map.read_text(), "export PATH=/bin\n")

    def test_names_outlast_a_restart_on_a_changed_fabric(self):
        self.record(NET)
        before = self.names("--db", self.work.db)
        self.record(
            NET.replace("node00001 mlx5_0", "localhost HCA-1").replace("00003 m", "00002 m")
        )
        self.assertEqual(self.names("--db", self.work.db), before)
        self.assertEqual(self.guids_in("node00002"), {"0x0002c90300000020"})

    def test_history_by_name_spans_a_replaced_adapter(self):
        old = "0x0002c90300000020"
        self.record(NET)
        swap = f"{time.time():.3f}"
        self.record(with_new_guid(NET, old))
        self.assertEqual(self.guids_in("node00002"), {old, NEW_GUID})
        self.assertEqual(self.guids_in("node00002", "--until", swap), {old})
        events = self.work.query_csv("events", "node00002")
        self.assertEqual([row["kind"] for row in events].count("replaced"), 1)

    def test_a_replaced_switch_keeps_its_name_and_is_offered_the_entry(self):
        self.map.write_text(f"{OTHER_LEAF} top\n")
        self.record(NET)
        self.record(with_new_guid(NET, OTHER_LEAF))
        self.assertEqual(self.guids_in("top:1"), {OTHER_LEAF, NEW_GUID})
        source = ("--db", self.work.db)
        self.assertEqual(self.rows(*source, "list", "top")[0]["source"], "inherited")
        self.assertEqual(self.rows(*source, "check", check=False)[0]["kind"], "replaced")
        self.tool(*source, "set", NEW_GUID, "top")
        self.assertEqual(self.map.read_text(), f'{NEW_GUID} "top"\n')

    def test_hostile_descriptions_stay_text_in_every_format(self):
        hostile = [
            "=cmd|' /c calc'!A1",
            "\x1b]0;x\x07\x1b[2J",
            'a","b#c',
            "\udcff\udcfe\u202e",
            "@x" * 32,
        ]
        net = NET
        for number, description in enumerate(hostile, 2):
            net = net.replace(f"node{number:05} mlx5_0", description)
        self.record(net)
        for command in (
            ("perfmgr-map", "--map", self.map, "list"),
            ("perfmgr-query", "ports"),
            ("perfmgr-query", "top"),
            ("perfmgr-query", "export"),
            ("perfmgr-query", "topology"),
        ):
            for form in ("table", "csv", "json"):
                with self.subTest(command=command[-1], form=form):
                    words = (*command, "--db", self.work.db, "--format", form)
                    text = self.work.run(*words, errors="strict").stdout
                    self.assertNotRegex(text, "[\x00-\x08\x0b-\x1f\u202e]")
                    if form == "json":
                        self.assertIsInstance(json.loads(text), dict)
                    if form == "csv":
                        rows = list(csv.reader(io.StringIO(text)))
                        self.assertEqual({len(row) for row in rows}, {len(rows[0])})
                        self.assertEqual(
                            [c for r in rows for c in r if c.startswith(("=", "@"))], []
                        )
        before = self.names("--db", self.work.db)
        self.assertIn("cmd /c calc A1", before.values())
        self.tool("--db", self.work.db, "generate", "--all")
        self.tool("--db", self.work.db, "check")
        self.assertEqual(self.names("--db", self.work.db), before)


if __name__ == "__main__":
    harness.main()
