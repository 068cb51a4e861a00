import { Problem } from "./problem.js";
import { numeral, parse, partial, text } from "./rules.js";

const PAGING = partial({ limit: numeral(1, 50), cursor: text(1, 200) });

const cursorOf = (row) => Buffer.from(`after:${row.id}`).toString("base64url");

function startAfter(rows, cursor) {
  const index = rows.findIndex((row) => cursorOf(row) === cursor);
  if (index < 0) throw new Problem(400, "bad-cursor", "The cursor does not belong to this list.");
  return index + 1;
}

export function page(rows, query, view = (row) => row) {
  const { limit = 10, cursor } = parse(PAGING, query);
  const start = cursor ? startAfter(rows, cursor) : 0;
  const shown = rows.slice(start, start + limit);
  const nextCursor = start + limit < rows.length ? cursorOf(shown.at(-1)) : null;
  return { body: { data: shown.map(view), meta: { nextCursor } } };
}
