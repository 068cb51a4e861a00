// The Node peers of the benchmark: `parse A B` only parses two files, `jsondiffpatch A B` diffs them.
import { readFileSync } from "node:fs";
import process from "node:process";

const [peer, ...files] = process.argv.slice(2);
const [before, after] = files.map((file) => JSON.parse(readFileSync(file, "utf8")));
if (peer === "jsondiffpatch") {
  const { create } = await import("jsondiffpatch");
  process.stdout.write(JSON.stringify(create({ objectHash: (item) => String(item.id) }).diff(before, after)));
}
