// Which file is before and which is after, and whether that is known or only guessed.

import type { Opened } from "./messages.ts";

export type Side = "before" | "after";

export interface Arrangement {
  before?: Opened;
  after?: Opened;
  /** Further captures. Only those of before say what varies by itself. */
  again: { file: Opened; of: Side }[];
  /** What the order was guessed from, as a sentence. */
  guess?: string;
}

/** Words in names, from those for the oldest to those for the newest. The middle is for a name without any. */
const AGES = [
  "before base baseline old older previous prev original orig expected",
  "main master trunk prod production released release stable",
  "",
  "current dev develop staging",
  "after head new newer next feature branch pr updated modified changed proposed candidate latest actual",
].map((words) => words.split(" "));

const naturally = (a = "", b = "") => a.localeCompare(b, "en", { numeric: true });

function ageByName({ file, zip }: Opened): number {
  const words = `${zip?.name ?? ""} ${file.name}`
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[a-z]+/g);
  return (words ?? []).reduce((sum, word) => {
    const age = AGES.findIndex((words) => words.includes(word));
    return age < 0 ? sum : sum + age - 2;
  }, 0);
}

type Compare = (a: Opened, b: Opened) => number;
const byTime: Compare = (a, b) => Date.parse(a.capturedAt ?? "") - Date.parse(b.capturedAt ?? "") || 0;
const byWords: Compare = (a, b) => ageByName(a) - ageByName(b);
const stem = ({ file, zip }: Opened) =>
  [zip?.name ?? "", file.name].map((it) => it.replace(/\.\w+$/, "")).join("/");

/** The first that tells two files apart decides. */
const CLUES: [string, Compare][] = [
  ["their capture times", byTime],
  ["their names", byWords],
  ["the versions that they state", (a, b) => (a.kind === "spec" ? naturally(a.version, b.version) : 0)],
  ["nothing but the alphabet", (a, b) => naturally(stem(a), stem(b))],
];
const byClues: Compare = (a, b) => CLUES.reduce((order, [, compare]) => order || compare(a, b), 0);

function describeGuess(before: Opened, after: Opened): string {
  const clue = CLUES.find(([, compare]) => compare(before, after))?.[0] ?? "the order in which they came";
  const doubt = byWords(before, after) > 0 ? ", and their names say the opposite" : "";
  return `The order is a guess from ${clue}${doubt}.`;
}

/** What a snapshot says of itself, or else the name that a run gave it. */
function sideInRun({ side, kind, file }: Opened): Side | undefined {
  if (side === "before" || side === "after") return side;
  const stem = kind === "snapshot" && /(?:^|\/)(base|head|re-\d+)\.snapshot\.json$/.exec(file.name)?.[1];
  return stem ? (stem === "head" ? "after" : "before") : undefined;
}

/** The side that a further capture is of. */
export function sideOf(capture: Opened, { before, after }: Arrangement): Side {
  const sharesCommitWith = (other?: Opened) => Boolean(capture.commit) && capture.commit === other?.commit;
  return sharesCommitWith(after) && !sharesCommitWith(before) ? "after" : "before";
}

/** For two files or more, in any order. */
export function arrange(files: Opened[]): Arrangement {
  const sorted = [...files].sort(byClues);
  const around = (before: Opened, after: Opened, guess?: string): Arrangement => {
    const pair = { before, after, again: [], guess };
    const others = sorted.filter((file) => file !== before && file !== after);
    return {
      ...pair,
      again: others.map((file) => ({ file, of: (!guess && sideInRun(file)) || sideOf(file, pair) })),
    };
  };

  const [before, after] = ["before", "after"].map((side) => sorted.find((file) => sideInRun(file) === side));
  if (before && after) return around(before, after);
  const [first, last] = [sorted[0], sorted.at(-1)];
  if (!first || !last) return { again: [] };
  // A later capture of the first commit is no after.
  const other = sorted.find(({ commit }) => commit && first.commit && commit !== first.commit) ?? last;
  return around(first, other, describeGuess(first, other));
}
