import type { View } from "../view";
import { HeatView } from "./heat";
import { JobView } from "./job";
import { LinkView } from "./link";
import { MapView } from "./map";
import { Overview } from "./overview";

export const VIEWS: { name: string; label: string; create: () => View }[] = [
  { name: "overview", label: "Overview", create: () => new Overview() },
  { name: "map", label: "Map", create: () => new MapView() },
  { name: "heat", label: "Heat map", create: () => new HeatView() },
  { name: "link", label: "Link", create: () => new LinkView() },
  { name: "job", label: "Job", create: () => new JobView() },
];
