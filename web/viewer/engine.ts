// Each job gets a worker of its own, so that ending it frees its memory and a crash harms no later job.

import { XzReadableStream } from "xz-decompress";
import type { Jobs, Reply, Request } from "./messages.ts";

/** The build fills these in: the worker's script, and the module in base64, packed with xz, which is nearly a third smaller than gzip. */
declare const WORKER_SOURCE: string;
declare const PACKED_WASM: string;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
const wasm = unpackWasm();

async function unpackWasm(): Promise<ArrayBuffer> {
  const text = atob(PACKED_WASM);
  const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new XzReadableStream(new Blob([packed]).stream())).arrayBuffer();
}

/** A worker that has loaded the module, or is doing so, and has no job. */
let spare = start();

async function start(): Promise<Worker> {
  const module = await wasm;
  const worker = new Worker(workerUrl);
  worker.postMessage({ job: "load", module } satisfies Request);
  return worker;
}

export async function run<J extends keyof Jobs>(
  job: J,
  given: Jobs[J]["given"],
  signal: AbortSignal,
): Promise<Jobs[J]["result"]> {
  const taken = spare;
  spare = start();
  const worker = await taken;
  try {
    signal.throwIfAborted();
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.onmessage = ({ data }: MessageEvent<Reply<J>>) =>
        "error" in data ? reject(data.error) : resolve(data.result);
      worker.onerror = () => reject(new Error("This browser could not run the comparison."));
      worker.postMessage({ job, ...given });
    });
  } finally {
    worker.terminate();
  }
}
