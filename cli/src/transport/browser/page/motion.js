// Tells a page that is still being built from one that only moves, as a spinner does, and pins what moves.
/* global timers */
/* exported motion */

const motion = (() => {
  const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
  /** The name under which an element's own text is listed beside its attributes. */
  const TEXT = "text";
  const touched = new WeakSet();
  let mostElements = 0;
  let lastNews = performance.now();

  /** @param {MutationRecord} change */
  const owner = ({ target }) => (target instanceof Element ? target : target.parentElement);
  /** @param {Element} element */
  const ownTexts = (element) => [...element.childNodes].filter((node) => node instanceof Text);

  // News is an element's first change, or growth. More of the same is motion.
  new MutationObserver((changes) => {
    const elements = document.getElementsByTagName("*").length;
    const fresh = changes
      .map(owner)
      .filter((element) => element && !touched.has(element) && touched.add(element));
    if (fresh.length > 0 || elements > mostElements) lastNews = performance.now();
    mostElements = Math.max(mostElements, elements);
  }).observe(document, EVERYTHING);

  /** The values that each attribute and text took during one round of the page's timers. */
  async function watch() {
    /** @type {Map<Element, Map<string, Set<string>>>} */
    const seen = new Map();
    const observer = new MutationObserver((changes) => {
      for (const change of changes) {
        const [element, name] = [owner(change), change.attributeName];
        if (!element) continue;
        const parts = seen.get(element) ?? new Map();
        const values = parts.get(name ?? TEXT) ?? new Set();
        const removed = [...change.removedNodes].filter((node) => node instanceof Text);
        if (name) values.add(change.oldValue ?? "").add(element.getAttribute(name) ?? "");
        else
          values.add(
            ownTexts(element)
              .map((text) => text.data)
              .join(""),
          );
        if (!name && element.childNodes.length === 1)
          values.add(change.oldValue ?? removed[0]?.data ?? element.textContent);
        seen.set(element, parts.set(name ?? TEXT, values));
      }
    });
    observer.observe(document, { ...EVERYTHING, attributeOldValue: true, characterDataOldValue: true });
    await timers.round();
    observer.disconnect();
    return seen;
  }

  /** The pieces that every value has. @param {string[]} values @param {RegExp} piece */
  function steadyPart(values, piece) {
    const [first = [], ...others] = values.map((value) => [...(value.match(piece) ?? [])]);
    return first.filter((candidate) => others.every((pieces) => pieces.includes(candidate)));
  }

  /** A time or a slow counter is left as it is, for the comparison to judge by its own evidence. @param {string[]} values */
  function onlyCounts(values) {
    const isTime = values.every((value) => /\d:\d\d/.test(value));
    return (
      isTime || (values.length < 4 && new Set(values.map((value) => value.replace(/\d+/g, "0"))).size === 1)
    );
  }

  /** @param {Element} element @param {string} name @param {string[]} values */
  function pin(element, name, values) {
    if (values.length < 2 || (name === TEXT && onlyCounts(values))) return false;
    if (name === TEXT) {
      for (const text of ownTexts(element)) text.remove();
      element.append([...steadyPart(values, /\p{L}+/gu), "…"].join(" "));
    } else if (name === "style") element.setAttribute(name, steadyPart(values, /[^;\s][^;]*/g).join("; "));
    else element.setAttribute(name, name === "class" ? steadyPart(values, /\S+/g).join(" ") : "");
    return true;
  }

  return {
    idleMs: () => performance.now() - lastNews,
    /** Stops the page. Returns, for each element that was moving, what moved. */
    async stop() {
      const seen = await watch();
      timers.stop();
      /** @type {Map<Element, string>} */
      const moving = new Map();
      for (const [element, parts] of seen) {
        const pinned = [...parts].filter(([name, values]) => pin(element, name, [...values]));
        if (pinned.length > 0)
          moving.set(
            element,
            pinned
              .map(([name]) => name)
              .sort()
              .join(" "),
          );
      }
      return moving;
    },
  };
})();
