import type { Redis } from 'ioredis';
import type { Entry } from '#contracts';
import { Batches, type Effects } from './batches.js';
import { assembleLibrary, LIBRARY_PREFIX, type ScriptName } from './library.js';
import type { Limits } from './limits.js';

export interface Reply<Result> {
  result: Result;
  attachments: string[];
}

/** Redis's JSON parser refuses half a surrogate pair, which cut text and models do produce. */
function encode(args: object): string {
  const json = JSON.stringify(args);
  if (!json.includes('\\ud')) return json;
  return JSON.stringify(args, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value));
}

const lineOf = (entry: Entry | string): string => (typeof entry === 'string' ? entry : JSON.stringify(entry));

/** Runs the Lua scripts, and acts on what they say must happen next. */
export class Scripts {
  private readonly library = assembleLibrary();
  private readonly batches: Batches;

  constructor(
    private readonly redis: Redis,
    limits: Limits,
    private readonly currentTrace: (() => string | undefined) | undefined,
    private readonly onEffects: (effects: Effects) => void,
  ) {
    this.batches = new Batches(redis, this.library, JSON.stringify(limits));
  }

  run<Result = void>(script: ScriptName, args: object = {}, entries: (Entry | string)[] = []): Promise<Result> {
    return this.call(script, args, entries, (result) => result as Result);
  }

  runWithAttachments<Result>(script: ScriptName, args: object): Promise<Reply<Result>> {
    return this.call(script, args, [], (result, attachments) => ({ result: result as Result, attachments }));
  }

  /** A process of another release that is still running simply loads its library again. */
  async dropOtherLibraries(): Promise<void> {
    const libraries = (await this.redis.call('function', 'list', 'libraryname', `${LIBRARY_PREFIX}*`)) as unknown[][];
    for (const fields of libraries) {
      const name = String(fields[fields.indexOf('library_name') + 1]);
      if (name !== this.library.name) await this.redis.call('function', 'delete', name);
    }
  }

  private call<Answer>(
    script: ScriptName,
    args: object,
    entries: (Entry | string)[],
    answerOf: (result: unknown, attachments: string[]) => Answer,
  ): Promise<Answer> {
    const trace = this.currentTrace?.();
    return new Promise((resolve, reject) => {
      this.batches.add({
        script,
        args: encode(trace ? { trace, ...args } : args),
        entries: entries.map(lineOf),
        resolve: (result, attachments, effects) => {
          this.onEffects(effects);
          resolve(answerOf(result, attachments));
        },
        reject,
      });
    });
  }
}
