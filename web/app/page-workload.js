// One workload: what it is doing, the evidence, what it costs, and what is about to happen to it.
import { get } from "./api.js";
import { verdictBar } from "./charts.js";
import { h } from "./dom.js";
import { DASH, count, figure, isAnyKnown, lasted, money, total, when } from "./format.js";
import { canResume, ladder, standing } from "./ladder.js";
import { live } from "./live.js";
import { holds, lengthForms, orderList, resumeButton } from "./orders.js";
import { wasted } from "./page-workloads.js";
import { card, empty, heading, note, pricesNote, sentences, stats, tag, workloadLink } from "./parts.js";
import { rankCharts } from "./ranks.js";
import { mayOrder } from "./session.js";
import { loadCharts, timeline } from "./timeline.js";

/** @param {WholeWorkload} w */
const isResuming = (w) => w.orders.some((o) => o.kind === "resume" && o.state === "granted");

/** @param {WholeWorkload} w */
function identity(w) {
  const isStopped = w.actions.some((a) => a.rung === "stopped"), models = [...new Set(w.holds.map((hold) => hold.model).filter(Boolean))];
  const facts = [`${count(w.gpus, "GPU")}${models.length ? ` (${models.join(", ")})` : ""}`, w.class,
    ...Object.entries({ owner: w.owner, team: w.team, tenant: w.tenant, namespace: w.namespace, cluster: w.cluster })
      .map(([key, value]) => value && `${key} ${value}`)];
  return h("div", {}, heading(w.name, h("p", "pill", w.live ? tag(w.verdict) : isStopped ? "stopped" : "ended")),
    note(facts.filter(Boolean).join(" · ")));
}

/** @param {WholeWorkload} w */
function sites(w) {
  return w.sites.length > 0 && card("Its sites", null, h("ul", "items", w.sites.map((site) => h("li", "row spread",
    h("span", {}, `${site.cluster ?? "default"}, as `, workloadLink(site.workload, site.name), ` · ${count(site.gpus, "GPU")}`,
      site.idle_since && ` · idle since ${when(site.idle_since)}`),
    site.live ? tag(site.verdict) : "ended"))),
  note(`It is stopped only when every site agrees. The signals below are those of ${w.sites.find((site) => site.workload === w.id)?.cluster ?? "one site"}.`));
}

/** @param {WholeWorkload} w */
function figures(w) {
  const e = w.efficiency, isEstimate = e?.mfu_basis === "counters";
  return card("Its time and cost", note(`${when(w.first_seen)} to ${when(w.last_seen)}`), stats([
    ["Wasted", money(wasted(w)), isAnyKnown(w.gpu_hours) ? count(w.waste.gpu_hours, "GPU-hour") : "not known"],
    ["GPU-hours held", figure(total(w.gpu_hours))],
    ["MFU", e && e.mfu_pct !== null ? `${isEstimate ? "≈" : ""}${figure(Math.round(e.mfu_pct), "%")}` : DASH,
      !e || e.mfu_pct === null ? "not known" : isEstimate ? "estimated, while at work" : "while at work"],
  ]), total(w.gpu_hours) > 0 && verdictBar(w.gpu_hours),
  !w.link_certain && note("It is not certain which GPUs it has, so nobody is notified or billed for it."),
  h("details", {}, h("summary", {}, "How it is judged and priced"),
    h("div", "stack", sentences(w.reasoning ?? []) || note("Its reasoning is no longer kept."), pricesNote(w.prices))),
  w.truncated && note("Only its newest history is shown."));
}

