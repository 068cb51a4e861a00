// Accounts for every given file: it has a role, or it is left aside.

import {
  baseName,
  byFolder,
  counterparts,
  folderOf,
  nameOf,
  refersTo,
  reportOf,
  sideInRun,
} from "./files.ts";
import type { Opened } from "./messages.ts";
import type { Arrangement } from "./order.ts";
import { type Part, areZipsInSlots } from "./parts.ts";
import type { State } from "./state.ts";

export interface Role {
  name: string;
  role: string;
  /** It was left aside, and nothing rules out that it holds a change. */
  mayHoldChange?: boolean;
}

/** Any other file that is left aside may hold a change. */
const HARMLESS = /\.log$|^(\.DS_Store|\.gitignore|Thumbs\.db|(README|LICEN[CS]E)(\.md|\.txt)?)$/i;

function rolesInOrder({ before, after, again }: Arrangement): [Opened | undefined, string][] {
  const further = again.map(({ file, of }): [Opened, string] => [
    file,
    of === "before" ? "Second capture of before" : "Second capture of after",
  ]);
  return [[before, "Before"], [after, "After"], ...further];
}

function unchangedBetweenZips(state: State): Opened[] {
  if (!areZipsInSlots(state)) return [];
  const [ones = [], others = []] = [state.before, state.after].map((side) =>
    state.given.filter(({ zip }) => zip === side?.zip),
  );
  return counterparts(ones, others)
    .filter(([one, other]) => one.checksum === other.checksum)
    .flat();
}

export function rolesOf(state: State, parts: Part[]): Role[] {
  // A file that waits in a slot for its other side has a role only until something else is shown.
  const orders = parts.length > 0 ? parts.flatMap(({ order }) => order ?? []) : [state];
  const used = new Map(orders.flatMap(rolesInOrder));
  const reports = state.given.filter(({ kind }) => kind === "report");
  const contracts = state.given.filter((it) => it.kind === "spec" && used.has(it));
  const unchanged = new Set(unchangedBetweenZips(state));

  const roleOf = (opened: Opened): Omit<Role, "name"> => {
    const role = opened.kind === "report" ? "Saved report" : used.get(opened);
    if (role) return { role };
    const report = reportOf(opened, reports);
    if (report) return { role: `Covered by ${report.file.name}` };
    const contract = contracts.find((contract) => refersTo(contract, opened));
    if (contract && !opened.hasOperations) return { role: `Part of ${contract.file.name}` };
    if (unchanged.has(opened)) return { role: "Left aside: the same in both zips" };
    if (opened.kind === "config" || HARMLESS.test(baseName(opened)))
      return { role: "Left aside: holds nothing to compare" };
    const why = opened.fault ?? (opened.kind === "other" ? "not JSON or YAML" : "nothing to compare it with");
    return { role: `Left aside: ${why}`, mayHoldChange: true };
  };
  return [
    ...state.given.map((opened) => ({ name: nameOf(opened), ...roleOf(opened) })),
    ...state.displaced.map((name) => ({
      name,
      role: "Left aside: a later file took its place",
      mayHoldChange: true,
    })),
  ];
}

/** What may be missing from the folders of a run that no report covers. */
export function gapsOf(given: Opened[]): string[] {
  const reports = given.filter(({ kind }) => kind === "report");
  return byFolder(given.filter((it) => !reportOf(it, reports))).flatMap((files) => {
    const logs = files.filter((it) => /^(base|head)\.(.*\.)?log$/.test(baseName(it)));
    const [log] = logs;
    if (!log) return [];
    const folder = `${log.zip?.name}: ${folderOf(log)}`.replace(/(: |\/)$/, "");
    const crash = logs.find((it) => baseName(it).includes(".crash."));
    if (crash) return [`${folder} was not checked in full: it crashed, as ${baseName(crash)} shows.`];
    if (logs.every((it) => baseName(it).includes(".setup.")))
      return [`${folder} is a run that left no report.`];
    const sides = files.filter(({ kind }) => kind === "snapshot").map(sideInRun);
    const missing = (["before", "after"] as const).filter((side) => !sides.includes(side));
    const names = missing.map((side) => (side === "before" ? "base" : "head")).join(" or ");
    if (names) return [`${folder} was not checked: it has no snapshot of ${names}.`];
    // A lost login or a time limit leaves no trace in the snapshots.
    return [`${folder} is part of a run. Only that run's report.json says whether all of it was checked.`];
  });
}
