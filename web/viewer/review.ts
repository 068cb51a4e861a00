// Compares all parts, and decides whether the page may show a pass or has to ask.

import { nameOf } from "./files.ts";
import type { Outcome, Subject } from "./messages.ts";
import { type Arrangement, filesOf, otherOrders } from "./order.ts";
import { type Part, partsOf, subjectOf } from "./parts.ts";
import { type Role, gapsOf, rolesOf } from "./roles.ts";
import type { State } from "./state.ts";

export type Compare = (subjects: Subject[], render: boolean) => Promise<Outcome[]>;

export interface Review {
  /** Worst first. */
  results: { part: Part; outcome: Outcome }[];
  roles: Role[];
  /** What was not compared, in sentences. */
  gaps: string[];
  /** Doubts about the order of the files, in sentences. */
  doubts: string[];
  /** Other orders of the files that do not pass. */
  orders: { label: string; order: Arrangement }[];
}

const WORST_FIRST: Outcome["verdict"][] = [
  "changed",
  "not-checked",
  "skipped",
  "compatible",
  "same",
  "error",
];
const NAMED_FILES = 3;

export const fails = ({ verdict }: Outcome) => !["same", "compatible", "error"].includes(verdict);

/** A pass is shown unasked only if nothing was left out and no other order fails. */
export const mustAsk = ({ results, gaps, doubts }: Review) =>
  !results.some(({ outcome }) => fails(outcome)) && gaps.length + doubts.length > 0;

function leftAside(roles: Role[]): string[] {
  const names = roles.filter(({ mayHoldChange }) => mayHoldChange).map(({ name }) => name);
  const more = names.length > NAMED_FILES ? ` and ${names.length - NAMED_FILES} more` : "";
  return names.length > 0
    ? [`Left aside, and may hold a change: ${names.slice(0, NAMED_FILES).join(", ")}${more}.`]
    : [];
}

/** The orders that do not pass, one for each pair of files. */
async function failing(orders: Arrangement[], plain: boolean, compare: Compare): Promise<Arrangement[]> {
  const outcomesOf = async (orders: Arrangement[]): Promise<Outcome[]> => {
    const subjects = orders.flatMap((order) => subjectOf(order, plain) ?? []);
    return subjects.length > 0 ? compare(subjects, false) : [];
  };
  const outcomes = await outcomesOf(orders);
  // A file that is refused as noise excuses nothing, so its pair is tried without it.
  const bare = orders
    .filter(({ again }, index) => again.length > 0 && outcomes[index]?.verdict === "error")
    .map((order) => ({ ...order, again: [] }));
  outcomes.push(...(await outcomesOf(bare)));

  const failed: Arrangement[] = [];
  for (const [index, order] of [...orders, ...bare].entries()) {
    const outcome = outcomes[index];
    const isKnown = failed.some(({ before, after }) =>
      [before, after].every((it) => it === order.before || it === order.after),
    );
    if (outcome && fails(outcome) && !isKnown) failed.push(order);
  }
  return failed;
}

function describe({ before, after, again }: Arrangement): string {
  const [pair, noise] = [filesOf({ before, after, again: [] }), again.map(({ file }) => file)];
  const second = noise.length > 0 ? `, with ${noise.map(nameOf).join(", ")} as a second capture` : "";
  return `Compare ${pair.map(nameOf).join(" → ")}${second}`;
}

export async function review(state: State, compare: Compare): Promise<Review> {
  const parts = partsOf(state.given, state, state.plain);
  const outcomes =
    parts.length > 0
      ? await compare(
          parts.map(({ subject }) => subject),
          true,
        )
      : [];
  const results = parts
    .flatMap((part, index) => (outcomes[index] ? [{ part, outcome: outcomes[index] }] : []))
    .sort((a, b) => WORST_FIRST.indexOf(a.outcome.verdict) - WORST_FIRST.indexOf(b.outcome.verdict));

  const roles = rolesOf(state, parts);
  const isWaiting = parts.length === 0 && filesOf(state).length > 0;
  const errors = results.flatMap(({ outcome }) => (outcome.verdict === "error" ? [outcome.message] : []));
  const gaps = isWaiting ? [] : [...gapsOf(state.given), ...leftAside(roles)];
  const found: Review = { results, roles, gaps: [...errors, ...gaps], doubts: [], orders: [] };

  if (outcomes.some(fails)) return found;

  for (const { part } of results) {
    if (!part.order) continue;
    const others = otherOrders(part.order, state.given);
    if (typeof others === "string") {
      found.doubts.push(others);
      continue;
    }
    const failed = await failing(others, state.plain && Boolean(part.isInSlots), compare);
    if (failed.length > 0)
      found.doubts.push(`Which file is which? In another order than ${part.label}, they show a change.`);
    found.orders.push(...failed.map((order) => ({ label: describe(order), order })));
  }
  if (errors[0] && errors.length === results.length && found.orders.length === 0) throw new Error(errors[0]);
  return found;
}
