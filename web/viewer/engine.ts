// Each job gets a worker of its own, so that ending it frees its memory and a crash harms no later job.

import type { Jobs, Reply } from "./messages.ts";

/** The build fills these in: the worker's script, and the module gzipped in base64. */
declare const WORKER_SOURCE: string;
declare const PACKED_WASM: string;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
const wasm = unpackWasm();

async function unpackWasm(): Promise<ArrayBuffer> {
  const text = atob(PACKED_WASM);
  const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

export async function run<J extends keyof Jobs>(job: J, given: Jobs[J]["given"], signal: AbortSignal): Promise<Jobs[J]["result"]> {
  const request = { job, wasm: await wasm, ...given };
  signal.throwIfAborted();
  const worker = new Worker(workerUrl);
  try {
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.onmessage = ({ data }: MessageEvent<Reply<J>>) => ("error" in data ? reject(new Error(data.error)) : resolve(data.result));
      worker.onerror = () => reject(new Error("This browser could not run the comparison."));
      worker.postMessage(request);
    });
  } finally {
    worker.terminate();
  }
}
