// What a file's name and place say of it.

import type { Kind, Opened } from "./messages.ts";

export type Side = "before" | "after";

export const KIND_NAMES: Record<Kind, string> = {
  snapshot: "a snapshot",
  config: "a capture config",
  spec: "an OpenAPI document",
  report: "a saved report",
  document: "a JSON or YAML document",
  other: "another kind of file",
};

export const nameOf = ({ file, zip }: Opened) => (zip ? `${zip.name}: ${file.name}` : file.name);

/** With its last slash, and empty at the top. */
export const folderOf = ({ file }: Opened) => file.name.replace(/[^/]*$/, "");

export const baseName = (opened: Opened) => opened.file.name.slice(folderOf(opened).length);

/** A path in a zip, from the folder of `main`. */
export function beside(main: string, relative: string): string {
  const steps = main.split("/").slice(0, -1);
  for (const step of relative.split("/")) {
    if (step === "..") steps.pop();
    else steps.push(step);
  }
  return steps.join("/");
}

export const refersTo = (contract: Opened, part: Opened) =>
  contract !== part && contract.zip === part.zip && Boolean(contract.references?.includes(part.file.name));

/** What a snapshot says of itself, or else the name that a run gave the file. */
export function sideInRun(opened: Opened): Side | undefined {
  if (opened.side === "before" || opened.side === "after") return opened.side;
  const stem = /^(base|head|re-\d+)\.(snapshot\.json|openapi\.(json|yaml))$/.exec(baseName(opened))?.[1];
  return stem ? (stem === "head" ? "after" : "before") : undefined;
}

/** The report that already tells what a file of the same run holds. */
export function reportOf(opened: Opened, reports: Opened[]): Opened | undefined {
  return reports.find((report) => {
    const folder = folderOf(report);
    if (!opened.zip || report.zip !== opened.zip || !opened.file.name.startsWith(folder)) return false;
    const path = opened.file.name.slice(folder.length);
    const isArtifact = /^((service|probe)-[^/]+\/|(base|head)\.[\w.]*log$)/.test(path);
    const isOtherFormat = path.replace(/\.(md|html|sarif)$/, ".json") === baseName(report);
    return isOtherFormat || (report.command === "differential" && isArtifact);
  });
}

/** Lists of the files that have one key, in the order of their first members. */
export function grouped<K>(files: Opened[], keyOf: (opened: Opened) => K): Opened[][] {
  const groups = new Map<K, Opened[]>();
  for (const opened of files) {
    const group = groups.get(keyOf(opened)) ?? [];
    group.push(opened);
    groups.set(keyOf(opened), group);
  }
  return [...groups.values()];
}

export const byZip = (files: Opened[]) =>
  grouped(
    files.filter(({ zip }) => zip),
    ({ zip }) => zip,
  );

export const byFolder = (files: Opened[]) => byZip(files).flatMap((entries) => grouped(entries, folderOf));

/** The entries of two zips that have one path, apart from the folders that hold all of a zip. */
export function counterparts(ones: Opened[], others: Opened[]): [Opened, Opened][] {
  const byPath = (entries: Opened[]) => {
    const paths = entries[0]?.zip?.files.map(({ name }) => name) ?? [];
    let top = paths[0]?.replace(/[^/]*$/, "") ?? "";
    while (!paths.every((path) => path.startsWith(top))) top = top.replace(/[^/]*\/$/, "");
    return new Map(entries.map((entry) => [entry.file.name.replace(top, ""), entry]));
  };
  const [byOwnPath, byWholePath] = [byPath(others), new Map(others.map((it) => [it.file.name, it]))];
  return [...byPath(ones)].flatMap(([path, one]): [Opened, Opened][] => {
    const other = byWholePath.get(one.file.name) ?? byOwnPath.get(path);
    return other ? [[one, other]] : [];
  });
}
