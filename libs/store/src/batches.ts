import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { replyCode } from './connection.js';
import type { Library, ScriptKind, ScriptName } from './library.js';
import type { Effects } from './outbox.js';

const PASSING_FAULTS = new Set<string | undefined>(['OOM', 'BUSY', 'LOADING', 'MISCONF', 'NOREPLICAS', 'MASTERDOWN']);
const RETRY_MS = 250;
const MAX_CALLS = 32;

/** Nothing was stored, and the same request may succeed later. */
export class StoreUnavailable extends Error {
  override readonly name = 'StoreUnavailable';
  readonly statusCode = 503;
}

export interface ScriptReply extends Effects {
  result?: unknown;
  error?: string;
  attached?: number;
}

export interface Call {
  script: ScriptName;
  /** As JSON. */
  args: string;
  entries: string[];
  resolve(reply: ScriptReply, attachments: string[]): void;
  reject(error: unknown): void;
}

/** Sends the calls of one turn of the event loop together: one command, one sync of Redis's log, one reply. */
export class Batches {
  private waiting?: Map<ScriptKind, Call[]>;
  private loading?: Promise<unknown>;

  constructor(
    private readonly redis: Redis,
    private readonly library: Library,
    /** As JSON. */
    private readonly limits: string,
  ) {}

  add(call: Call): void {
    if (!this.waiting) setImmediate(() => this.sendWaiting());
    this.waiting ??= new Map();
    const kind = call.script.slice(0, call.script.indexOf('/')) as ScriptKind;
    const calls = this.waiting.get(kind);
    if (calls) calls.push(call);
    else this.waiting.set(kind, [call]);
  }

  private sendWaiting(): void {
    const { waiting = [] } = this;
    this.waiting = undefined;
    const socket = this.redis.stream as Redis['stream'] | undefined;
    socket?.cork();
    for (const [kind, calls] of waiting) {
      while (calls.length > 0) void this.settle(kind, calls.splice(0, MAX_CALLS));
    }
    socket?.uncork();
  }

  /** Redis leaves the end of a batch that has taken long, and that is sent again. */
  private async settle(kind: ScriptKind, calls: Call[]): Promise<void> {
    try {
      while (calls.length > 0) {
        const texts = await this.persist(kind, calls);
        let next = 1;
        for (const reply of JSON.parse(texts[0]) as ScriptReply[]) {
          const attachments = texts.slice(next, (next += reply.attached ?? 0));
          if (reply.error === undefined) calls[0]?.resolve(reply, attachments);
          else calls[0]?.reject(new Error(reply.error));
          calls.shift();
        }
      }
    } catch (error) {
      for (const call of calls) call.reject(error);
    }
  }

  /** Accepted work waits out a passing fault. New work is refused, so that its sender keeps it. */
  private async persist(kind: ScriptKind, calls: Call[]): Promise<[string, ...string[]]> {
    const values = [`${this.library.name}_${kind}`, '0', this.limits];
    for (const { script, args, entries } of calls) {
      values.push(script, args, String(entries.length));
      for (const entry of entries) values.push(entry);
    }
    for (;;) {
      try {
        return (await this.evaluate(values)) as [string, ...string[]];
      } catch (error) {
        const code = replyCode(error);
        if (!PASSING_FAULTS.has(code)) throw error;
        if (kind === 'admissions') {
          throw new StoreUnavailable(
            code === 'OOM' ? 'Redis is out of memory.' : `Redis takes no writes now (${code}).`,
          );
        }
        await sleep(RETRY_MS);
      }
    }
  }

  private async evaluate(values: string[]): Promise<unknown> {
    try {
      return await this.redis.call('fcall', values);
    } catch (error) {
      // Redis has no code of its own for this.
      if ((error as Error).message !== 'ERR Function not found') throw error;
      await (this.loading ??= this.redis
        .call('function', 'load', 'replace', this.library.code)
        .finally(() => (this.loading = undefined)));
      return this.redis.call('fcall', values);
    }
  }
}
