// Search, filters, keys, links and copying. Listeners sit on the document, so the viewer can replace the report.

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((e) => e instanceof HTMLElement);
/** @type {() => HTMLInputElement | null} */
const searchBox = () => document.querySelector(".report input[type=search]");
/** @type {WeakMap<Element, string>} */
const searchText = new WeakMap();

/** @param {HTMLElement} entry @param {string[]} words */
function holds(entry, words) {
  let text = searchText.get(entry);
  if (text === undefined) {
    // A button's label is on every card, and would match every search for "rule" or "copy".
    text = (entry.textContent ?? "").replace(/Copy (noise|accept) rule/g, "").toLowerCase();
    searchText.set(entry, text);
  }
  return words.every((word) => text.includes(word));
}

function filter() {
  const words = (searchBox()?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const labels = all(".chip[aria-pressed=true]").map((chip) => chip.dataset.filter);
  const active = words.length > 0 || labels.length > 0;
  const entries = all(".report .entry");
  for (const entry of entries) {
    const wanted = labels.length === 0 || labels.includes(entry.dataset.label);
    entry.hidden = !wanted || (words.length > 0 && !holds(entry, words));
  }
  for (const group of all(".report section:not(#inputs), .report .group")) {
    const found = group.querySelectorAll(".entry:not([hidden])").length;
    group.hidden = active && found === 0;
    if (group instanceof HTMLDetailsElement && words.length > 0) group.open = found <= 200;
  }
  const count = entries.filter((entry) => !entry.hidden).length;
  for (const status of all(".matches"))
    status.textContent = active ? `${count} ${count === 1 ? "match" : "matches"}` : "";
}

function clearFilters() {
  const box = searchBox();
  if (box) box.value = "";
  for (const chip of all(".chip")) chip.ariaPressed = "false";
  filter();
}

/** Opens what the address points to, and all that folds it away. */
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) clearFilters();
  const details = target instanceof HTMLDetailsElement ? target : target.querySelector("details");
  for (const fold of [details, target.closest("details")]) fold?.setAttribute("open", "");
  details?.querySelector("summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** @param {HTMLElement} button @param {string} text */
export async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent ?? "");
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    prompt("Copy this:", text);
  }
  setTimeout(() => {
    if (button.textContent === "Copied") button.textContent = label;
    delete button.dataset.label;
  }, 1500);
}

const tickedRules = () => all(".cause:has(> .tick:checked) .accept").map((button) => button.dataset.copy);

function countTicks() {
  const count = tickedRules().length;
  for (const bar of all(".ticked")) bar.hidden = count === 0;
  for (const button of all(".ticked button"))
    button.textContent = `Copy ${count} accept ${count === 1 ? "rule" : "rules"}`;
}

/** @param {HTMLElement} button */
function toggleAll(button) {
  const open = button.textContent === "Open all";
  for (const details of all(".cause:not([hidden]) > details")) details.toggleAttribute("open", open);
  button.textContent = open ? "Close all" : "Open all";
}

/** @param {number} step */
function move(step) {
  const summaries = all(":is(.list, .group[open]) > .entry:not([hidden]) > details > summary");
  const entry = document.activeElement?.closest(".entry");
  const current = summaries.findIndex((summary) => summary.closest(".entry") === entry);
  summaries[Math.max(0, Math.min(summaries.length - 1, current + step))]?.focus();
}

/** Call it when a report has been put on the page. */
export function enhance() {
  for (const pictures of all(".pictures")) {
    const copies = all("img", pictures)
      .slice(0, 2)
      .map((image) => image.cloneNode());
    pictures.querySelector(".slider div")?.replaceChildren(...copies);
  }
  reveal();
}

document.addEventListener("click", ({ target }) => {
  const control = target instanceof Element ? target.closest(".report :is(button, a)") : null;
  if (!(control instanceof HTMLElement)) return;
  if (control.getAttribute("href") === location.hash) reveal();
  else if (control.dataset.copy) void copy(control, control.dataset.copy);
  else if (control.dataset.action === "copy-ticked") void copy(control, `${tickedRules().join("\n")}\n`);
  else if (control.dataset.action === "expand") toggleAll(control);
  else if (control.dataset.filter) {
    control.ariaPressed = String(control.ariaPressed !== "true");
    filter();
  }
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.closest(".report")) return;
  if (target.type === "search") filter();
  else if (target.type === "checkbox") countTicks();
  else target.parentElement?.style.setProperty("--split", `${target.value}%`);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return clearFilters();
  if (event.target === searchBox()) return event.key === "Enter" ? move(1) : undefined;
  if (event.key === "/") searchBox()?.focus();
  else if (event.key === "j") move(1);
  else if (event.key === "k") move(-1);
  else if (event.key === "x") all(".cause:focus-within > .tick")[0]?.click();
  else return;
  event.preventDefault();
});

addEventListener("hashchange", reveal);
enhance();
