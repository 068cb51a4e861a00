// The one value that the page is drawn from, and the ways in which it changes.

import type { Kind, Offer, Opened, Rendered, Subject } from "./messages.ts";
import { type Arrangement, type Side, arrange, sideOf } from "./order.ts";

export const SLOTS = ["before", "after", "again"] as const;
export type Slot = (typeof SLOTS)[number];

export type Phase =
  | { name: "empty" | "busy" | "failed"; message: string }
  | ({ name: "shown"; message?: undefined } & Rendered);

export interface State extends Arrangement {
  saved?: Opened;
  /** The one file so far was dropped beside the slots, so the next may turn out to be the earlier. */
  isLoose?: boolean;
  /** Where a drop held several runs or reports: all of them, and the one that is shown. */
  offers: Offer[];
  chosen?: Offer;
  isExample?: boolean;
  strict: boolean;
  all: boolean;
  /** Compare as plain JSON, whatever the files look like. */
  plain: boolean;
  phase: Phase;
}

export const EMPTY: State = {
  again: [],
  offers: [],
  strict: false,
  all: false,
  plain: false,
  phase: { name: "empty", message: "" },
};

export const KIND_NAMES: Record<Kind, string> = {
  snapshot: "a snapshot",
  config: "a capture config",
  spec: "an OpenAPI document",
  report: "a saved report",
  document: "a JSON or YAML document",
};

export function filesIn(state: State, slot: Slot | "saved"): Opened[] {
  return slot === "again" ? state.again.map(({ file }) => file) : [state[slot] ?? []].flat();
}

export const without = (state: State, slot: Slot): State => ({
  ...state,
  ...(slot === "again" ? { again: [] } : { [slot]: undefined, guess: undefined, isLoose: false }),
});

export function swapped(state: State): State {
  const again = state.again.map(({ file, of }) => ({
    file,
    of: (of === "before" ? "after" : "before") as Side,
  }));
  return { ...state, before: state.after, after: state.before, again, guess: undefined, isLoose: false };
}

export function withChoice({ offers }: State, chosen: Offer): State {
  return { ...withFiles(EMPTY, chosen.files), offers, chosen };
}

/** The state after a drop, on the slot `aim` or anywhere. */
export function withOffers(state: State, offers: Offer[], aim?: Slot): State {
  const [only, second] = offers;
  return second || !only ? { ...EMPTY, offers } : withFiles(state, only.files, aim);
}

function withFiles(state: State, files: Opened[], aim?: Slot): State {
  const [first, second] = files;
  if (!first) return state;
  if (first.kind === "report" && !second) return { ...EMPTY, saved: first };
  if (second) return { ...EMPTY, ...arrange(files) };

  const kept = { ...(state.saved ? EMPTY : state), offers: [], chosen: undefined };
  const { before, after } = kept;
  const isThird = before?.kind === "snapshot" && after && first.kind === "snapshot";
  if (aim === "again" || (!aim && isThird))
    return { ...kept, again: [...kept.again, { file: first, of: sideOf(first, kept) }] };
  if (aim) return { ...kept, [aim]: first, guess: undefined, isLoose: false };
  if (before && !after && kept.isLoose) return { ...kept, ...arrange([before, first]), isLoose: false };
  if (Boolean(before) !== Boolean(after)) return { ...kept, [before ? "after" : "before"]: first };
  return { ...(before ? EMPTY : kept), before: first, isLoose: true };
}

/** What to show, or else what the reader has yet to do. Files that cannot be compared are an error. */
export function subjectOf(state: State): Subject | string {
  const { saved, before, after, again, offers, plain } = state;
  if (saved) return { verb: "open", saved };
  if (offers.length > 0 && !state.chosen)
    return "These are separate runs, which are not compared with each other. Choose the one to read.";
  if (!before && !after) return again.length > 0 ? "Now add the before file." : "";
  if (!before || !after) return `Now add the ${before ? "after" : "before"} file.`;

  const files = [before, after, ...filesIn(state, "again")];
  const special = plain ? undefined : files.find(({ kind }) => kind === "snapshot" || kind === "spec");
  const odd = special && files.find(({ kind }) => kind !== special.kind);
  if (odd) {
    const advice =
      odd.kind === "config" ? "Run samediff capture with it to get a snapshot" : "Give files of one kind";
    const [one, other] = [special, odd].map(({ file, kind }) => `${file.name} is ${KIND_NAMES[kind]}`);
    throw new Error(`${one}, but ${other}. ${advice}, or tick “As plain JSON”.`);
  }
  if (again.length > 0 && special?.kind !== "snapshot")
    throw new Error(
      `That is ${files.length} files, and only snapshots take more than two. Give a contract of several files as a zip.`,
    );
  const noise = again.filter(({ of }) => of === "before").map(({ file }) => file);
  return { verb: special ? (special.kind === "spec" ? "openapi" : "compare") : "json", before, after, noise };
}
