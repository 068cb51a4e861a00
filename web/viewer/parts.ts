// The comparisons that the given files allow. The slots hold one, and zips may hold more.

import {
  KIND_NAMES,
  baseName,
  byFolder,
  byZip,
  counterparts,
  folderOf,
  grouped,
  nameOf,
  refersTo,
  reportOf,
  sideInRun,
} from "./files.ts";
import type { Opened, Subject } from "./messages.ts";
import { type Arrangement, arrange, filesOf } from "./order.ts";

export interface Part {
  label: string;
  subject: Subject;
  /** Missing for a saved report. */
  order?: Arrangement;
  isInSlots?: boolean;
}

/** Files that cannot be compared are an error. */
export function subjectOf(order: Arrangement, plain: boolean): Subject | undefined {
  const { before, after, again } = order;
  if (!before || !after) return undefined;

  const files = filesOf(order);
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

/** Leaves out reports, what they tell of, and the files that are only parts of a contract. */
function comparable(files: Opened[], given: Opened[]): Opened[] {
  const [reports, contracts] = ["report", "spec"].map((kind) => given.filter((it) => it.kind === kind));
  const isPart = (it: Opened) => !it.hasOperations && contracts?.some((contract) => refersTo(contract, it));
  return files.filter(
    (it) => it.kind !== "report" && it.kind !== "other" && !reportOf(it, reports ?? []) && !isPart(it),
  );
}

/** The entries of one zip that may go into the slots: those of its most telling kind, unless a run wrote it. */
export function candidates(entries: Opened[]): Opened[] {
  const files = comparable(entries, entries);
  const isOfRun = (it: Opened) =>
    it.kind === "report" || /^(base|head)\.[^/]*(log|result\.json)$/.test(baseName(it));
  const runs = byFolder(files).filter((folder) => new Set(folder.map(sideInRun).filter(Boolean)).size === 2);
  if (runs.length > 0 || entries.some(isOfRun)) return [];
  const kind = ["snapshot", "spec", "document"].find((kind) => files.some((it) => it.kind === kind));
  return files.filter((it) => it.kind === kind);
}

/** The contracts that a service served, which lie beside its snapshots or above those of exploring. */
function servedContracts(snapshot: Opened, given: Opened[]): [Opened, Opened] | undefined {
  const folder = folderOf(snapshot).replace(/explored-\d+\/$/, "");
  const [base, head] = ["base", "head"].map((side) =>
    given.find(
      ({ zip, kind, file }) =>
        zip === snapshot.zip && kind === "spec" && file.name.startsWith(`${folder}${side}.openapi.`),
    ),
  );
  return base && head && [base, head];
}

/** Two zips in the slots are two versions of one tree, so their other files are paired by path. */
function acrossZips({ before, after, guess, isOrderPlain }: Arrangement, rest: Opened[]): Arrangement[] {
  const [ones = [], others = []] = [before, after].map((side) => rest.filter(({ zip }) => zip === side?.zip));
  const isWorthIt = (one: Opened, other: Opened) =>
    one.kind === other.kind &&
    (one.kind === "spec" ? one.hasOperations || other.hasOperations : one.kind === before?.kind);
  return counterparts(ones, others)
    .filter(([one, other]) => isWorthIt(one, other))
    .map(([before, after]) => ({ before, after, again: [], guess, isOrderPlain }));
}

/** The snapshots, or the two contracts, that lie together in a folder. */
function inFolders(rest: Opened[]): Arrangement[] {
  return byFolder(rest)
    .flatMap((folder) => grouped(folder, ({ kind }) => kind))
    .filter(
      ([first, second, third]) =>
        second && (first?.kind === "snapshot" || (first?.kind === "spec" && !third)),
    )
    .map(arrange);
}

export const areZipsInSlots = ({ before, after }: Arrangement) =>
  Boolean(before?.zip && after?.zip && before.zip !== after.zip);

export function partsOf(given: Opened[], slots: Arrangement, plain: boolean): Part[] {
  const inSlots = filesOf(slots);
  const rest = comparable(given, given).filter((it) => !inSlots.includes(it));
  // A zip in one slot waits for the zip in the other.
  const isVersion = (entries: Opened[]) =>
    slots.before?.zip !== slots.after?.zip &&
    [slots.before, slots.after].some((it) => it?.zip === entries[0]?.zip);
  const orders = [
    slots,
    ...(areZipsInSlots(slots) ? acrossZips(slots, rest) : []),
    ...byZip(rest).flatMap((entries) => (isVersion(entries) ? [] : inFolders(entries))),
  ];

  const reports = given.filter(({ kind }) => kind === "report");
  const parts: Part[] = reports.map((saved) => ({ label: nameOf(saved), subject: { verb: "open", saved } }));
  for (const order of orders) {
    const subject = subjectOf(order, plain && order === slots);
    if (!subject || subject.verb === "open") continue;
    if (subject.verb === "compare" && subject.after.zip)
      subject.contracts = servedContracts(subject.after, given);
    const label = `${nameOf(subject.before)} → ${subject.before.zip === subject.after.zip ? baseName(subject.after) : nameOf(subject.after)}`;
    parts.push({ label, subject, order, isInSlots: order === slots });
  }
  return parts;
}
