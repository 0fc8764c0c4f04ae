// The parts of the API's answers that the page reads. Times are ISO 8601, and null is unknown.
export type Figure = number | null;

export interface Flagged {
  flags: string[];
}
export interface NamedPort {
  node_guid: string;
  port: number | null;
  name: string;
}
export interface FarEnd {
  far_node_guid: string | null;
  far_port: number | null;
  far_name: string | null;
}
export interface Span {
  since: string;
  until: string;
}

export interface Status {
  summary: string;
  now: string;
  recording: boolean;
  stale: boolean;
  simulated: boolean;
  mode: "profile" | "health";
  interval_seconds: number;
  switches: number;
  adapters: number;
  ports: number;
  ports_up: number;
  last_sweep: string | null;
  sweep_seconds: Figure;
  ports_planned: Figure;
  ports_read: Figure;
  local_port_down: boolean | null;
  samples_since: string | null;
  hours_since: string | null;
  events_since: string | null;
}

export interface Incident extends FarEnd {
  id: number;
  state: string;
  severity: "warning" | "critical";
  rule: string;
  node_guid: string | null;
  port: number | null;
  since: string;
  closed: string | null;
  where: string;
  evidence: string;
  advice: string;
}

export interface Point extends Flagged, Partial<NamedPort> {
  time: string;
  until: string;
  xmit_bytes_per_second: Figure;
  rcv_bytes_per_second: Figure;
  xmit_utilisation: Figure;
  stall: Figure;
  errors: Figure;
}

export interface Ranked extends NamedPort, FarEnd, Flagged {
  xmit_utilisation: Figure;
  rcv_utilisation: Figure;
  worst_stall: Figure;
  errors: Figure;
}

export interface Port extends NamedPort, FarEnd {
  port: number;
  type: string;
  width: string | null;
  speed: string | null;
  state: string;
  lid: Figure;
  description: string;
}

export interface FabricEvent {
  time: string;
  kind: string;
  node_guid: string | null;
  port: number | null;
  name: string | null;
  detail: string;
}

export interface ErrorCount extends NamedPort, Flagged {
  counter: string;
  count: Figure;
}

export interface Episode extends Span, FarEnd, Flagged {
  episode: number;
  root_node_guid: string;
  root_port: number;
  root_name: string;
  kind: string;
  cause: string;
  confidence: string;
  stalled_seconds: Figure;
  senders: string;
  held_up: string;
  evidence: string;
  advice: string;
  victim_count: number;
  effect?: string;
  reason?: string;
}
export interface Victim extends NamedPort, FarEnd, Flagged {
  episode: number;
  stalled_seconds: Figure;
  lost_capacity_seconds: Figure;
}

export interface Peer extends Flagged {
  xmit_bytes_per_second: Figure;
  rcv_bytes_per_second: Figure;
  inbound_stall: Figure;
  remark: string;
}
export interface Job extends Flagged {
  summary: string;
  text?: string[];
  verdict: "fabric" | "self_congestion" | "slow_host" | "not_fabric" | "cannot_tell";
  hosts: number;
  xmit_bytes: Figure;
  adapter_stall: Figure;
  inbound_stall: Figure;
  uplink_stall: Figure;
  outside_share: Figure;
  episodes: Episode[];
  victims: Victim[];
  outliers: (Peer & NamedPort)[];
  rails: (Peer & { rail: string; ports: number })[];
  errors: ErrorCount[];
  events: FabricEvent[];
}

/** From a switch to a router or an aggregation node. */
export interface OtherCable extends FarEnd, Flagged {
  port: number;
  up: boolean;
  reading: Figure;
  far_reading: Figure;
}

export interface SwitchRow {
  node_guid: string;
  name: string;
  tier: number;
  rail: number | null;
  rail_adapter: string | null;
  present: boolean;
  cables: string[];
  hosts: string[];
  other_cables: OtherCable[];
}

export interface HeatRow extends Partial<NamedPort>, Partial<FarEnd> {
  name: string;
  readings: string[];
}

export interface FoundNode {
  node_guid: string;
  name: string;
  type: string;
  present: boolean;
  description: string;
}

export interface Reports {
  status: Status;
  health: {
    status: "ok" | "warning" | "critical" | "unknown";
    reason: string;
    critical: Figure;
    warning: Figure;
    silenced: Figure;
    incidents: Incident[];
  };
  history: Span & { step_seconds: number; history: Point[] };
  top: { top: Ranked[] };
  ports: { matched: number; ports: Port[] };
  events: { events: FabricEvent[]; digest: FabricEvent[] };
  errors: { errors: ErrorCount[]; details: ErrorCount[] };
  congestion: { summary: string; episodes: Episode[]; victims: Victim[] };
  job: Job;
  switches: { switches: SwitchRow[] };
  heat: Span & { first_step: string; step_seconds: number; matched: number; heat: HeatRow[] };
  search: { matched: number; nodes: FoundNode[] };
}
