// The answers of the API, as far as the dashboard reads them. docs/openapi.json has them whole.
type Verdict = "working" | "starved" | "quiet" | "suspect" | "zombie" | "unknown" | "free" | "unavailable";
type ByVerdict = Partial<Record<Verdict, number>>;
type Figure = number | null;
type Name = string | null;
type Series = Figure[];
type Child = Node | string | number | null | undefined | false | Child[];
type Query = Record<string, string | number | boolean | null | undefined>;

interface Page<T> { items: T[]; next: Name; total?: number }
interface Prices { currency: string; kwh: Figure; pue: number; gpu_hour: Record<string, Figure> }
interface Cost { gpu_hours: number; energy_kwh: Figure; energy_cost: Figure; opportunity_cost: Figure; unpriced_gpu_hours?: number }
interface Usage { from: string; gpu_hours: ByVerdict; waste: Cost }

interface Session {
  role: "admin" | "viewer" | "tenant" | "user"; tenant: Name; user: Name; actor: string;
  by: "token" | "session" | "sign-on" | "link"; workload: Figure;
  simulated: boolean; timezone: string; currency: string; time_limits: boolean;
  bound_seconds: Record<"snooze" | "exempt" | "extend", number>;
}

interface Status {
  now: string; ready: boolean; problem: Name; gpus: ByVerdict | null; held_gpus: ByVerdict; finding_gpus: ByVerdict;
  waste_now: { gpus: number; kw: Figure; opportunity_cost_per_hour: Figure; unpriced_gpus: number; unmetered_gpus: number };
  month: Usage & { elapsed_hours: Figure }; worst: Finding[]; prices: Prices;
  reclaim: { paused: boolean; paused_until: Name; pause_reason: Name; upcoming: Action[]; requests: Order[]; truncated: boolean };
  sources: { troubled: Source[]; up: number; down: number };
  streams: { cluster: Name; tenant: Name; judged_until: Name; fresh: boolean }[];
}

interface Source {
  kind: string; name: string; cluster: Name; up: boolean; problem: Name; last_heard: Name;
  samples: number; late_samples: number; dropped_samples: number;
}

interface Finding extends Cost {
  id: number; workload: number; workload_name: Name; cluster: Name; tenant: Name; owner: Name;
  verdict: Verdict; kind: Name; cause: Name; since: string; until: string; open: boolean; ongoing: boolean; resumed: boolean;
  zombie_at: Name; gpus: number; corroborated?: boolean; evidence?: string[]; advice?: Name;
  timeline?: { from: Name; step_seconds: number; util_pct: Series; power_watts: Series };
}

interface Episode { part: string; verdict: Verdict; cause: Name; since: string; until: string }

interface Workload {
  id: number; name: string; cluster: Name; namespace: Name; tenant: Name; owner: Name; team: Name; class: string;
  gpus: number; live: boolean; link_certain: boolean; verdict: Verdict; first_seen: string; last_seen: string; idle_since: Name;
  gpu_hours: ByVerdict; waste: { gpu_hours: number; opportunity_cost: Figure };
  sites: { workload: number; name: string; cluster: Name; gpus: number; live: boolean; verdict: Verdict; idle_since: Name }[];
}

interface WholeWorkload extends Workload {
  reasoning?: string[]; efficiency?: { mfu_pct: Figure; mfu_basis: Name; mfu_low_pct: Figure; mfu_high_pct: Figure };
  holds: { host: Name; model: Name }[]; episodes: Episode[]; findings: Finding[]; actions: Action[]; orders: Order[];
  truncated: boolean; prices: Prices;
}

interface Rank { device: number; host: Name; index: Figure; util_pct: Series; power_watts: Series }
type SignalKey = "util_pct" | "sm_pct" | "tensor_pct" | "dram_pct" | "memory_mib" | "power_watts" | "link_kb_per_second" | "requests_pct" | "loss";
interface Signals extends Partial<Record<SignalKey, Series>> {
  from: Name; step_seconds: number; diverged?: boolean[]; ranks?: Rank[]; rank_count?: number; truncated?: boolean;
}

interface Action {
  id: number; workload: number; workload_name: Name; tenant: Name; owner: Name; reason: string; rung: string; rung_at: string;
  guard: Name; problem: Name; outcome: Name; plan: Name; final: boolean; partial: boolean; checkpoints: boolean; gpus: number;
  not_before: Name; stopped_at: Name;
}

interface Order {
  id: number; kind: string; state: string; workload: Figure; workload_name: Name; action: Figure; until: Name;
  reason: Name; asked_by: string; asked_at: string; answer: Name; summary: Name;
}

interface Happening { at: string; actor: string; action: string; workload: Figure; workload_name: Name; text: Name }
interface Standing {
  tenant: string; contract: Name; utilisation_for_minimum_pct: Figure; utilisation_pct: Figure; minimum_pct: Figure;
  projected_utilisation_pct: Figure; coverage_pct: Figure; low_coverage: boolean | null;
}
interface Quota { team: string; kind: string; allowed: number; raised: number; used: Figure; state: string; request: Figure }

interface Device {
  id: number; host: Name; index: Figure; model: Name; profile: Name; verdict: Verdict;
  latest: { util_pct: Figure; memory_mib: Figure; power_watts: Figure }; workloads: { id: number; name: string }[];
}

interface Host { id: number; cluster: Name; rack: Name; host: Name; gpus: string }
interface Fleet { verdicts: Verdict[]; problem: Name; hosts: Host[] }
interface HeatRow { cluster: Name; host: Name; index: Figure; cells: string }
interface Heat { verdicts: Verdict[]; from: string; step_seconds: number; sampled: boolean; gpus: HeatRow[] }

interface ViewColumn { key: string; label: string; figures: boolean }
interface ViewTable {
  key: string; title: string; if_empty: Name; chart: Name; columns: ViewColumn[]; series: ViewColumn[];
  rows: { cells: string[]; values: Series; total: boolean; note: Name }[]; rows_left_out: number;
}
interface ReportView {
  title: string; period: string; headlines: string[]; warnings: string[];
  facts: { label: string; text: string }[]; tables: ViewTable[]; method: string[];
}
