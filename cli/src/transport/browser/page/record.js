// What samediff calls in a page: `progress` until it has settled, then `record` once.
/* global timers, motion */

/** What these do shows in the rest of the page, and their text changes with every build. */
const MACHINERY = "script, style, link, noscript, template";

/** Every element, those in open shadow trees too. @type {(root: ParentNode) => Element[]} */
const allElements = (root) =>
  [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...allElements(element.shadowRoot)] : element,
  );

/** @param {Element} element */
const isVisible = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });

/** Ends each animation that has an end, and takes the others back to their start. */
function stopAnimations() {
  const shadows = allElements(document).flatMap((element) => element.shadowRoot ?? []);
  for (const animation of [document, ...shadows].flatMap((root) => root.getAnimations())) {
    const hasEnd =
      Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate !== 0;
    if (hasEnd) animation.finish();
    else animation.cancel();
  }
  for (const picture of document.querySelectorAll("svg")) {
    picture.pauseAnimations();
    picture.setCurrentTime(0);
  }
}

/** The CSS by which this element itself, and not an ancestor, is hidden. @param {Element} element */
function hiddenBy(element) {
  const parent = element.parentElement;
  if (element.closest("head") || element.matches("input[type=hidden], [hidden]")) return undefined;
  const { display, visibility, opacity } = getComputedStyle(element);
  if (display === "none") return "display: none";
  if (visibility !== "visible" && (!parent || getComputedStyle(parent).visibility === "visible"))
    return `visibility: ${visibility}`;
  return opacity === "0" ? "opacity: 0" : undefined;
}

/** Writes what a control shows into the attributes that would give it. @param {Element} control @param {Element} copy */
function copyState(control, copy) {
  if (control instanceof HTMLOptionElement) copy.toggleAttribute("selected", control.selected);
  if (control instanceof HTMLTextAreaElement) copy.textContent = control.value;
  if (!(control instanceof HTMLInputElement)) return;
  if (control.type === "checkbox" || control.type === "radio")
    copy.toggleAttribute("checked", control.checked);
  else if (control.value)
    copy.setAttribute("value", control.type === "password" ? "[secret:text]" : control.value);
}

/** @param {Set<Element>} masked @param {Map<Element, string>} moving */
function serialise(masked, moving) {
  // A document without a window loads no image and runs no custom element.
  const inert = document.implementation.createHTMLDocument();
  /** @type {(node: Node) => Node[]} */
  const copyOf = (node) => {
    if (node instanceof Text) return [inert.importNode(node)];
    if (!(node instanceof Element) || node.matches(MACHINERY)) return [];
    const copy = masked.has(node) ? inert.createElement(node.localName) : inert.importNode(node);
    const marks = {
      masked: masked.has(node) ? "" : undefined,
      hidden: hiddenBy(node),
      moving: moving.get(node),
    };
    if (masked.has(node)) marks.hidden = marks.moving = undefined;
    for (const [name, value] of Object.entries(marks))
      if (value !== undefined) copy.setAttribute(`samediff-${name}`, value);
    if (masked.has(node)) return [copy];
    if (node.shadowRoot) adopt(copy.appendChild(inert.createElement("shadow-root")), node.shadowRoot);
    adopt(copy, node);
    copyState(node, copy);
    return [copy];
  };
  /** @type {(parent: Element, original: Node) => void} */
  const adopt = (parent, original) =>
    [...original.childNodes].flatMap(copyOf).forEach((child) => parent.append(child));
  const [root] = copyOf(document.documentElement);
  return root instanceof Element ? root.outerHTML : "";
}

/** @param {Set<Element>} masked */
async function prepareForPicture(masked) {
  const sheet = new CSSStyleSheet();
  // Digits of one width keep a clock from pushing its neighbours about.
  sheet.replaceSync(
    "* { caret-color: transparent !important; font-variant-numeric: tabular-nums !important; transition: none !important }",
  );
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  for (const element of masked) {
    if (element instanceof HTMLElement || element instanceof SVGElement)
      element.style.setProperty("opacity", "0", "important");
  }
  await document.fonts.ready;
  await timers.frame();
}

/** Each visible piece of text, with its left, top, right and bottom. @param {Set<Element>} masked */
function textAreas(masked) {
  const range = document.createRange();
  /** @param {string} text @param {DOMRect} box */
  const entry = (text, { left, top, right, bottom }) => {
    const edges = [left + scrollX, top + scrollY, right + scrollX, bottom + scrollY];
    return right > left ? [[text, edges.map((edge) => Math.max(0, Math.round(edge)))]] : [];
  };
  return allElements(document).flatMap((element) => {
    if (masked.has(element))
      return entry(`masked ${element.getBoundingClientRect().width}`, element.getBoundingClientRect());
    if (!isVisible(element)) return [];
    if (element instanceof HTMLInputElement)
      return entry(element.type === "password" ? "" : element.value, element.getBoundingClientRect());
    return [...element.childNodes].flatMap((node) => {
      if (!(node instanceof Text) || !node.data.trim()) return [];
      range.selectNode(node);
      return entry(node.data, range.getBoundingClientRect());
    });
  });
}

Object.defineProperty(globalThis, "__samediff", {
  value: {
    /** @param {string | null} waitFor */
    progress: (waitFor) => ({
      loaded: document.readyState === "complete" && document.fonts.status === "loaded",
      found: waitFor === null || [...document.querySelectorAll(waitFor)].some(isVisible),
      idleMs: timers.areDue() ? 0 : motion.idleMs(),
    }),

    /** @param {{ mask?: string[], screenshot: boolean }} render */
    async record({ mask = [], screenshot }) {
      const moving = await motion.stop();
      stopAnimations();
      const masked = new Set(
        allElements(document).filter((element) => mask.some((selector) => element.matches(selector))),
      );
      const dom = serialise(masked, moving).toWellFormed();
      if (screenshot) await prepareForPicture(masked);
      const texts = screenshot ? textAreas(masked) : [];
      return { page: { dom }, texts: texts.map(([text, area]) => [String(text).toWellFormed(), area]) };
    },
  },
});
