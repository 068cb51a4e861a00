// The files in the zip that a CI system serves as an artifact.

import { BlobReader, Uint8ArrayWriter, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";

const UNPACKED_BYTES = 256 << 20;
const ENTRIES = 20_000;

export interface Entry {
  /** Named by its path. It is empty unless it is JSON or YAML, since nothing else is unpacked. */
  file: File;
  isData: boolean;
  checksum: string;
}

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
export async function unpack(zip: File): Promise<Entry[]> {
  const reader = new ZipReader(new BlobReader(zip), {
    useWebWorkers: false,
    checkSignature: true,
  });
  try {
    const listed = [];
    let count = 0;
    for await (const entry of reader.getEntriesGenerator()) {
      if (++count > ENTRIES) throw new Error(`it holds more than the limit of ${ENTRIES} files`);
      // Some tools for Windows write its separator.
      const path = entry.filename.replaceAll("\\", "/");
      if (entry.directory || path.endsWith("/") || path.startsWith("__MACOSX/")) continue;
      listed.push({ entry, path, isData: /\.(json|ya?ml)$/i.test(path) });
    }
    const data = listed.filter(({ isData }) => isData);
    if (data.reduce((size, { entry }) => size + entry.uncompressedSize, 0) > UNPACKED_BYTES) {
      throw new Error(`it unpacks to more than the limit of ${UNPACKED_BYTES >> 20} MiB`);
    }
    const entries = [];
    for (const { entry, path, isData } of listed.sort((a, b) => (a.path < b.path ? -1 : 1))) {
      const content = isData ? [await entry.getData<Uint8Array<ArrayBuffer>>(new Uint8ArrayWriter())] : [];
      const checksum = `${entry.uncompressedSize} ${entry.signature}`;
      entries.push({ file: new File(content, path), isData, checksum });
    }
    return entries;
  } catch (fault) {
    throw new Error(
      `${zip.name}: cannot open the zip: ${fault instanceof Error ? fault.message : String(fault)}`,
    );
  }
}
