// A transcript's file. The store knows how many bytes of it count; anything after them is a write that was cut short.
import { constants, writeFile } from 'node:fs';
import { access, mkdir, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { transcriptPath } from '#contracts';
import type { Transcript } from '#store';

const BLOCK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
const WRITE_THROUGH = constants.O_WRONLY | constants.O_DSYNC;
// Node takes flags as a number here too, though its types do not say so. It cuts nothing that a quicker writer has added.
const CREATE = (WRITE_THROUGH | constants.O_CREAT) as unknown as string;

const writeWhole = promisify(writeFile);

const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

const exists = (path: string): Promise<boolean> =>
  access(path).then(
    () => true,
    (error: unknown) => (isMissing(error) ? false : Promise.reject(error as Error)),
  );

export class TranscriptFile {
  readonly path: string;
  private readonly archivedPath?: string;

  constructor(
    dataDir: string,
    private readonly transcript: Transcript,
  ) {
    const { agentId, id, retiredAt } = transcript;
    this.path = transcriptPath(dataDir, agentId, id);
    if (retiredAt) this.archivedPath = `${this.path}.deleted.${new Date(retiredAt).toISOString().replaceAll(':', '-')}`;
  }

  /**
   * Writes at the stored offset, so a second writer or a second try puts the same bytes in the same place. Gives the new
   * offset once they are on disk. Gives nothing if the file is gone because another writer has archived it, which only
   * `isOvertaken` can tell from a file that somebody removed.
   */
  async append(lines: string[], isOvertaken: () => Promise<boolean>): Promise<number | undefined> {
    const data = Buffer.from(`${lines.join('\n')}\n`);
    const { bytes } = this.transcript;
    const isNew = bytes === 0 && !this.archivedPath;
    const file = isNew ? undefined : await this.openExisting(WRITE_THROUGH);
    if (!file) return bytes > 0 && (await isOvertaken()) ? undefined : this.create(data);
    try {
      // If somebody has cut the file, what is new still goes on from its end.
      const offset = Math.min(bytes, (await file.stat()).size);
      for (let done = 0; done < data.length;) {
        done += (await file.write(data, done, data.length - done, offset + done)).bytesWritten;
      }
      return offset + data.length;
    } finally {
      await file.close();
    }
  }

  async archive(): Promise<void> {
    if (!this.archivedPath) return;
    // An archived file is whole, and whatever has the old name beside it is a slow writer's leftover.
    if (await exists(this.archivedPath)) return rm(this.path, { force: true });
    await rename(this.path, this.archivedPath).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
  }

  /** The written lines, newest first. Ends early if the file is missing or shorter than it should be. */
  async *linesBackwards(): AsyncGenerator<string> {
    const file = await this.openExisting(constants.O_RDONLY);
    if (!file) return;
    try {
      let tail: Buffer[] = [];
      for (let end = this.transcript.bytes - 1; end > 0; end -= BLOCK_BYTES) {
        const size = Math.min(BLOCK_BYTES, end);
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, end - size);
        if (bytesRead < size) return;
        let rest = buffer;
        for (let at; (at = rest.lastIndexOf(NEWLINE)) >= 0; rest = rest.subarray(0, at), tail = []) {
          yield Buffer.concat([rest.subarray(at + 1), ...tail]).toString();
        }
        tail.unshift(rest);
      }
      if (tail.length > 0) yield Buffer.concat(tail).toString();
    } finally {
      await file.close();
    }
  }

  /** The rename comes before the store hears of it, so a retired transcript may be under either name. */
  private async openExisting(flags: number): Promise<FileHandle | undefined> {
    for (const path of this.archivedPath ? [this.path, this.archivedPath] : [this.path]) {
      try {
        return await open(path, flags);
      } catch (error) {
        if (!isMissing(error)) throw error;
      }
    }
    return undefined;
  }

  /** Most transcripts are written once, and this way costs half as much as one with a file handle. */
  private async create(data: Buffer): Promise<number> {
    const write = (): Promise<void> => writeWhole(this.path, data, { flag: CREATE, mode: 0o600 });
    await write().catch(async (error: unknown) => {
      if (!isMissing(error)) throw error;
      await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
      return write();
    });
    return data.length;
  }
}
