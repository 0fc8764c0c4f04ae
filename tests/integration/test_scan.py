"""The scan skips libibnetdisc's chassis grouping, and loses nothing by it."""

import harness

SWITCH = """sysimgguid=0xabc
switchguid=0x{n}00
Switch 4 "S{n}"
[1] "H{n}"[1]
[2] "S{other}"[2]

sysimgguid=0x{n}10
caguid=0x{n}10
Ca 1 "H{n}"
[1] "S{n}"[1]

"""
ONE_CHASSIS = SWITCH.format(n=1, other=2) + SWITCH.format(n=2, other=1)


class ChassisGrouping(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim(self.work.write("chassis.net", ONE_CHASSIS))

    def test_the_library_forms_no_chassis_once_told_not_to(self):
        # It forms one for each system GUID.
        count = [harness.BUILD / "tests/count_chassis"]
        self.assertEqual(self.work.run(*count, fabric=self.fabric).stdout, "3\n")
        self.assertEqual(self.work.run(*count, "skip", fabric=self.fabric).stdout, "0\n")

    def test_the_daemon_takes_the_place_of_libibmad_and_still_records_system_guids(self):
        env = self.fabric.env | {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": "linker"}
        self.work.record("--sweeps", 1, env=env)
        said = "".join(log.read_text() for log in self.work.folder.glob("linker.*"))
        lines = "\n".join(line for line in said.splitlines() if "mad_get_field64" in line)
        self.assertRegex(lines, r"libibnetdisc\S* \[0\] to /proc/self/exe")
        written = self.work.query("topology", "--format", "ibnetdiscover")
        self.assertEqual(written.count("sysimgguid=0xabc\n"), 2)


if __name__ == "__main__":
    harness.main()
