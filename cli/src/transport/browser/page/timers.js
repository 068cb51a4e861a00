// Runs before the page's own scripts. It watches their timers, so that a page counts as settled when the
// work that it has scheduled is done, however slow the machine is.
/* exported timers */

const timers = (() => {
  const { setTimeout, setInterval, clearTimeout, requestAnimationFrame } = window;
  /** A timer that is set again with the same code and delay is one timer that repeats. */
  /** @type {Map<number, { key: string, delay: number }>} */
  const pending = new Map();
  /** @type {Map<string, number>} */
  const fired = new Map();
  let stopped = false;

  /** @param {(handler: TimerHandler, delay?: number) => number} set @param {boolean} once */
  const watched =
    (set, once) =>
    /** @param {TimerHandler} handler @param {number} [wanted] @param {unknown[]} rest */
    (handler, wanted, ...rest) => {
      if (typeof handler !== "function") return set(handler, wanted);
      const delay = Number(wanted) || 0;
      // A clock that aims at the next full second asks for another delay each time.
      const key = `${delay <= 300 ? "fast" : "slow"} ${handler}`;
      const id = set(() => {
        if (once) pending.delete(id);
        fired.set(key, (fired.get(key) ?? 0) + 1);
        if (!stopped) handler.apply(window, rest);
      }, delay);
      if (delay <= (once ? 2000 : 1000)) pending.set(id, { key, delay });
      return id;
    };
  /** @param {number} id */
  const clear = (id) => (pending.delete(id), clearTimeout(id));
  Object.assign(window, {
    setTimeout: watched(setTimeout, true),
    setInterval: watched(setInterval, false),
    clearTimeout: clear,
    clearInterval: clear,
    /** @param {FrameRequestCallback} draw */
    requestAnimationFrame: (draw) => requestAnimationFrame((time) => stopped || draw(time)),
  });

  // Where a sandbox forbids scripts, no callback is ever called.
  const isStill = matchMedia("(scripting: none)").matches;
  const frame = () => new Promise((resolve) => (isStill ? resolve(0) : requestAnimationFrame(resolve)));
  return {
    frame,
    /** Whether a timer that will soon fire has never done so. */
    areDue: () => [...pending.values()].some(({ key }) => !fired.has(key)),
    /** Waits until each repeating timer has shown what it does: four rounds of a fast one, one of a slow one. */
    async round() {
      const start = new Map(fired);
      /** @param {{ key: string, delay: number }} timer */
      const isOwed = ({ key, delay }) =>
        delay <= 1000 &&
        start.has(key) &&
        (fired.get(key) ?? 0) - (start.get(key) ?? 0) < (delay <= 300 ? 4 : 1);
      for (let frames = 0; frames < 6 || [...pending.values()].some(isOwed); frames++) await frame();
    },
    stop: () => void (stopped = true),
  };
})();
