// Prints the milliseconds that a comparison takes through the Node package, from paths to the result: for
// the first call, which loads and compiles the module, and for the median of calls 6 to 10.

import { compareJson, compareOpenapi, compareSnapshots } from "samediff";

const verbs = new Map(
  Object.entries({ compare: compareSnapshots, openapi: compareOpenapi, json: compareJson }),
);
const [verb = "", before, after] = process.argv.slice(2);
const compare = verbs.get(verb);
if (!compare || !before || !after)
  throw new Error("usage: node web/bench/package.js compare|openapi|json BEFORE AFTER");

const times = Array.from({ length: 10 }, () => {
  const start = performance.now();
  compare(before, after);
  return performance.now() - start;
});
console.log(times[0], times.slice(5).sort((a, b) => a - b)[2]);
