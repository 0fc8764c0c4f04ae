import assert from "node:assert/strict";
import { it } from "node:test";
import { byteRate, duration, messageText, percent } from "../src/format";
import { parseFabric, type Switch } from "../src/map/fabric";
import { framesOf } from "../src/map/frames";
import { shortLabels } from "../src/map/labels";
import { layOut } from "../src/map/layout";
import { planOf } from "../src/map/pods";
import { UTILISATION } from "../src/metric";
import { iso } from "../src/period";
import { parseReading, readingText } from "../src/reading";
import type { Point } from "../src/reports";
import { readingAt, seriesOf } from "../src/ui/series";

const range = (length: number) => Array.from({ length }, (_, index) => index);

function fabric(
  tiers: number[],
  hosts: number,
  cabled: (a: number, b: number) => boolean,
): Switch[] {
  return parseFabric(
    tiers.map((tier, a) => ({
      node_guid: `0x${a}`,
      name: `switch${a}`,
      tier,
      present: true,
      other_cables: [],
      rail: null,
      rail_adapter: null,
      cables: range(a)
        .filter((b) => cabled(b, a))
        .map((b) => `${b},0,${a},0,${b}`),
      hosts: range(tier === 1 ? hosts : 0).map((port) => `${port},0,1,stuck,host,${port}`),
    })),
    UTILISATION,
  );
}

function fatTree(half: number, pods: number): Switch[] {
  const each = half * pods;
  const tiers = range(2 * each + half * half).map(
    (index) => Math.min(Math.floor(index / each), 2) + 1,
  );
  return fabric(tiers, half, (a, b) => {
    if (a < each) return b >= each && Math.floor(a / half) === Math.floor((b - each) / half);
    return a < 2 * each && b >= 2 * each && (b - 2 * each) % half === a % half;
  });
}

it("a fat tree of 1,440 switches fits one screen, with nothing overlapping", () => {
  const plan = planOf(fatTree(18, 31));
  assert.deepEqual([plan.core.length, plan.pods.length], [324, 31]);
  const { tiles, cells, height, wired } = layOut(plan, 1050, 570, (text) => 6 * text.length);
  assert.deepEqual([tiles.size, cells.size, wired], [1440, 10_044, false]);
  assert.ok(height <= 570);
  const taken = new Set<number>();
  for (const box of [...tiles.values(), ...cells.values()]) {
    assert.ok(box.x >= 0 && box.x + box.width <= 1050 && box.width >= 3);
    for (const index of range(box.width * box.height)) {
      const pixel = (box.y + Math.floor(index / box.width)) * 1050 + box.x + (index % box.width);
      assert.ok(!taken.has(pixel));
      taken.add(pixel);
    }
  }
});

it("labels leave out what a row's names share, but never a part of a number", () => {
  assert.deepEqual(shortLabels(["hall2-box7/L101/U2", "hall2-box7/L111/U2"]), {
    pattern: "hall2-box7/…/U2",
    labels: ["L101", "L111"],
  });
  assert.deepEqual(shortLabels(["hall2-leaf-", "hall2-leaf-1"]).labels, [
    "hall2-leaf-",
    "hall2-leaf-1",
  ]);
});

it("a message loses its advice on options, and keeps a whole command", () => {
  const command = "Left out as damaged. 'perfmgr-query status --verify' lists them all.";
  const texts = ["the worst 5 of 9; see --limit.", "Some are stuck. --stuck lists them.", command];
  assert.deepEqual(texts.map(messageText), ["The worst 5 of 9.", "Some are stuck.", command]);
});

it("a message keeps the case of a name that it starts with", () => {
  const texts = ["leaf07:3 has no LID.", "gpu-a is unknown.", "that names no cable."];
  assert.deepEqual(texts.map(messageText), [texts[0], texts[1], "That names no cable."]);
});

it("a dragonfly falls into its groups", () => {
  const together = (a: number, b: number) => Math.floor(a / 6) === Math.floor(b / 6);
  const plan = planOf(fabric(Array(24).fill(1), 2, (a, b) => together(a, b) || b - a === 7));
  assert.ok(plan.mesh);
  assert.deepEqual(
    plan.pods.map((pod) => pod.switches.length),
    [6, 6, 6, 6],
  );
});

it("a leaf that hangs on another leaf stands in its pod", () => {
  const plan = planOf(
    fabric([2, 1, 1, 1], 2, (a, b) => (a === 0 && b < 3) || (a === 2 && b === 3)),
  );
  assert.deepEqual(
    plan.pods.map((pod) => pod.switches.length),
    [4],
  );
});

it("a host's name may hold commas", () => {
  assert.equal(fabric([1], 1, () => false)[0]?.hosts[0]?.far.name, "host,0");
});

it("frames cover the period, and each is as long as a sweep", () => {
  const frames = framesOf({ since: 1_000_500, until: 1_060_001 }, 10_000);
  assert.deepEqual([frames[0]?.since, frames.at(-1)?.until], [1_000_000, 1_060_001]);
  assert.ok(frames.every(({ since, until }) => until - since === 10_000));
});

it("what is not exact never reads as if it were", () => {
  const texts = ["0", ">0.5", "~0.5", "stuck", "?"].map((word) =>
    readingText(parseReading(word), percent),
  );
  assert.deepEqual(texts, ["0%", "≥ 50%", "≈ 50%", "stuck", "unknown"]);
});

it("a series is unknown outside its steps, unless one was only skipped", () => {
  const point = (since: number) => ({ time: iso(since), until: iso(since + 10) }) as Point;
  const series = seriesOf("", [10, 30, 100].map(point), () => parseReading("1"));
  const values = [9, 10, 25, 39, 40, 100, 110].map((time) => readingAt(series, time).value);
  assert.deepEqual(values, [null, 1, 1, 1, null, 1, null]);
});

it("a series has no holes where it was recorded less often than its step", () => {
  const point = (since: number, flags: string[]) =>
    ({ time: iso(since), until: iso(since + 1000), seconds: 30, flags }) as Point;
  const series = seriesOf("", [point(0, []), point(30_000, []), point(60_000, ["gap"])], () =>
    parseReading("1"),
  );
  assert.deepEqual(
    [15_000, 45_000].map((time) => readingAt(series, time).value),
    [1, null],
  );
});

it("figures round into the next unit", () => {
  assert.deepEqual([0, 999_600, 25e9].map(byteRate), ["0 B/s", "1 MB/s", "25 GB/s"]);
  assert.deepEqual([500, 59_600, 3_900_000].map(duration), ["500ms", "1m", "1h 5m"]);
});
