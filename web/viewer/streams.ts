// xz-decompress asks for Node's `stream/web` even in a browser, so the build gives it this.

export const { ReadableStream } = globalThis;
