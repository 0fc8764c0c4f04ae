"""The man pages and the bash completion, against each program's own --help."""

import re

import harness

PROGRAMS = sorted(folder.name for folder in harness.ROOT.glob("tools/perfmgr*"))


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


class ManPages(harness.TestCase):
    def offered_by(self, program):
        """Its commands, and the options of all of them."""
        helps = [self.work.run(program, "--help").stdout]
        listing = helps[0].partition("\nCommands:\n")[2].partition("\n\n")[0]
        commands = re.findall(r"^  ([a-z-]+)", listing, re.M)
        helps += [self.work.run(program, command, "--help").stdout for command in commands]
        return commands, set(re.findall(r"^ {2,12}(?:-h, *)?(--[a-z0-9-]+)", "".join(helps), re.M))

    def test_each_page_has_every_command_and_option_and_invents_none(self):
        offered = {program: self.offered_by(program) for program in PROGRAMS}
        real = set().union(*(options for _, options in offered.values()))
        for program, (commands, options) in offered.items():
            with self.subTest(program):
                page = (harness.ROOT / "tools" / program / f"{program}.1.scd").read_text()
                self.assertIn("--help", options)
                self.assertEqual([name for name in commands if f"\n*{name}*" not in page], [])
                self.assertEqual(options - options_in(page), set())
                self.assertEqual(
                    options_in("\n".join(re.findall(r"\*--.*?\*", page))) - real, set()
                )


class Completion(harness.TestCase):
    def complete(self, typed):
        """What bash offers for the end of a line that starts with a program's name."""
        program, _, rest = typed.partition(" ")
        script = """source "$0"; COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${1##* }") COMP_CWORD=0
            COMP_WORDBREAKS=' :='
            _perfmgr "" "${COMP_WORDS#\\'}"
            printf '%s\\n' "${COMPREPLY[@]}" """
        source = harness.ROOT / "etc/completion/perfmgr.bash"
        done = self.work.run("bash", "-c", script, source, f"{harness.program(program)} {rest}")
        return sorted(filter(None, done.stdout.splitlines()))

    def test_commands_options_and_choices(self):
        self.assertEqual(self.complete("perfmgr-query --db x h"), ["health", "heat", "history"])
        self.assertEqual(self.complete("perfmgr-query top --si"), ["--since"])
        self.assertEqual(self.complete("perfmgr-query ports --state a"), ["active", "armed"])
        self.assertEqual(self.complete("perfmgr-query top --format "), ["csv", "json", "table"])
        self.assertEqual(self.complete("perfmgrd --ca-"), ["--ca-port"])
        self.assertEqual(self.complete("perfmgrd --keep-5"), ["--keep-5m-rollups"])

    def test_jobs_and_routes(self):
        self.assertEqual(self.complete("perfmgr-query jo"), ["job", "jobs"])
        self.assertEqual(self.complete("perfmgr-query jobs --ru"), ["--running"])
        self.assertEqual(self.complete("perfmgr-query serve --j"), ["--job-owners"])
        self.assertEqual(self.complete("perfmgr-query events --kind rer"), ["rerouted"])
        self.assertEqual(self.complete("perfmgrd --j"), ["--job-owners"])
        self.assertEqual(self.complete("perfmgrd --skip-r"), ["--skip-routes"])

    def test_choices_that_the_help_gives_in_a_sentence(self):
        self.assertEqual(self.complete("perfmgr-query top --by st"), ["stall"])
        self.assertEqual(self.complete("perfmgrd --optional-counters v"), ["vl-wait"])
        self.assertEqual(self.complete("perfmgrd --mode h"), ["health"])
        self.assertEqual(self.complete("perfmgrd --interval "), [])

    def test_a_value_may_follow_an_equals_sign(self):
        self.assertEqual(self.complete("perfmgr-query top --format=j"), ["json"])

    def test_port_names_come_from_the_database_and_are_never_run(self):
        names = "0x0002c90200000010 leaf$(touch ran)\n0xf452140300000020 old\n"
        site = harness.ROOT / "tests/fuzz/seeds/dump/site.topo"
        self.work.record(
            "--simulate", site, "--sweeps=1", "--node-name-map", self.work.write("map", names)
        )
        history = f"perfmgr-query --db {self.work.db} history"
        self.assertEqual(self.complete(f"{history} node"), [r"node001\ mlx5_0", r"node002\ mlx4_0"])
        self.assertEqual(self.complete(f"{history} 'node001"), ["node001 mlx5_0"])
        self.assertEqual(self.complete(f"{history} old:"), ["1", "2", "7"])
        jobs = f"perfmgr-query --db {self.work.db} jobs"
        self.assertEqual(self.complete(f"{jobs} --link old:"), ["1", "2", "7"])
        self.assertEqual(self.complete(rf"{history} node002\ mlx4_0:"), ["1", "2"])
        self.assertEqual(self.complete(f"{history} leaf$")[0], r"leaf\$\(touch\ ran\)")
        self.assertEqual(self.complete(f"perfmgr-ctl --db {self.work.db} silence ol"), ["old"])
        self.assertFalse((self.work.folder / "ran").exists())


if __name__ == "__main__":
    harness.main()
