"""The scan at the start of a run, on ibsim."""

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


class Scan(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim(self.work.write("chassis.net", ONE_CHASSIS))

    def test_a_run_from_cron_reads_a_host_that_its_database_does_not_know(self):
        cron = ("--mode", "health", "--sweeps", 1)
        self.fabric.console('Unlink "H2"')
        self.work.record(*cron, fabric=self.fabric)
        self.assertIn("4 of 4", self.work.query("status"))
        self.fabric.console('ReLink "H2"')
        self.fabric.route()
        self.work.record(*cron, fabric=self.fabric)
        self.assertIn("6 of 6", self.work.query("status"))

    def test_system_guids_are_recorded(self):
        self.work.record("--sweeps", 1, fabric=self.fabric)
        written = self.work.query("topology", "--format", "ibnetdiscover")
        self.assertEqual(written.count("sysimgguid=0xabc\n"), 2)


if __name__ == "__main__":
    harness.main()
