// Search, filters, keys, links and copying. Listeners sit on the document, so the viewer can replace the report.

/**
 * All that the reader has chosen. `draw` makes the page show it.
 * @typedef {{ query: string, labels: string[], ticked: string[], form: string }} Choices
 * @typedef {{ name: string, owner: string }} Item
 */

/** @type {Choices} */
const NOTHING_CHOSEN = { query: "", labels: [], ticked: [], form: "2" };
/** More matches than this stay folded, since laying them out takes seconds. */
const MOST_UNFOLDED = 200;

let choices = NOTHING_CHOSEN;
/** The report's items in their order, in lower case. @type {Item[]} */
let items = [];

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((e) => e instanceof HTMLElement);
/** @type {() => HTMLInputElement | null} */
const searchBox = () => document.querySelector(".report input[type=search]");
/** @type {(list: string[], entry: string) => string[]} */
const toggled = (list, entry) =>
  list.includes(entry) ? list.filter((it) => it !== entry) : [...list, entry];
const storageKey = () => `samediff ${all(".report")[0]?.dataset.inputs}`;

/** @param {Partial<Choices>} change */
function choose(change) {
  choices = { ...choices, ...change };
  try {
    sessionStorage.setItem(storageKey(), JSON.stringify({ ticked: choices.ticked, form: choices.form }));
  } catch {
    // A sandboxed page has no storage, and its ticks last until it is left.
  }
  draw();
}

/** @returns {Partial<Choices>} */
function remembered() {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey()) ?? "{}");
  } catch {
    return {};
  }
}

/** @param {HTMLElement} entry @returns {Item[]} */
function itemsOf({ dataset }) {
  const name = dataset.name?.toLowerCase();
  if (name) return [{ name, owner: name.includes(": ") ? (name.split(": ")[0] ?? "") : "" }];
  return (dataset.items?.split(" ") ?? []).flatMap((index) => (index && items[Number(index)]) || []);
}

/** The whole name of a route, a service, a probe or a contract means that alone. Other text is looked for word by word. */
function search() {
  const query = choices.query.trim().toLowerCase().replace(/\s+/g, " ");
  /** @param {Item} item */
  const isNamed = ({ name, owner }) =>
    [name, owner].includes(query) || name === `${owner || "probe"}: ${query}`;
  const isName = query !== "" && items.some(isNamed);
  const words = query.split(" ");
  /** @param {HTMLElement} entry */
  const fits = (entry) => {
    if (isName) return itemsOf(entry).some(isNamed);
    const missing = words.filter((word) => !(entry.dataset.words ?? "").includes(word));
    return (
      missing.length === 0 || itemsOf(entry).some(({ name }) => missing.every((word) => name.includes(word)))
    );
  };
  return { query, isName, fits };
}

function drawMatches() {
  const { query, isName, fits } = search();
  const isFiltered = query !== "" || choices.labels.length > 0;
  for (const entry of all(".report .entry")) {
    const hasLabel = choices.labels.length === 0 || choices.labels.includes(entry.dataset.label ?? "");
    entry.hidden = isFiltered && !(hasLabel && fits(entry));
  }
  /** @param {ParentNode} within */
  const found = (within) => within.querySelectorAll(".entry:not([hidden])").length;
  for (const group of all(".report section:not(#inputs), .report .group")) {
    group.hidden = isFiltered && found(group) === 0;
    if (group instanceof HTMLDetailsElement && query) group.open = found(group) <= MOST_UNFOLDED;
    for (const count of all(":scope > h2 > .count, :scope > summary", group)) {
      if (isFiltered) count.dataset.shown = String(found(group));
      else delete count.dataset.shown;
    }
  }
  const counts = [
    [all("#causes .entry:not([hidden])").length, "cause", "causes"],
    [all("#accepted .entry:not([hidden])").length, "accepted", "accepted"],
    [all("#noise .entry:not([hidden])").length, "noisy place", "noisy places"],
  ].map(([count, one, many]) => `${count} ${count === 1 ? one : many}`);
  const status = `${isName ? `Only ${choices.query.trim()}` : "Found"}: ${counts.join(", ")}`;
  for (const line of all(".matches")) line.textContent = isFiltered ? status : "";
}

const tickedCauses = () => all("#causes .cause").filter((cause) => choices.ticked.includes(cause.id));

function draw() {
  const box = searchBox();
  if (box && box.value !== choices.query) box.value = choices.query;
  for (const chip of all(".chip"))
    chip.ariaPressed = String(choices.labels.includes(chip.dataset.filter ?? ""));
  for (const form of document.querySelectorAll("select"))
    if (form.closest(".report")) form.value = choices.form;
  drawMatches();

  for (const tick of all(".tick input"))
    if (tick instanceof HTMLInputElement)
      tick.checked = choices.ticked.includes(tick.closest(".cause")?.id ?? "");
  const count = tickedCauses().length;
  for (const part of all(".ticked, .shortcut")) part.hidden = count === 0;
  for (const button of all(".ticked .primary"))
    button.textContent = count === 0 ? "" : `Copy ${count} accept ${count === 1 ? "rule" : "rules"}`;
}

