// The JSON and YAML files in the zip that a CI system serves as an artifact.

import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import type { Named } from "./messages.ts";

const UNPACKED_BYTES = 256 << 20;
const ENTRIES = 20_000;

export const isZip = (bytes: Uint8Array) => bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] ?? 0xff) < 8;

/** Sorted by name. The reader stops at an entry that unpacks to more than it declares. */
export async function unpack(zip: Named): Promise<Named[]> {
  const reader = new ZipReader(new Uint8ArrayReader(zip.bytes), {
    useWebWorkers: false,
    checkSignature: true,
  });
  try {
    const wanted = [];
    let count = 0;
    for await (const entry of reader.getEntriesGenerator()) {
      if (++count > ENTRIES) throw new Error(`it holds more than the limit of ${ENTRIES} files`);
      const isData = /\.(json|ya?ml)$/i.test(entry.filename) && !entry.filename.startsWith("__MACOSX/");
      if (!entry.directory && isData) wanted.push(entry);
    }
    if (wanted.reduce((size, entry) => size + entry.uncompressedSize, 0) > UNPACKED_BYTES) {
      throw new Error(`it unpacks to more than the limit of ${UNPACKED_BYTES >> 20} MiB`);
    }
    const files = [];
    for (const entry of wanted.sort((a, b) => (a.filename < b.filename ? -1 : 1))) {
      files.push({
        name: entry.filename,
        bytes: await entry.getData<Named["bytes"]>(new Uint8ArrayWriter()),
      });
    }
    return files;
  } catch (fault) {
    throw new Error(
      `${zip.name}: cannot open the zip: ${fault instanceof Error ? fault.message : String(fault)}`,
    );
  }
}
