"""tools/demo, as a script would run it."""

import os
import re

import harness


class Demo(harness.TestCase):
    def test_it_blames_the_cable_that_health_reports_and_then_ends(self):
        (self.work.folder / "bin").symlink_to(harness.BUILD / "bin")
        env = os.environ | {"PERFMGR_BUILD": str(self.work.folder)}
        done = self.work.run(harness.ROOT / "tools/demo", env=env)
        self.assertNotIn("The data is simulated.", done.stderr)
        story = done.stdout
        _, job, history, health = re.split(r"^\$ perfmgr-query .*", story, flags=re.M)[1:5]
        ends = re.search(r"The link (\S+) ->\s(\S+) was the cause", job).groups()
        self.assertIn("rate_changed", history)
        for end in ends:
            self.assertIn(end, health)


if __name__ == "__main__":
    harness.main()
