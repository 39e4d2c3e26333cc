import type { Entry } from '#contracts';
import type { Scripts } from './scripts.js';

/** Positions count entries from 0. */
export interface Transcript {
  id: string;
  sessionKey: string;
  agentId: string;
  /** Redis holds the entries from here on. */
  base: number;
  /** Models read from here on. */
  start: number;
  /** The file holds this many entries, in `bytes` bytes. */
  written: number;
  bytes: number;
  /** Set once nothing more will be appended. */
  retiredAt?: number;
  renamed?: boolean;
}

export interface HeldLines {
  transcript: Transcript;
  length: number;
  /** The position just after the range that was asked for. */
  last: number;
  /** The end of that range, as far as Redis holds it. */
  lines: string[];
}

export const parseEntries = (lines: string[]): Entry[] => lines.map((line) => JSON.parse(line) as Entry);

export class TranscriptStore {
  constructor(private readonly scripts: Scripts) {}

  /** What a model reads; nothing if it must first be loaded from the file. */
  async context(sessionId: string): Promise<Entry[] | undefined> {
    type Result = { loaded: boolean } | undefined;
    const { result, attachments } = await this.scripts.runWithAttachments<Result>('queries/read-context', {
      sessionId,
    });
    return result?.loaded === false ? undefined : parseEntries(attachments);
  }

  async read(
    sessionId: string,
    range: { limit: number; unwritten?: true; before?: number; offset?: number },
  ): Promise<HeldLines | undefined> {
    type Result = Pick<HeldLines, 'length' | 'last'> | undefined;
    const reply = await this.scripts.runWithAttachments<Result>('queries/read-entries', { sessionId, ...range });
    const [record = '', ...lines] = reply.attachments;
    return reply.result && { transcript: JSON.parse(record) as Transcript, lines, ...reply.result };
  }

  /** True once the file is renamed, also if another archiver got there first. */
  commitFlush(
    id: string,
    flush: { from: number; written: number; bytes: number; renamed?: boolean },
  ): Promise<true | undefined> {
    return this.scripts.run('transitions/commit-flush', { id, ...flush });
  }

  /** `lines` are those just below `base`, newest first. */
  restore(id: string, base: number, lines: string[]): Promise<void> {
    return this.scripts.run('transitions/restore-entries', { id, base }, lines);
  }
}
