// The parts of the API's answers that the page reads. Times are ISO 8601, and null is unknown.
export type Figure = number | null;
type Text = string | null;

export interface Flagged {
  /** A table has none if no row of it can be marked. */
  flags?: string[];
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
export interface Ends extends FarEnd {
  node_guid: string | null;
  port: number | null;
}
export type Verdict = "ok" | "warning" | "critical" | "unknown";
export interface Span {
  since: string;
  until: string;
}

export interface Manager extends NamedPort {
  state: string;
}

export interface Status {
  summary: string;
  now: string;
  recording: boolean;
  stale: boolean;
  simulated: boolean;
  imported: boolean;
  sweeps: number;
  mode: "profile" | "health";
  interval_seconds: number;
  switches: number;
  adapters: number;
  ports: number;
  ports_up: number;
  ports_in_init: number;
  managers: Manager[] | null;
  last_sweep: string | null;
  sweep_seconds: Figure;
  ports_planned: Figure;
  ports_read: Figure;
  local_port_down: boolean | null;
  recorded_since: Text;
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
  seconds: Figure;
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
  label: Text;
  far_label: Text;
  rack: Text;
  height: Text;
  host: Text;
}

export interface ErrorRates {
  raw_ber: Figure;
  effective_ber: Figure;
  symbol_ber: Figure;
}

export interface Cable extends NamedPort, FarEnd, ErrorRates, Flagged {
  label: Text;
  far_label: Text;
  link: Text;
  state: string;
  share_of_limit: Figure;
  drops: Figure;
  temperature: Figure;
  light: Figure;
  serial: Text;
  far_serial: Text;
  incident: Text;
  evidence: Text;
}

type Lanes = "rx_power" | "tx_power" | "laser_bias";
type Identity = "vendor" | "part" | "revision" | "serial" | "firmware" | "medium" | "fec_mode";
export type CableEnd = NamedPort &
  ErrorRates &
  Flagged &
  Record<Identity | `device_${"model" | "serial" | "firmware"}`, Text> &
  Record<"length_metres" | "drops_since_clear" | "temperature", Figure> &
  Record<Lanes, { lane: number; value: number }[] | null> &
  Record<`${Lanes | "temperature"}_${"low" | "high"}`, Figure>;

export interface Drop extends NamedPort {
  time: string;
  reason: Text;
  far_reason: Text;
  blamed_node_guid: Text;
  blamed_port: Figure;
  blamed_name: Text;
}
export interface CableStep extends NamedPort, ErrorRates {
  time: string;
  temperature: Figure;
  rx_power: Figure;
}
/** A cable's time in one port. */
export interface Stay extends NamedPort, ErrorRates, Flagged {
  serial: Text;
  since: Text;
  until: Text;
  marginal: boolean | null;
  drops: Figure;
}

export interface Device {
  node_guid: string;
  name: string;
  type: string;
  host: Text;
  state: Text;
  model: Text;
  part_number: Text;
  serial: Text;
  firmware: Text;
  rack: Text;
  height: Text;
  uptime_seconds: Figure;
  temperature: Figure;
  fans: Figure;
  failed_fans: Figure;
  failed_fan_list: Text;
}

export interface Finding extends Ends {
  kind: string;
  severity: "warning" | "critical";
  host: Text;
  problem: string;
  advice: string;
}
export interface Tier {
  tier: number;
  switches: number;
  downlinks: number;
  uplinks: number;
  oversubscription: Figure;
  worst_oversubscription: Figure;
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

export interface SlurmJob extends Span {
  job: string;
  user: Text;
  job_name: Text;
  hosts: string;
}
export interface NamedJob extends SlurmJob {
  episode: number;
  role: "behind" | "hurt";
  involved_hosts: string;
}
export interface JobEffect extends SlurmJob, Flagged {
  host_count: Figure;
  running: boolean;
  effect: Job["verdict"] | "possible";
  lost_seconds: Figure;
  lost: Figure;
  reason: string;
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
  lost_seconds: Figure;
  most_lost_seconds: Figure;
  lost_share: Figure;
  routing: string;
  jobs?: NamedJob[];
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
  host: Text;
}
export interface FoundCable extends NamedPort {
  serial: string;
  removed: Text;
}

export interface Hop extends NamedPort, FarEnd, Flagged {
  path: number;
  hop: number;
  rate: Text;
  xmit_bytes_per_second: Figure;
  xmit_utilisation: Figure;
  peak_utilisation: Figure;
  stall: Figure;
  errors: Figure;
}
/** One rail's route. */
export interface Path {
  path: number;
  end: string;
  last_node_guid: string;
  last_port: Figure;
  text: string;
}
export interface Direction extends NamedPort, Flagged {
  pairs: Figure;
  sources: Text;
  destinations: Text;
}
export interface RouteFault extends NamedPort {
  cause: string;
  pairs: number;
  sources: string;
  destinations: string;
  example_source_node_guid: string;
  example_source_port: number;
  example_lid: number;
}
export interface Balance extends NamedPort {
  among: string;
  links: number;
  paths: number;
  share_of_mean: number;
  idlest_node_guid: string;
  idlest_port: number;
  idlest_name: string;
  idlest_paths: number;
  uneven: boolean;
}

export interface Reports {
  status: Status;
  health: {
    status: Verdict;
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
  errors: { summary: string; errors: ErrorCount[]; details: ErrorCount[] };
  congestion: { summary: string; episodes: Episode[]; victims: Victim[]; jobs?: NamedJob[] };
  jobs: { summary: string; jobs: JobEffect[] };
  job: Job;
  switches: { switches: SwitchRow[] };
  heat: Span & { first_step: string; step_seconds: number; matched: number; heat: HeatRow[] };
  search: { matched: number; nodes: FoundNode[]; matched_cables: number; cables: FoundCable[] };
  cables: { summary: string; matched: number; cables: Cable[] };
  cable: Span & {
    state: string;
    text?: string[];
    dropped: boolean | null;
    ends: CableEnd[];
    drops: Drop[];
    history: CableStep[];
    moves: Stay[];
    earlier_cables: Stay[];
  };
  route: Span & { stale: boolean | null; hops: Hop[]; paths: Path[] };
  /** It has directions for a link, and the rest for the whole fabric. */
  routes: {
    summary: string;
    directions?: Direction[];
    faults?: RouteFault[];
    balance?: Balance[];
    inactive_ports?: number;
  };
  devices: { matched: number; devices: Device[] };
  check: { status: Verdict; reason: string; problems: { problem: string }[] };
  verify: {
    status: Verdict;
    reason: string;
    text?: string[];
    last_sweep: string;
    findings: Finding[];
    tiers: Tier[];
  };
}
