import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Lease } from '#store';

/** The turn was killed, timed out or taken over. Its worker may write nothing more. */
export class TurnLost extends Error {}

/** The worker is draining, and another will go on from the last stored step. */
export class HandOver extends Error {}

/** A turn while this worker has it, and the ways in which it can be interrupted. */
export class HeldTurn {
  readonly lease: Lease;
  /** The store knows the token, so the lease can be renewed. */
  isClaimed = false;
  /** Steering waits in the inbox. */
  steered = false;
  /** Hand over at the next step boundary. */
  draining = false;
  private readonly controller = new AbortController();
  /** For model calls, which steering interrupts too. It serves until then. */
  private modelCall?: AbortController;

  constructor(sessionKey: string) {
    this.lease = { sessionKey, token: randomUUID() };
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  abort(reason: TurnLost | HandOver): void {
    this.controller.abort(reason);
    this.modelCall?.abort(reason);
  }

  steer(): void {
    this.steered = true;
    this.modelCall?.abort();
  }

  /** Gives nothing if steering interrupted the call. */
  async steerable<Result>(call: (signal: AbortSignal) => Promise<Result>): Promise<Result | undefined> {
    this.signal.throwIfAborted();
    if (this.steered) return undefined;
    if (!this.modelCall || this.modelCall.signal.aborted) this.modelCall = new AbortController();
    const { signal } = this.modelCall;
    try {
      return await call(signal);
    } catch (error) {
      this.signal.throwIfAborted();
      if (signal.aborted) return undefined;
      throw error;
    }
  }
}