/** @param {WholeWorkload} w */
function reclaiming(w) {
  const open = w.actions.filter((a) => a.rung !== "ended"), [last] = w.actions;
  const mayDelay = w.live && !open.some((a) => a.rung === "stopped" && !a.partial);
  const inForce = w.orders.filter((o) => holds(o) && o.kind !== "resume" && !(o.state === "granted" && o.action !== null));
  const past = w.orders.filter((o) => !inForce.includes(o)), lastResume = w.orders.find((o) => o.kind === "resume");
  return card("On the ladder", null,
    open.length ? open.map(ladder) : h("p", {}, "No stop is planned.", last && ` The last action ended at ${when(last.rung_at)}: ${standing(last).toLowerCase()}.`),
    lastResume?.state === "failed" && open.some(canResume) && h("p", "banner alarm", `Resuming failed: ${lastResume.answer}.`),
    inForce.length > 0 && orderList(inForce, false),
    mayOrder() && open.some(canResume) && h("div", {}, isResuming(w) ? h("p", { role: "status" }, "Resuming…") : resumeButton(w.id)),
    mayOrder() && mayDelay && lengthForms(w.id),
    past.length > 0 && h("details", {}, h("summary", {}, count(past.length, "earlier order")), orderList(past, false)));
}

/** It may end in a command. @param {string} text */
function advice(text) {
  const [, words = text, command] = text.match(/^(.*To see it: )(.+)$/s) ?? [];
  return h("p", "advice", h("b", {}, "What to do: "), words, command && h("code", {}, command));
}

/** @param {Finding} f */
function finding(f) {
  return h("div", "stack",
    h("div", "row spread", h("h3", {}, tag(f.verdict, [f.verdict, f.cause && `: ${f.cause}`])),
      note(`${count(f.gpus, "GPU")} for ${lasted(f)} from ${when(f.since)}, ${f.ongoing ? "and still so" : f.open ? `and not seen since ${when(f.until)}` : f.resumed ? "and then resumed" : "and ended"}`,
        ` · ${count(f.gpu_hours, "GPU-hour")} · ${money(f.opportunity_cost)}`)),
    sentences([...f.evidence ?? [], ...f.zombie_at ? [`Unless work resumes, it becomes a zombie at ${when(f.zombie_at)}.`] : []]),
    f.advice && advice(f.advice));
}

/** @param {Finding[]} findings The newest first. */
function evidence(findings) {
  const open = findings.filter((f) => f.open), shown = open.length ? open : findings.slice(0, 1);
  const earlier = findings.filter((f) => !shown.includes(f));
  const items = (/** @type {Finding[]} */ some) => h("ul", "items", some.map((f) => h("li", {}, finding(f))));
  return findings.length > 0 && card("The evidence", null, items(shown),
    earlier.length > 0 && h("details", {}, h("summary", {}, count(earlier.length, "earlier finding")), items(earlier)));
}

/** Signals are kept for some days, and a finding's own sketch for good. @param {string} id */
async function loadSignals(id) {
  /** @type {[typeof import("dygraphs").default, Signals, WholeWorkload]} */
  const [Dygraph, kept, workload] = await Promise.all([loadCharts(), get(`workloads/${id}/signals`), get(`workloads/${id}`)]);
  const sketch = kept.rank_count ? undefined : workload.findings.find((f) => f.timeline?.from)?.timeline;
  return { Dygraph, signals: /** @type {Signals} */ (sketch ?? kept), workload: { episodes: workload.episodes, findings: workload.findings } };
}

/** @param {Awaited<ReturnType<typeof loadSignals>>} data */
function drawSignals({ Dygraph, signals, workload }) {
  const { ranks = [], rank_count: all = 0 } = signals;
  return [card("Signals", null, timeline(Dygraph, signals, workload)
    ?? empty("No readings are kept for it: they are too old, none came, or its GPUs were shared with others."),
  signals.truncated && note("It has so many GPUs that only its newest readings are shown.")),
  ranks.length > 1 && card("Each GPU", null, rankCharts(ranks, all))];
}

/** @param {string} id */
export function workloadPage(id) {
  if (!/^\d{1,18}$/.test(id)) return [heading("No such workload"), empty("A workload's address ends in its number.")];
  // The charts are made once the workload is known to be there, and outlast each of its redrawings.
  const charts = h("div");
  const title = heading("Workload");
  return [title, live(() => get(`workloads/${id}`), (/** @type {WholeWorkload} */ w) => {
    title.remove();
    if (!charts.firstChild) charts.append(live(() => loadSignals(id), drawSignals));
    return [identity(w), sites(w), h("div", "pair", reclaiming(w), figures(w)), evidence(w.findings)];
  }, (w) => (isResuming(w) ? 1000 : 10_000)), charts];
}