/** As entries of the list of rules in the reader's config. @param {HTMLElement[]} buttons */
function rulesOf(buttons) {
  const rules = buttons.map((button) => button.dataset.rule);
  if (choices.form === "json") return `${rules.join(",\n")}\n`;
  return rules.map((rule) => `${" ".repeat(Number(choices.form))}- ${rule}\n`).join("");
}

/** A page that is served over plain HTTP has no `navigator.clipboard`. @param {string} text */
function copyBySelection(text) {
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) prompt("Copy this:", text);
}

/** @param {HTMLElement} button @param {string} text */
export async function copy(button, text) {
  if (navigator.clipboard) await navigator.clipboard.writeText(text).catch(() => copyBySelection(text));
  else copyBySelection(text);
  if (button.textContent === "Copied") return;
  const label = button.textContent;
  button.textContent = "Copied";
  setTimeout(() => button.textContent === "Copied" && (button.textContent = label), 1500);
}

/** @type {Record<string, (button: HTMLElement) => void>} */
const ACTIONS = {
  "copy-rules": (button) =>
    void copy(button, rulesOf(tickedCauses().flatMap((cause) => all(".accept", cause)))),
  "copy-command"(button) {
    const fingerprints = new Set(tickedCauses().map((cause) => cause.querySelector("input")?.value));
    void copy(button, `samediff accept ${[...fingerprints].join(" ")} --reason "why this is intended"`);
  },
  expand(button) {
    const open = button.textContent === "Open all";
    for (const details of all(".cause:not([hidden]) > details")) details.toggleAttribute("open", open);
    button.textContent = open ? "Close all" : "Open all";
  },
  enlarge(button) {
    button.ariaPressed = String(button.ariaPressed !== "true");
  },
};

/** Opens what the address points to, and all that folds it away. */
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.closest(".report")) return;
  if (target.closest("[hidden]")) choose({ query: "", labels: [] });
  const details = target instanceof HTMLDetailsElement ? target : target.querySelector("details");
  for (const fold of [details, target.closest("details")]) fold?.setAttribute("open", "");
  details?.querySelector("summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** To the next or the previous heading that opens, from wherever the focus is. @param {1 | -1} step */
function move(step) {
  const stops = all(".report :is(.group, :is(.list, .group[open]) > .entry > details) > summary").filter(
    (summary) => !summary.closest("[hidden]"),
  );
  const focused = document.activeElement?.closest(".report *");
  const here = focused?.closest(".entry")?.querySelector("summary") ?? focused;
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  // With nothing focused, the reader is wherever they have scrolled to.
  const ahead = stops.filter((stop) =>
    here ? here.compareDocumentPosition(stop) & side : stop.getBoundingClientRect().top * step > 0,
  );
  const next = ahead.at(step > 0 ? 0 : -1);
  next?.focus();
  return next;
}

/** Call it when a report has been put on the page. */
export function enhance() {
  items = all("#item-names [data-owner]").map((option) => ({
    name: (option.getAttribute("value") ?? "").toLowerCase(),
    owner: (option.dataset.owner ?? "").toLowerCase(),
  }));
  for (const pictures of all(".pictures")) {
    const copies = all("img", pictures).map((image) => image.cloneNode());
    pictures.querySelector(".slider div")?.prepend(...copies.slice(0, 2));
  }
  choices = { ...NOTHING_CHOSEN, ...remembered() };
  draw();
  reveal();
}

document.addEventListener("click", ({ target }) => {
  const control = target instanceof Element ? target.closest(".report :is(button, a)") : null;
  if (!(control instanceof HTMLElement)) return;
  const { copy: text, rule, action, filter } = control.dataset;
  if (control.getAttribute("href") === location.hash) reveal();
  else if (text) void copy(control, text);
  else if (rule) void copy(control, rulesOf([control]));
  else if (action) ACTIONS[action]?.(control);
  else if (filter) choose({ labels: toggled(choices.labels, filter) });
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.closest(".report")) return;
  if (target instanceof HTMLSelectElement) return choose({ form: target.value });
  if (!(target instanceof HTMLInputElement)) return;
  if (target.type === "search") choose({ query: target.value });
  else if (target.type === "range") target.parentElement?.style.setProperty("--split", `${target.value}%`);
  else {
    // So that copying is one Tab away.
    target.closest(".tick")?.after(...all(".shortcut"));
    choose({ ticked: toggled(choices.ticked, target.closest(".cause")?.id ?? "") });
  }
});

/** @type {Record<string, () => unknown>} */
const KEYS = {
  "/": () => searchBox()?.focus(),
  j: () => move(1),
  k: () => move(-1),
  x: () => all(".cause:focus-within > .tick input")[0]?.click(),
  c: () => all(".ticked:not([hidden]) .primary")[0]?.click(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  const isTyping = event.target === searchBox();
  if (event.key === "Escape") {
    searchBox()?.blur();
    choose({ query: "", labels: [] });
  } else if (isTyping && event.key === "Enter") move(1)?.parentElement?.setAttribute("open", "");
  else if (!isTyping && event.key in KEYS) KEYS[event.key]?.();
  else return;
  event.preventDefault();
});

addEventListener("hashchange", reveal);
// A browser that goes back puts its own idea of the controls in place first.
addEventListener("pageshow", draw);
enhance();
