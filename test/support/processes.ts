import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './wait.ts';

/** A test's Brood lives for seconds, and would spend more on optimising its code than it got back. */
export const NODE_FLAGS = process.env.VITEST ? ['--no-opt'] : [];

const children = new Set();
const folders = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});
// Vitest ends its workers with this signal, which by itself skips the handler above.
process.once('SIGTERM', () => process.exit(143));

/** A temporary folder that goes when the test process does. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'brood-test-'));
  folders.push(folder);
  return folder;
}

const usedPorts = new Set();

/** From below the range of outgoing connections, so that a restarted server finds its port still free. */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 22_000);
    if (usedPorts.has(port)) continue;
    usedPorts.add(port);
    const probe = createServer().listen(port, '127.0.0.1');
    if (await once(probe, 'listening').catch(() => false)) {
      await once(probe.close(), 'close');
      return port;
    }
  }
}

/** A child process that a test can signal, stop and start again. */
export class TestProcess {
  output = '';
  #child;
  #exited;
  #options;

  /** `isReady` gets what the process has printed since its last start. */
  constructor(options: { command; args; env?; isReady }) {
    this.#options = options;
  }

  get pid() {
    return this.#child.pid;
  }

  get running() {
    return children.has(this.#child);
  }

  async start(timeoutMs = 60_000) {
    const { command, args, env, isReady } = this.#options;
    const from = this.output.length;
    const child = spawn(command, args.map(String), {
      env: { PATH: `${process.env.PATH}:/usr/sbin`, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.#child = child;
    children.add(child);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (this.output += text));
    this.#exited = once(child, 'exit')
      .catch((error) => [(this.output += error.message)])
      .finally(() => children.delete(child));
    child.once('exit', (code, signal) => {
      if (!child.killed && code !== 0)
        console.error(`${command} ended by itself (${signal ?? code}):\n${this.output.slice(from).slice(0, 4000)}`);
    });
    const ready = () => {
      if (!children.has(child)) throw new Error(`${command} did not start:\n${this.output.slice(from)}`);
      return isReady(this.output.slice(from));
    };
    await until(`${command} ${args.join(' ')}`, ready, timeoutMs);
    return this;
  }

  signal(name) {
    this.#child.kill(name);
  }

  /** Resolves with the exit code. */
  async stop(signal = 'SIGKILL') {
    this.#child?.kill(signal);
    return (await this.#exited)?.[0];
  }
}
