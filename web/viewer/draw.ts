// Makes the page show a state.

import { enhance } from "../../core/src/report/render/html/report.js";
import { KIND_NAMES } from "./files.ts";
import type { Opened, Outcome, Rendered } from "./messages.ts";
import { type Review, fails, mustAsk } from "./review.ts";
import { SLOTS, type State, filesIn } from "./state.ts";

const VERDICTS: Record<Outcome["verdict"], string> = {
  changed: "changed",
  "not-checked": "not checked",
  error: "not checked",
  skipped: "skipped",
  compatible: "compatible",
  same: "same",
};

export function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const found = document.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

const element = (tag: string, textContent: string) =>
  Object.assign(document.createElement(tag), { textContent });

const reviewOf = ({ phase }: State) => (phase.name === "reviewed" ? phase.review : undefined);

/** The one that the reader chose, or else the worst, unless there is a question. */
function shownResult({ phase }: State): Review["results"][number] | undefined {
  if (phase.name !== "reviewed" || (phase.chosen === undefined && mustAsk(phase.review))) return undefined;
  return phase.review.results[phase.chosen ?? 0];
}

export function shownReport(state: State): Rendered | undefined {
  const outcome = shownResult(state)?.outcome;
  return outcome?.verdict === "error" ? undefined : outcome?.rendered;
}

function describe({ file, kind, zip, commit, capturedAt }: Opened): string {
  const size = file.size < 1e6 ? `${Math.ceil(file.size / 1e3)} kB` : `${(file.size / 1e6).toFixed(1)} MB`;
  const time = new Date(capturedAt ?? NaN);
  const when =
    !isNaN(time.getTime()) && time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const parts = [
    zip && `from ${zip.name}`,
    KIND_NAMES[kind].replace(/^an? /, ""),
    commit?.slice(0, 8),
    size,
    when,
  ];
  return parts.filter(Boolean).join(" · ");
}

function drawSlots(state: State): void {
  const part = shownResult(state)?.part;
  const saved = part?.subject.verb === "open" && !state.before && !state.after ? [part.subject.saved] : [];
  for (const slot of [...SLOTS, "saved"] as const) {
    const files = slot === "saved" ? saved : filesIn(state, slot);
    const [first] = files;
    const hash = first?.sha256 ? `SHA-256 ${first.sha256}` : "";
    find(`#${slot}`).classList.toggle("filled", Boolean(first));
    find(`#${slot} .name`).textContent = files.map(({ file }) => file.name).join(", ");
    find(`#${slot} .about`).textContent = first ? describe(first) : "";
    Object.assign(find(`#${slot} .hash`), { textContent: hash, title: hash });
  }
  const unused = state.again.filter(({ of }) => of === "after").map(({ file }) => file.file.name);
  if (unused.length > 0)
    find("#again .about").textContent = `Not used, as it is of after: ${unused.join(", ")}`;
  const guess = part ? part.order?.guess : state.guess;
  find("#guess").hidden = !guess;
  find("#guess span").textContent = guess ?? "";
  find("#guess button").hidden = Boolean(part && !part.isInSlots);
}

function drawButtons(selector: string, labels: string[]): Element[] {
  const list = find(selector);
  // Buttons that stay keep the focus.
  if (list.textContent !== labels.join(""))
    list.replaceChildren(...labels.map((it) => element("button", it)));
  return [...list.children];
}

function drawOffers(state: State): void {
  const results = reviewOf(state)?.results ?? [];
  const labels = results.map(({ part, outcome }) => `${part.label} · ${VERDICTS[outcome.verdict]}`);
  drawButtons("#offers", results.length > 1 ? labels : []).forEach((button, index) =>
    button.setAttribute("aria-pressed", String(results[index] === shownResult(state))),
  );
}

function drawRoles(state: State): void {
  const roles = reviewOf(state)?.roles ?? [];
  const aside = roles.filter(({ mayHoldChange }) => mayHoldChange);
  const list = document.createDocumentFragment();
  for (const { name, role } of new Set([...aside, ...roles]))
    list.append(element("dt", name), element("dd", role));
  find("#files dl").replaceChildren(list);
  find("#files").hidden = roles.length === 0;
  find("#files summary").textContent = `What each file was used for (${roles.length})`;
}

/** What stands between the reader and a pass: as a question, or else above the report. */
function drawDoubts(state: State): void {
  const [review, shown] = [reviewOf(state), shownResult(state)];
  const worst = review?.results[0];
  const isAsking = Boolean(review && mustAsk(review) && !shown);
  const lines = [...(isAsking ? (review?.doubts ?? []) : []), ...(review?.gaps ?? [])];
  if (shown && worst && shown.outcome.verdict !== worst.outcome.verdict && fails(worst.outcome))
    lines.unshift(`This is one of several results. The worst is ${VERDICTS[worst.outcome.verdict]}.`);

  find("#doubts").hidden = lines.length === 0;
  find("#doubts b").textContent = isAsking ? "No verdict yet" : "This report is not all";
  find("#doubts ul").replaceChildren(...lines.map((line) => element("li", line)));
  drawButtons("#orders", isAsking ? (review?.orders.map(({ label }) => label) ?? []) : []);
  find("#anyway").hidden = !isAsking || !worst || worst.outcome.verdict === "error";
  document.body.classList.toggle("partial", lines.length > 0);
}

function drawControls(state: State): void {
  const files = SLOTS.flatMap((slot) => filesIn(state, slot));
  const offered = {
    strict: state.given.some(({ kind }) => kind !== "report"),
    all: true,
    plain: files.some(({ kind }) => kind !== "document"),
  };
  for (const name of ["strict", "all", "plain"] as const)
    Object.assign(find(`#${name}`), { checked: state[name], disabled: !offered[name] });
  document.body.classList.toggle("started", state.given.length > 0);
}

/** What the reader has yet to do. */
function nextStep({ before, after, again }: State): string {
  if (before && after) return "";
  return before || after || again.length > 0 ? `Now add the ${before ? "after" : "before"} file.` : "";
}

function drawPhase(state: State): void {
  const { phase } = state;
  const html = shownReport(state)?.html ?? "";
  const isAsking = phase.name === "reviewed" && mustAsk(phase.review);
  document.body.dataset.state =
    phase.name !== "reviewed" ? phase.name : html ? "shown" : isAsking ? "asking" : "empty";
  find("#status").textContent =
    phase.name === "reviewed" ? nextStep(state) : phase.name === "failed" ? "" : phase.message;
  find("#error").textContent = phase.name === "failed" ? phase.message : "";
  // The page's policy would refuse the report's own style element, which this page already has.
  find("#report").innerHTML = html.slice(
    html.indexOf("<main>") + "<main>".length,
    html.lastIndexOf("</main>"),
  );
  document.title = html ? `${find("#report h1").textContent} · samediff` : "samediff viewer";
  if (html) enhance();
}

export function draw(state: State): void {
  drawSlots(state);
  drawOffers(state);
  drawControls(state);
  drawRoles(state);
  drawDoubts(state);
  drawPhase(state);
}
