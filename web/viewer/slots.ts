// Which file is before and which is after, and whether they can be compared.

import type { Kind, Opened, Subject } from "./messages.ts";

export const SLOTS = ["before", "after", "noise"] as const;
export type Slot = (typeof SLOTS)[number];
export type Slots = Partial<Record<Slot | "saved", Opened>>;

export const KIND_NAMES: Record<Kind, string> = {
  snapshot: "a snapshot",
  config: "a capture config",
  spec: "an OpenAPI document",
  report: "a saved report",
  document: "a JSON or YAML document",
};

/** Earlier first: by capture time, else by what the names say, else by name. */
function byAge(a: Opened, b: Opened): number {
  const says = (file: Opened, words: string) =>
    Number(new RegExp(`(^|[^a-z])(${words})([^a-z]|$)`, "i").test(file.name));
  const hint = (file: Opened) => says(file, "after|head|new") - says(file, "before|base|old");
  const time = Date.parse(a.capturedAt ?? "") - Date.parse(b.capturedAt ?? "");
  return time || hint(a) - hint(b) || a.name.localeCompare(b.name, "en", { numeric: true });
}

/** The slots after `files` were dropped, on the slot `aim` or anywhere. */
export function place(slots: Slots, files: Opened[], aim?: Slot): Slots {
  const [first, second, third, fourth] = [...files].sort(byAge);
  if (!first) return slots;
  if (fourth)
    throw new Error(`That is ${files.length} files. Give two, or three with a second capture of before.`);
  if (third) return { before: first, noise: second, after: third };
  if (second) return { before: first, after: second };
  if (first.kind === "report") return { saved: first };
  const kept = { ...slots, saved: undefined };
  const slot = aim ?? (["before", "after"] as const).find((slot) => !kept[slot]);
  return slot ? { ...kept, [slot]: first } : { before: first };
}

/** What to show, or nothing while a file is missing. */
export function subjectOf({ saved, before, after, noise }: Slots): Subject | undefined {
  if (saved) return { saved };
  if (!before || !after) return undefined;
  const files = noise ? [before, after, noise] : [before, after];
  const special = files.find((file) => file.kind === "snapshot" || file.kind === "spec");
  const odd = special && files.find((file) => file.kind !== special.kind);
  if (odd) {
    const advice =
      odd.kind === "config"
        ? "Run samediff capture with the config to get a snapshot."
        : "Give files of one kind.";
    throw new Error(
      `${special.name} is ${KIND_NAMES[special.kind]}, but ${odd.name} is ${KIND_NAMES[odd.kind]}. ${advice}`,
    );
  }
  if (noise && noise.kind !== "snapshot")
    throw new Error("Only snapshots take a third file. Remove it to compare the other two.");
  return { before, after, noise };
}
