// Makes the page show a state.

import { enhance } from "../../core/src/report/render/html/report.js";
import type { Opened } from "./messages.ts";
import { KIND_NAMES, type Phase, SLOTS, type State, filesIn } from "./state.ts";

export function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const found = document.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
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
  for (const slot of [...SLOTS, "saved"] as const) {
    const files = filesIn(state, slot);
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
  find("#guess").hidden = !state.guess;
  find("#guess span").textContent = state.guess ?? "";
}

function drawOffers({ offers, chosen }: State): void {
  const list = find("#offers");
  const labels = offers.map(({ label }) => label);
  // Buttons that stay keep the focus.
  if (list.textContent !== labels.join(""))
    list.replaceChildren(
      ...labels.map((textContent) => Object.assign(document.createElement("button"), { textContent })),
    );
  offers.forEach((offer, index) =>
    list.children[index]?.setAttribute("aria-pressed", String(offer === chosen)),
  );
}

function drawControls(state: State): void {
  const files = SLOTS.flatMap((slot) => filesIn(state, slot));
  const offered = { strict: !state.saved, all: true, plain: files.some(({ kind }) => kind !== "document") };
  for (const name of ["strict", "all", "plain"] as const)
    Object.assign(find(`#${name}`), { checked: state[name], disabled: !offered[name] });
  document.body.classList.toggle("started", files.length + state.offers.length > 0 || Boolean(state.saved));
}

function drawPhase(phase: Phase): void {
  document.body.dataset.state = phase.name;
  find("#status").textContent = phase.name === "failed" ? "" : (phase.message ?? "");
  find("#error").textContent = phase.name === "failed" ? phase.message : "";
  // The page's policy would refuse the report's own style element, which this page already has.
  const html = phase.name === "shown" ? phase.html : "";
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
  drawPhase(state.phase);
}
