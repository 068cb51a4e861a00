// The one value that the page is drawn from, and the ways in which it changes.

import { type Side, byZip, counterparts, folderOf, grouped, nameOf } from "./files.ts";
import type { Opened } from "./messages.ts";
import { type Arrangement, arrange, filesOf, namedPair, sideOf } from "./order.ts";
import { candidates } from "./parts.ts";
import type { Review } from "./review.ts";

export const SLOTS = ["before", "after", "again"] as const;
export type Slot = (typeof SLOTS)[number];

export type Phase =
  | { name: "empty" | "busy" | "failed"; message: string }
  /** `chosen` is the index of the result that the reader asked for. */
  | { name: "reviewed"; review: Review; chosen?: number };

export interface State extends Arrangement {
  /** Every file on the page, with all entries of its zips. */
  given: Opened[];
  /** The names of files that a later one pushed out, without the reader having said so. */
  displaced: string[];
  /** The slot on which the last zip was put. The files so far may stand in both. */
  aim?: Side;
  /** The files so far were dropped beside the slots, so the next may turn out to be the earlier. */
  isLoose?: boolean;
  isExample?: boolean;
  strict: boolean;
  all: boolean;
  /** Compare as plain JSON, whatever the files look like. */
  plain: boolean;
  phase: Phase;
}

export const EMPTY: State = {
  given: [],
  displaced: [],
  again: [],
  strict: false,
  all: false,
  plain: false,
  phase: { name: "empty", message: "" },
};

const otherSide = (side: Side): Side => (side === "before" ? "after" : "before");

export function filesIn(state: State, slot: Slot): Opened[] {
  return slot === "again" ? state.again.map(({ file }) => file) : [state[slot] ?? []].flat();
}

/** The state with these files in its slots. The other files stay on the page. */
export function withOrder(state: State, order: Arrangement): State {
  const unset = { before: undefined, after: undefined, guess: undefined, isOrderPlain: undefined };
  return { ...state, ...unset, isLoose: false, aim: undefined, ...order };
}

/** A side's further captures go with it, and so does the rest of its zip. */
export function without(state: State, slot: Slot): State {
  const again = state.again.filter(({ of }) => slot !== "again" && of !== slot);
  const next =
    slot === "again"
      ? { ...state, again }
      : withOrder(state, { [otherSide(slot)]: state[otherSide(slot)], again });
  const sources = (state: State) => new Set(filesOf(state).map((it) => it.zip ?? it));
  const [earlier, kept] = [sources(state), sources(next)];
  return { ...next, given: state.given.filter((it) => !earlier.has(it.zip ?? it) || kept.has(it.zip ?? it)) };
}

export function swapped(state: State): State {
  const again = state.again.map(({ file, of }) => ({ file, of: otherSide(of) }));
  return withOrder(state, { before: state.after, after: state.before, again });
}

/** What stays while a drop is read. A file that fails to open still takes the place of what was there. */
export function makingRoom(state: State, count: number, aim?: Slot): State {
  if (state.isExample || (aim !== "again" && count > 1)) return EMPTY;
  if (!aim || aim === "again") return state;
  if (filesOf(state).length === 0) return state.aim === otherSide(aim) ? state : EMPTY;
  // A zip that was put on one slot has filled both only for want of another.
  if (state.aim === aim && state.before?.zip === state.after?.zip) return EMPTY;
  return without(state, aim);
}

/** The files of two zips that stand for them in the slots. */
function acrossZips(ones: Opened[], others: Opened[]): [Opened, Opened] | undefined {
  const pairs = counterparts(ones, others);
  const [[one, second], [other, otherSecond]] = [ones, others];
  const only: [Opened, Opened] | undefined =
    one && other && !second && !otherSecond ? [one, other] : undefined;
  return only ?? pairs.find((pair) => pair.some((it) => it.hasOperations)) ?? pairs[0];
}

/** The files of a drop that go into the slots. Those of a zip that do not are compared where they lie. */
function forSlots(files: Opened[]): Opened[] {
  const single = files.filter(({ zip, kind }) => !zip && kind !== "report");
  const zips = byZip(files)
    .map(candidates)
    .filter(({ length }) => length > 0);
  const [one, other, third] = zips;
  const areVersions = one && other && !third && single.length === 0 && !zips.some(namedPair);
  const pair = areVersions && acrossZips(one, other);
  if (pair) return pair;

  const folders = zips.flatMap((entries) => grouped(entries, folderOf)).filter(({ length }) => length > 1);
  return single.length === 0 && folders[0] && folders[1] ? folders[0] : [...single, ...zips.flat()];
}

function afresh(files: Opened[]): State {
  const own = forSlots(files);
  const order = own.length > 1 ? arrange(own) : { before: own[0] };
  return { ...EMPTY, ...order, given: files, isLoose: true };
}

/** The new files alone, with the names of those that they push out. */
function displacing(state: State, files: Opened[]): State {
  const names = state.given.map((it) => it.zip?.name ?? nameOf(it));
  return { ...afresh(files), displaced: [...new Set([...state.displaced, ...names])] };
}

function withAimed(state: State, files: Opened[], aim: Side): State {
  const own = files[0]?.zip ? candidates(files) : files.filter(({ kind }) => kind !== "report");
  const mate = state[otherSide(aim)];
  const mates = mate?.zip ? candidates(state.given.filter(({ zip }) => zip === mate.zip)) : [];
  const [file, counterpart] = acrossZips(own, mates) ?? (own.length === 1 ? [own[0], mate] : []);
  if (!file) return { ...displacing(state, files), aim };
  // Between two zips, files are paired by path, and none is a second capture.
  const again = state.again.filter(({ file: { zip } }) => !zip || !file.zip || zip !== mate?.zip);
  const order = { again, [aim]: file, [otherSide(aim)]: counterpart };
  return { ...withOrder(state, order), given: [...state.given, ...files] };
}

/** One file or zip that was dropped beside the slots joins the others if it can. */
function withLoose(state: State, files: Opened[]): State {
  const given = [...state.given, ...files];
  const [held, own] = [filesOf(state), forSlots(files)];
  const [file, second] = own;
  const isComplete = state.before && state.after;
  const areSnapshots = [...held, ...own].every(({ kind }) => kind === "snapshot");

  if (file?.zip && state.isLoose && byZip(state.given).length === 1 && state.given.every(({ zip }) => zip))
    return { ...afresh(given), displaced: state.displaced };
  if (file && !second && held.length > 0 && (!isComplete || areSnapshots)) {
    if (state.isLoose) return { ...withOrder(state, arrange([...held, file])), given, isLoose: true };
    if (!isComplete) return { ...state, given, [state.before ? "after" : "before"]: file };
    const guess = `That ${file.file.name} is a second capture is a guess.`;
    return { ...state, given, again: [...state.again, { file, of: sideOf(file, state) }], guess };
  }

  // A report is the whole of its run, so what came before it is another matter.
  if (files.some(({ kind }) => kind === "report")) return afresh(files);
  return displacing(state, files);
}

/** The state after a drop, on the slot `aim` or anywhere. `state` is what `makingRoom` left. */
export function withFiles(state: State, files: Opened[], aim?: Slot): State {
  if (aim === "again") {
    const more = forSlots(files).map((file) => ({ file, of: sideOf(file, state) }));
    return { ...state, given: [...state.given, ...files], again: [...state.again, ...more], isLoose: false };
  }
  if (new Set(files.map((it) => it.zip ?? it)).size > 1) return afresh(files);
  return aim ? withAimed(state, files, aim) : withLoose(state, files);
}
