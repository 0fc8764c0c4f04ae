"""congestion and job on traffic that moved packet by packet along OpenSM's routes."""

import harness

from tests.scenes import packets, plots, scoring
from tests.scenes.fabrics import RoutedFabric
from tests.scenes.packets import Change, Job


class Scenes(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        space = harness.Workspace()
        cls.addClassCleanup(space.close)
        cls.fabric = RoutedFabric("fattree:8:4", space.folder)

    def test_a_slow_receiver_stalls_the_path_to_it_and_no_packet_is_lost(self):
        sender, receiver = self.fabric.adapters[0], self.fabric.adapters[-1]
        path = self.fabric.path(sender, receiver)
        run = packets.Network(self.fabric, False, 32, 1).run(
            [Job([(sender, receiver, 1000)], 0, until=packets.END // 2)],
            [Change(0, "intake", path[-1], 0.25)],
        )
        step = run["steps"][5]
        self.assertEqual([port for port, sent in enumerate(step["sent"]) if sent], sorted(path))
        self.assertAlmostEqual(step["sent"][path[-1]] / packets.SLOTS, 0.25, delta=0.01)
        self.assertAlmostEqual(step["waited"][path[-1]] / packets.SLOTS, 0.72, delta=0.05)
        self.assertGreater(step["waited"][sender] / packets.SLOTS, 0.5)
        self.assertEqual(sum(step["sent"][sender] for step in run["steps"]), run["progress"])

    def test_roots_come_first_and_verdicts_are_right(self):
        scores = []
        kinds = len(plots.KINDS)
        for seed in range(kinds, 3 * kinds):  # each kind under static and adaptive routing
            db = self.work.folder / f"{seed}.db"
            scores.append(scoring.score(scoring.record(plots.Plot(self.fabric, seed), db), db))
        planted = [score for score in scores if score.truth["roots"]]
        self.assertGreater(len(planted), kinds)
        self.assertGreaterEqual(sum(score.root_first for score in planted), len(planted) - 1)
        self.assertLessEqual(sum(score.wrong for score in scores), 2)
        self.assertGreaterEqual(sum(score.right for score in scores), kinds)
        self.assertEqual([score for score in scores if score.routing_wrong], [])


if __name__ == "__main__":
    harness.main()
