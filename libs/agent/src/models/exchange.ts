import type { IncomingMessage } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import type { ModelSettings } from '#config';
import { Draft } from './draft.js';
import type { Endpoint } from './endpoint.js';
import { brokenStream, connectionFailure, Failure, silence } from './failure.js';
import type { Prompt } from './history.js';
import type { ModelRequest } from './model.js';
import { post } from './post.js';
import { ErrorBody, EventBody } from './reply-body.js';
import type { Timings } from './timings.js';

/** Speaks one API: sends the exchange's prompt, and writes the answer into its draft. */
export type ModelClient = (exchange: Exchange) => Promise<void>;

const LEAST_OUTPUT_TOKENS = 1024;

/** One attempt to get a reply over HTTP. */
export class Exchange {
  readonly draft: Draft;
  #hangUp?: (failure: Failure) => void;
  #watchdog?: NodeJS.Timeout;

  constructor(
    readonly model: ModelSettings,
    readonly endpoint: Endpoint,
    readonly prompt: Prompt,
    private readonly request: Pick<ModelRequest, 'signal' | 'onText'>,
    private readonly timings: Timings,
  ) {
    this.draft = new Draft(request.onText);
  }

  /** Resolves once the draft is complete. Throws a `Failure`, or the reason of an abort. */
  async run(client: ModelClient): Promise<void> {
    const { signal } = this.request;
    signal.throwIfAborted();
    const onAbort = (): void => this.#hangUp?.(brokenStream());
    signal.addEventListener('abort', onAbort);
    try {
      await client(this);
      if (!this.draft.stop) throw brokenStream();
    } catch (error) {
      if (!this.draft.stop && !signal.aborted) throw error;
    } finally {
      clearTimeout(this.#watchdog);
      signal.removeEventListener('abort', onAbort);
    }
    signal.throwIfAborted();
  }

  /** Servers refuse a request whose prompt and output limit together exceed the window. */
  outputLimit(wanted: number): number {
    return Math.min(wanted, Math.max(LEAST_OUTPUT_TOKENS, this.model.contextWindow - this.prompt.tokens));
  }

  /** Posts `json` to `path` below the provider's base URL, and hears the events of the answer. */
  stream<Event>(path: string, json: string, onEvent: (event: Event) => void): Promise<void> {
    const { endpoint, prompt, timings } = this;
    return new Promise((resolve, reject) => {
      this.request.signal.throwIfAborted();
      const request = post(endpoint, path, json);
      const hangUp = (this.#hangUp = (failure) => {
        reject(failure);
        request.destroy();
      });
      const thinksHard = prompt.thinking === 'high' || prompt.thinking === 'xhigh';
      this.hangUpAfter(thinksHard ? timings.silenceWhileThinking : timings.silence);
      request.on('error', (error) => hangUp(connectionFailure(error, endpoint.host)));
      request.on('response', (response) => this.read(response, onEvent, resolve, hangUp));
    });
  }

  private read<Event>(
    response: IncomingMessage,
    onEvent: (event: Event) => void,
    onEnd: () => void,
    hangUp: (failure: Failure) => void,
  ): void {
    const { draft, timings } = this;
    const isOk = Math.floor((response.statusCode ?? 0) / 100) === 2;
    const body = isOk ? new EventBody(response, draft, timings.stall, onEvent) : new ErrorBody(response);
    const decoder = new StringDecoder();
    const fail = (error: unknown): void => hangUp(error instanceof Failure ? error : brokenStream());

    response.on('error', fail);
    response.on('data', (bytes: Buffer) => {
      try {
        const wasFinished = draft.stop !== undefined;
        if (response.destroyed || !body.read(decoder.write(bytes))) throw brokenStream();
        // Keep-alives count: they tell a slow model from a dead connection.
        if (!draft.stop) this.#watchdog?.refresh();
        else if (!wasFinished && !response.complete) this.hangUpAfter(timings.afterFinish);
      } catch (error) {
        fail(error);
      }
    });
    response.on('end', () => {
      try {
        body.end();
        onEnd();
      } catch (error) {
        fail(error);
      }
    });
  }

  private hangUpAfter(ms: number): void {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#hangUp?.(silence()), ms);
  }
}
