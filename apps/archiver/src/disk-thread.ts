// Files are written many at a time, by a thread of their own. Node's pool would wake the event loop three times for each,
// and a stuck volume would leave no thread in it for looking up hosts.
import { once } from 'node:events';
import { setImmediate as nextRound } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { writeFiles, type FileWrite, type Written } from './write-files.js';

const MAX_OPEN_FILES = 128;

const SOURCE = `
  const { parentPort } = process.getBuiltinModule('node:worker_threads');
  const writeFiles = ${writeFiles.toString()};
  parentPort.on('message', (writes) => parentPort.postMessage(writeFiles(writes)));`;

/** Those at its start are with the thread. */
const queue: { write: FileWrite; settle(written: Written): void }[] = [];
let thread: Worker | undefined;

/** Gives the offset after the text once that is on disk. */
export function writeDurably(write: FileWrite): Promise<number> {
  return new Promise((resolve, reject) => {
    const settle = (written: Written): void =>
      typeof written === 'number' ? resolve(written) : reject(Object.assign(new Error(), written));
    if (queue.push({ write, settle }) === 1) void drain();
  });
}

async function drain(): Promise<void> {
  await nextRound();
  while (queue.length > 0) {
    const writes = queue.slice(0, MAX_OPEN_FILES).map(({ write }) => write);
    const results = await inThread(writes).catch(({ message }: Error) => writes.map(() => ({ message })));
    for (const written of results) queue.shift()?.settle(written);
  }
}

/** The thread keeps the process alive only while it is listened to. One that has failed is replaced. */
async function inThread(writes: FileWrite[]): Promise<Written[]> {
  if (!thread) {
    thread = new Worker(SOURCE, { eval: true, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 2 } });
    thread.on('error', () => (thread = undefined)).unref();
  }
  thread.postMessage(writes);
  const [results] = (await once(thread, 'message')) as [Written[]];
  return results;
}
