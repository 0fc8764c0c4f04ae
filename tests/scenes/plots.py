"""What happens in a scene: a job under study, other jobs beside it, and a planted cause."""

import random
from typing import Callable

from tests.scenes.fabrics import RoutedFabric
from tests.scenes.packets import END, SLOTS, STEPS, Change, Job, Network

Host = list[int]  # its adapters


class Plot:
    """A seed chooses the kind, the routing, the hosts and every rate and time."""

    def __init__(self, fabric: RoutedFabric, seed: int) -> None:
        self.dice = dice = random.Random(seed)
        self.fabric = fabric
        self.kind = list(KINDS)[seed % len(KINDS)]
        adaptive = seed // len(KINDS) % 3 == 2
        self.network = Network(fabric, adaptive, dice.choice((16, 32, 64)), seed + 1)
        self.stuck_adapter_wait = dice.random() < 0.7

        hosts = fabric.hosts
        size = min(dice.choice((8, 16, 24)), len(hosts) // 4)
        first = dice.randrange(len(hosts) - size)
        together = dice.random() < 0.4
        self.members = hosts[first : first + size] if together else sorted(dice.sample(hosts, size))
        self.others = [host for host in hosts if host not in self.members]
        dice.shuffle(self.others)
        self.jobs = [
            Job(self.exchange(self.members, dice.choice((96, 192))), dice.uniform(100, 500))
        ]
        self.jobs.append(Job(self.exchange(sorted(self.take(size // 2 + 2)), 40), 700))

        self.own_changes: list[Change] = []  # which also happen when the job runs alone
        self.changes: list[Change] = []
        self.roots: list[list[int]] = []  # for each cause, the ports that may be named for it
        self.senders: list[int] = []  # the adapters that load the root, if it is an incast
        self.lanes: list[tuple[int, int, int]] = []  # a step, a port, and its width from then on
        self.errors: list[tuple[range, int]] = []  # steps, and a port that counts errors in them
        KINDS[self.kind](self)

    def take(self, count: int) -> list[Host]:
        count = min(count, len(self.others) * 2 // 3)
        taken, self.others = self.others[:count], self.others[count:]
        return taken

    def exchange(self, hosts: list[Host], packets: int) -> list[tuple[int, int, int]]:
        """Rings, halves or neighbours, each rail to the same rail."""
        shifts = self.dice.choice(([1], [len(hosts) // 2], [1, -1], [1, 2, 4], [1, 3, 5, 7]))
        return [
            (sender, receiver, packets // len(shifts))
            for i, host in enumerate(hosts)
            for shift in shifts
            for sender, receiver in zip(host, hosts[(i + shift) % len(hosts)])
            if sender != receiver
        ]

    def stretch(self) -> tuple[int, int]:
        """About the middle third, with edges that fall between sweeps."""
        since = self.dice.randrange(END // 5, END * 2 // 5)
        return since, since + self.dice.randrange(END // 4, END * 9 // 20)

    def gather(self, count: int) -> tuple[int, list[int]]:
        """An adapter outside the job, and others on the same rail."""
        target, *senders = self.take(count + 1)
        rail = self.dice.randrange(len(target))
        return target[rail], [host[rail % len(host)] for host in senders]

    def incast(self, span: tuple[int, int] | None = None, most: int = 22) -> None:
        target, self.senders = self.gather(self.dice.randint(min(5, most), most))
        messages = [(sender, target, 160) for sender in self.senders]
        self.jobs.append(Job(messages, 10, *(span or self.stretch())))
        self.roots.append([self.fabric.far[target]])

    def long_incast(self) -> None:
        self.incast((0, END))

    def slow_intake(self, adapter: int, rate: float) -> None:
        port, (since, until) = self.fabric.far[adapter], self.stretch()
        self.changes += [Change(since, "intake", port, rate), Change(until, "intake", port, 1)]
        self.roots.append([port])

    def slow_outsider(self) -> None:
        target, senders = self.gather(self.dice.randint(4, 9))
        self.jobs += [Job([(sender, target, 48)], 900) for sender in senders]
        self.slow_intake(target, self.dice.uniform(0.03, 0.15))

    def slow_member(self) -> None:
        adapter = self.dice.choice(self.dice.choice(self.members))
        self.slow_intake(adapter, self.dice.uniform(0.1, 0.3))

    def crossing(self) -> None:
        hosts = self.take(self.dice.randint(16, 64))
        self.jobs.append(Job(self.exchange(hosts, 600), 10, *self.stretch()))

    def own_compute(self) -> None:
        """The job slows by itself, just as a small incast runs elsewhere."""
        (since, until), usual = self.stretch(), self.jobs[0].compute
        slower = usual * self.dice.uniform(2, 4)
        self.own_changes += [
            Change(since, "compute", 0, slower),
            Change(until, "compute", 0, usual),
        ]
        self.incast((since, until), most=3)

    def slow_cable(self, share: float) -> tuple[range, int]:
        """A cable on a route of either job carries less for some steps. Returns them and a port."""
        sender, receiver, _ = self.dice.choice(self.jobs[self.dice.random() < 0.25].messages)
        port = self.dice.choice(self.fabric.path(sender, receiver))
        since, until = self.stretch()
        steps = (
            range(0, STEPS) if self.dice.random() < 0.3 else range(since // SLOTS, until // SLOTS)
        )
        ends = [port, self.fabric.far[port]]
        for end in ends:
            usual = self.network.rate(end)
            self.changes.append(Change(steps.start * SLOTS, "rate", end, usual * share))
            self.changes.append(Change(steps.stop * SLOTS, "rate", end, usual))
        self.roots.append(ends)
        return steps, port

    def narrow_link(self) -> None:
        lanes = self.dice.choice((1, 1, 2))
        steps, port = self.slow_cable(lanes / 4)
        self.lanes += [(steps.start, port, lanes), (steps.stop, port, 4)]

    def erring_link(self) -> None:
        """It keeps its rate, and loses its time to sending damaged packets again."""
        self.errors.append(self.slow_cable(self.dice.uniform(0.1, 0.4)))

    def two_causes(self) -> None:
        self.dice.choice((self.narrow_link, self.slow_outsider))()
        self.incast(most=14)


KINDS: dict[str, Callable[[Plot], None]] = {
    "incast": Plot.incast,
    "long incast": Plot.long_incast,
    "slow outsider": Plot.slow_outsider,
    "slow member": Plot.slow_member,
    "crossing job": Plot.crossing,
    "own computing": Plot.own_compute,
    "narrow link": Plot.narrow_link,
    "link with errors": Plot.erring_link,
    "two causes": Plot.two_causes,
}
