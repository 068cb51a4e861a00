// Search, filters, keys, links and copying. Listeners sit on the document, so the viewer can replace the report.

/**
 * All that the reader has chosen. `draw` makes the page show it.
 * @typedef {{ query: string, labels: string[], ticked: string[], form: string }} Choices
 * @typedef {{ name: string, owner: string, curl?: string, isUnchecked?: boolean }} Item
 */

/** @type {Choices} */
const NOTHING_CHOSEN = { query: "", labels: [], ticked: [], form: "2" };
/** More matches than this stay folded, since laying them out takes seconds. */
const MOST_UNFOLDED = 200;

let choices = NOTHING_CHOSEN;
/** The report's items in their order. @type {Item[]} */
let items = [];

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((e) => e instanceof HTMLElement);
/** @type {() => HTMLInputElement | null} */
const searchBox = () => document.querySelector(".report input[type=search]");
/** @type {(list: string[], entry: string) => string[]} */
const toggled = (list, entry) =>
  list.includes(entry) ? list.filter((it) => it !== entry) : [...list, entry];
/** @param {string} text */
const lowerCase = (text) => text.toLowerCase();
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
  const name = dataset.name;
  if (name) return [{ name, owner: name.includes(": ") ? (name.split(": ")[0] ?? "") : "" }];
  return (dataset.items?.split(" ") ?? []).flatMap((index) => (index && items[Number(index)]) || []);
}

/**
 * Which items have this whole name, or belong to a service or a contract that has it. Case only matters where
 * it tells two names apart.
 * @param {string} query @returns {((item: Item) => boolean) | undefined}
 */
function byName(query) {
  /** @type {((text: string) => string)[]} */
  const spellings = [(text) => text, (text) => text.replace(/^[^/]*/, lowerCase), lowerCase];
  for (const spell of spellings) {
    /** @param {Item} item */
    const isNamed = ({ name, owner }) =>
      [name, owner].map(spell).includes(spell(query)) ||
      spell(name) === spell(`${owner || "Probe"}: ${query}`);
    if (query !== "" && items.some(isNamed)) return isNamed;
  }
  return undefined;
}

/** Whether an entry has every word, by itself or with one of its items. @param {HTMLElement} entry @param {string[]} words */
function hasWords(entry, words) {
  const missing = words.filter((word) => !(entry.dataset.words ?? "").includes(word));
  /** @param {Item} item */
  const hasMissing = ({ name }) => missing.every((word) => lowerCase(name).includes(word));
  return missing.length === 0 || itemsOf(entry).some(hasMissing);
}

/** Shows the places of the named items alone, or else all. @param {HTMLElement} cause @param {Set<Item>} named */
function drawPlaces(cause, named) {
  const isNarrowed = named.size > 0;
  for (const spot of all("[data-item]", cause)) {
    const item = items[Number(spot.dataset.item)];
    spot.hidden = isNarrowed && !(item && named.has(item));
  }
  for (const part of all(".alike-places, .alike, .diff > details", cause)) {
    part.hidden = isNarrowed && !part.querySelector("[data-item]:not([hidden])");
    if (!(part instanceof HTMLDetailsElement)) continue;
    part.open = isNarrowed;
    part.classList.toggle("narrowed", isNarrowed);
  }
}

/** Shows the request of the first named route in place of the cause's own. @param {HTMLElement} cause @param {Set<Item>} named */
function drawRequest(cause, named) {
  const [[request], [button], [lines]] = [
    all(".request", cause),
    all(".request button", cause),
    all(".request pre", cause),
  ];
  if (!request || !button || !lines) return;
  const own = (request.dataset.own ??= button.dataset.copy);
  const [first, ...further] = itemsOf(cause);
  const curl =
    named.size === 0 || (first && named.has(first)) ? own : further.find((it) => named.has(it))?.curl;
  request.hidden = !curl;
  button.dataset.copy = lines.textContent = curl ?? "";
}

/** What the filters let through, in words. @param {Set<Item>} named */
function describeMatches(named) {
  /** @param {string} section */
  const found = (section) => all(`#${section} .entry:not([hidden])`).length;
  // The list of what was not checked may be cut short.
  const unchecked = Math.max(found("not-checked"), [...named].filter((it) => it.isUnchecked).length);
  /** @type {[number, string, string?][]} */
  const counts = [
    [unchecked, "not checked"],
    [found("causes"), "cause", "causes"],
    [found("unsettled"), "unsettled"],
    [found("accepted"), "accepted"],
    [found("noise"), "noisy place", "noisy places"],
  ];
  const parts = counts
    .filter(([count, one]) => count > 0 || (one === "cause" && unchecked === 0))
    .map(([count, one, many = one]) => `${count} ${count === 1 ? one : many}`);
  return `${named.size > 0 ? `Only ${choices.query.trim()}` : "Found"}: ${parts.join(", ")}`;
}

/** A whole name means that alone. Other text is looked for word by word. */
function drawMatches() {
  const query = choices.query.trim().replace(/\s+/g, " ");
  const [isNamed, words] = [byName(query), lowerCase(query).split(" ")];
  const isFiltered = query !== "" || choices.labels.length > 0;
  for (const entry of all(".report .entry")) {
    const hasLabel = choices.labels.length === 0 || choices.labels.includes(entry.dataset.label ?? "");
    entry.hidden =
      isFiltered && !(hasLabel && (isNamed ? itemsOf(entry).some(isNamed) : hasWords(entry, words)));
  }

  const named = new Set(isNamed ? items.filter(isNamed) : []);
  for (const cause of all(".report .cause:not([hidden])")) {
    // Folds that the reader opened stay open until a name is searched for.
    const wanted = isNamed ? query : "";
    if ((cause.dataset.narrowedTo ?? "") === wanted) continue;
    cause.dataset.narrowedTo = wanted;
    drawPlaces(cause, named);
    drawRequest(cause, named);
  }

  /** @param {ParentNode} within */
  const found = (within) => within.querySelectorAll(".entry:not([hidden])").length;
  for (const group of all(".report section:not(#inputs), .report .group")) {
    group.hidden = isFiltered && found(group) === 0;
    if (group instanceof HTMLDetailsElement && query) group.open = found(group) <= MOST_UNFOLDED;
    // The headings of these two count differences, of which one entry may hold many.
    for (const count of all(":scope:not(#noise, #unsettled) > h2 > .count, :scope > summary", group)) {
      if (isFiltered) count.dataset.shown = String(found(group));
      else delete count.dataset.shown;
    }
  }
  for (const line of all(".matches")) line.textContent = isFiltered ? describeMatches(named) : "";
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
    const names = new Set(tickedCauses().map((cause) => cause.querySelector("input")?.value));
    void copy(button, `${button.dataset.verb} ${[...names].join(" ")} --reason "why this is intended"`);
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
    name: option.getAttribute("value") ?? "",
    owner: option.dataset.owner ?? "",
    curl: option.dataset.curl,
    isUnchecked: "unchecked" in option.dataset,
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
