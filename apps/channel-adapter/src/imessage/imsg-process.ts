import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { isJSONRPCResponse, JSONRPCClient } from 'json-rpc-2.0';
import { ChannelError } from '#adapter-kit';

/** The client library's code for a request that was written, and then timed out or lost its process. */
export const NO_ANSWER = 0;

const EXIT_GRACE_MS = 5000;
const MAX_DIAGNOSTIC_LENGTH = 300;
/** Enough for `imsg`, and for a wrapper that reaches a Mac over SSH. Brood's own keys stay behind. */
const PASSED_VARIABLES = ['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'TMPDIR', 'SSH_AUTH_SOCK'];

export interface ImsgCommand {
  path: string;
  args: string[];
}

function parseLine(line: string): { method?: unknown; params?: unknown } | undefined {
  try {
    return (JSON.parse(line) as object | null) ?? undefined;
  } catch {
    // A login shell on the way to the Mac may print a greeting.
    return undefined;
  }
}

/** A running `imsg rpc`: JSON-RPC on its standard streams, one message a line. */
export class ImsgProcess {
  /** Resolves with the reason when the process is gone. */
  readonly exited: Promise<ChannelError>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #client: JSONRPCClient;
  #gone?: ChannelError;

  constructor({ path, args }: ImsgCommand, onNotification: (method: string, params: unknown) => void) {
    const env = Object.fromEntries(PASSED_VARIABLES.map((name) => [name, process.env[name]]));
    const child = spawn(path, args, { env });
    this.#child = child;
    this.#client = new JSONRPCClient((request) => void child.stdin.write(`${JSON.stringify(request)}\n`));
    // A write to a process that has gone is reported by its exit.
    child.stdin.on('error', () => undefined);

    createInterface({ input: child.stdout }).on('line', (line) => {
      const message = parseLine(line);
      if (typeof message?.method === 'string') onNotification(message.method, message.params);
      else if (message && isJSONRPCResponse(message)) this.#client.receive(message);
    });
    let diagnostic = '';
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (line.trim()) diagnostic = ` It last said: ${line.slice(0, MAX_DIAGNOSTIC_LENGTH)}`;
    });

    this.exited = new Promise<string>((resolve) => {
      child.on('error', ({ code }: NodeJS.ErrnoException) =>
        resolve(`Cannot start ${path} (${code}). Install imsg, or set cliPath.`),
      );
      child.on('close', (code, signal) => resolve(`imsg ended with ${signal ?? `status ${code}`}.${diagnostic}`));
    }).then((reason) => {
      this.#client.rejectAllPendingRequests(reason);
      return (this.#gone = ChannelError.retryable(reason));
    });
  }

  async request(method: string, params: object, timeoutMs: number): Promise<void> {
    if (this.#gone) throw this.#gone;
    await this.#client.timeout(timeoutMs).request(method, params);
  }

  /** At the end of its input, imsg finishes the sends that it has taken, and exits. */
  async stop(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => {
      this.#child.kill('SIGKILL');
      // A wrapper's own children may hold the pipes open.
      this.#child.stdout.destroy();
      this.#child.stderr.destroy();
    }, EXIT_GRACE_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
