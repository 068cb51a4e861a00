// Which file is before and which is after, and whether that is known or only guessed.

import { type Side, sideInRun } from "./files.ts";
import type { Opened } from "./messages.ts";

export interface Arrangement {
  before?: Opened;
  after?: Opened;
  /** Further captures. Only those of before say what varies by itself. */
  again: { file: Opened; of: Side }[];
  /** What the order was guessed from, as a sentence. */
  guess?: string;
  /** The names say which is before and which is after, and nothing says otherwise. */
  isOrderPlain?: boolean;
}

export const filesOf = ({ before, after, again }: Arrangement): Opened[] => [
  ...[before, after].flatMap((it) => it ?? []),
  ...again.map(({ file }) => file),
];

/** The orders of more files than this are too many to try. */
const MOST_FILES_TO_REORDER = 4;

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
const byVersion: Compare = (a, b) => (a.kind === "spec" ? naturally(a.version, b.version) : 0);
const stem = ({ file, zip }: Opened) =>
  [zip?.name ?? "", file.name].map((it) => it.replace(/\.\w+$/, "")).join("/");

/** The first that tells two files apart decides. */
const CLUES: [string, Compare][] = [
  ["their capture times", byTime],
  ["their names", byWords],
  ["the versions that they state", byVersion],
  ["nothing but the alphabet", (a, b) => naturally(stem(a), stem(b))],
];
const byClues: Compare = (a, b) => CLUES.reduce((order, [, compare]) => order || compare(a, b), 0);

const isPlain = (before: Opened, after: Opened) =>
  ageByName(before) <= -2 &&
  ageByName(after) >= 2 &&
  Math.max(byTime(before, after), byVersion(before, after)) <= 0;

/** Two of the files whose names call them before and after. */
export function namedPair(files: Opened[]): [Opened, Opened] | undefined {
  const byAge = [...files].sort(byWords);
  const [oldest, newest] = [byAge[0], byAge.at(-1)];
  return oldest && newest && ageByName(oldest) <= -2 && ageByName(newest) >= 2 ? [oldest, newest] : undefined;
}

function describeGuess(before: Opened, after: Opened): string {
  const clue = CLUES.find(([, compare]) => compare(before, after))?.[0] ?? "the order in which they came";
  const doubt = byWords(before, after) > 0 ? ", and their names say the opposite" : "";
  return `The order is a guess from ${clue}${doubt}.`;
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
    const pair = { before, after, again: [], guess, isOrderPlain: isPlain(before, after) };
    const others = sorted.filter((file) => file !== before && file !== after);
    return {
      ...pair,
      again: others.map((file) => ({ file, of: (!guess && sideInRun(file)) || sideOf(file, pair) })),
    };
  };

  const [[before] = [], [after, secondAfter] = []] = ["before", "after"].map((side) =>
    sorted.filter((file) => sideInRun(file) === side),
  );
  if (before && after && !secondAfter && sorted.every(sideInRun)) return around(before, after);
  if (before && after) return around(before, after, "What the further files are is a guess.");

  // A second capture of before may be taken at any time, so names and commits say more of three files than times do.
  const named = sorted.length > 2 && namedPair(sorted);
  if (named) return around(...named, "The order is a guess from their names.");
  const [first, ...later] = sorted;
  const newest = [...later].sort(byWords).at(-1);
  const other = later.find(({ commit }) => commit && first?.commit && commit !== first.commit) ?? newest;
  return first && other ? around(first, other, describeGuess(first, other)) : { again: [] };
}

/** The other ways in which the files could be meant, or a sentence if they cannot be tried. */
export function otherOrders(order: Arrangement, given: Opened[]): Arrangement[] | string {
  const { before, after, again, guess } = order;
  if (!before || !after) return [];
  if (!guess) {
    const unused = again.filter(({ of }) => of === "after");
    return unused.map(({ file }) => ({
      before,
      after: file,
      again: again.filter(({ of }) => of === "before"),
    }));
  }
  if (sideInRun(before) && sideInRun(before) === sideInRun(after))
    return `${before.file.name} and ${after.file.name} are both of ${sideInRun(before)}.`;

  // Two zips of snapshots may be two runs, and not two versions.
  const isAlongside = (it: Opened) =>
    it.kind === "snapshot" && (it.zip === before.zip || it.zip === after.zip);
  const alongside = before.zip === after.zip ? [] : given.filter((it) => it.zip && isAlongside(it));
  const files = [...new Set([...filesOf(order), ...alongside])].sort(byClues);
  if (files.length > MOST_FILES_TO_REORDER)
    return `What each of ${files.length} snapshots is for is a guess.`;
  if (files.length === 2) return order.isOrderPlain ? [] : [{ before: after, after: before, again: [] }];

  // Each further file is tried as the only second capture, since several together could excuse a change.
  return files.flatMap((before) =>
    files
      .filter((after) => after !== before)
      .flatMap((after) =>
        files
          .filter((file) => file !== before && file !== after)
          .map((file): Arrangement => ({ before, after, again: [{ file, of: "before" }] })),
      ),
  );
}
