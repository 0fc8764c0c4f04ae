import type { View } from "../view";
import { HeatView } from "./heat";
import { HostView } from "./host";
import { InventoryView } from "./inventory";
import { JobView } from "./job";
import { LinkView } from "./link";
import { MapView } from "./map";
import { Overview } from "./overview";
import { RouteView } from "./routes";
import { VerifyView } from "./verify";

export const VIEWS: { name: string; label: string; create: () => View; needsSweeps?: true }[] = [
  { name: "overview", label: "Overview", create: () => new Overview() },
  { name: "map", label: "Map", create: () => new MapView() },
  { name: "heat", label: "Heat map", create: () => new HeatView(), needsSweeps: true },
  { name: "link", label: "Link", create: () => new LinkView() },
  { name: "job", label: "Job", create: () => new JobView(), needsSweeps: true },
  { name: "host", label: "Host", create: () => new HostView() },
  { name: "route", label: "Route", create: () => new RouteView() },
  { name: "inventory", label: "Inventory", create: () => new InventoryView() },
  { name: "verify", label: "Verify", create: () => new VerifyView() },
];
