// The JSON and YAML files in the zip that a CI system serves as an artifact.

import { BlobReader, Uint8ArrayWriter, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";

const UNPACKED_BYTES = 256 << 20;
const ENTRIES = 20_000;

export async function isZip(file: File): Promise<boolean> {
  // Whoever opens a file that cannot be read will say so.
  const [p, k, version = 0xff] = new Uint8Array(
    await file
      .slice(0, 3)
      .arrayBuffer()
      .catch(() => new ArrayBuffer()),
  );
  return p === 0x50 && k === 0x4b && version < 8;
}

/** Sorted by name. The reader stops at an entry that unpacks to more than it declares. */
export async function unpack(zip: File): Promise<File[]> {
  const reader = new ZipReader(new BlobReader(zip), {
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
      files.push(
        new File([await entry.getData<Uint8Array<ArrayBuffer>>(new Uint8ArrayWriter())], entry.filename),
      );
    }
    return files;
  } catch (fault) {
    throw new Error(
      `${zip.name}: cannot open the zip: ${fault instanceof Error ? fault.message : String(fault)}`,
    );
  }
}
