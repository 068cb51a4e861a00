// Prints the milliseconds that one comparison takes through the Node package, from paths to the result.
// It is the first call in a new process, so loading and compiling the module are counted.

import { compareJson, compareOpenapi, compareSnapshots } from "samediff";

const verbs = new Map(
  Object.entries({ compare: compareSnapshots, openapi: compareOpenapi, json: compareJson }),
);
const [verb = "", before, after] = process.argv.slice(2);
const compare = verbs.get(verb);
if (!compare || !before || !after)
  throw new Error("usage: node web/bench/package.js compare|openapi|json BEFORE AFTER");

const start = performance.now();
compare(before, after);
console.log((performance.now() - start).toFixed(1));
