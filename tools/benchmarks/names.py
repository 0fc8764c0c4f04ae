"""Times naming a fabric of 43,011 nodes from its dump, with every switch unmanaged."""

from tests.rig.topologies import fat_tree
from tools.benchmarks import common


def main() -> None:
    with common.scratch_folder() as folder:
        dump, switch_map = folder / "fabric.txt", folder / "map"
        dump.write_text(fat_tree(54, 54))
        switch_map.touch()
        tool = [common.program("perfmgr-map"), "--topology", dump, "--map", switch_map]
        rows = []
        for command in (["list", "--format", "csv"], ["generate", "--dry-run"]):
            timing = common.time_median([*tool, *command])
            rows.append([" ".join(command), f"{timing.wall_s:.2f}", f"{timing.peak_mib:.0f}"])
    common.print_table(["perfmgr-map", "Seconds, with reading the dump", "MiB"], rows)


if __name__ == "__main__":
    main()
