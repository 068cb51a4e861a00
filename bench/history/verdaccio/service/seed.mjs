// Writes three packages straight into the storage folder, so that both sides start with the same data.

import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";

const PACKAGES = { kettle: ["1.0.0", "1.1.0"], teapot: ["0.3.0"], "@team/menu": ["2.0.0"] };
const PUBLISHED = "2024-03-09T12:00:00.000Z";
const EMPTY_TARBALL = gzipSync(Buffer.alloc(1024));
const shasum = createHash("sha1").update(EMPTY_TARBALL).digest("hex");
const author = { name: "ada", email: "ada@example.com" };

for (const [name, versions] of Object.entries(PACKAGES)) {
  const folder = `data/storage/${name}`;
  mkdirSync(folder, { recursive: true });

  const manifest = {
    name,
    versions: {},
    time: { created: PUBLISHED, modified: PUBLISHED },
    users: {},
    "dist-tags": { latest: versions.at(-1) },
    readme: `# ${name}`,
    _id: name,
    _rev: "1-0000000000000000",
    _uplinks: {},
    _distfiles: {},
    _attachments: {},
  };

  for (const version of versions) {
    const file = `${basename(name)}-${version}.tgz`;
    const dist = { shasum, tarball: `http://127.0.0.1/${name}/-/${file}` };
    manifest.versions[version] = { name, version, description: `The ${name} package`, keywords: ["tea"], author, dist };
    manifest.time[version] = PUBLISHED;
    manifest._attachments[file] = { shasum, version };
    writeFileSync(`${folder}/${file}`, EMPTY_TARBALL);
  }
  writeFileSync(`${folder}/package.json`, JSON.stringify(manifest));
}

const database = { list: Object.keys(PACKAGES), secret: "only-for-this-benchmark-32-chars" };
writeFileSync("data/storage/.verdaccio-db.json", JSON.stringify(database));
