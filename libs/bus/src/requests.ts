import { createInbox, ErrorCode, NatsError, type Msg, type NatsConnection } from 'nats';

const NO_RESPONDER_STATUS = 503;

export class RequestFailed extends Error {
  override readonly name = 'RequestFailed';

  constructor(readonly reason: 'no-responder' | 'timeout' | 'too-large' | 'disconnected' | 'unreadable') {
    super(
      {
        'no-responder': 'nobody is listening',
        timeout: 'no answer came in time',
        'too-large': 'the message is too large for NATS',
        disconnected: 'NATS cannot be reached',
        unreadable: 'the answer is not JSON',
      }[reason],
    );
  }
}

export interface Request {
  subject: string;
  payload: Uint8Array;
  timeoutMs: number;
  resolve(answer: unknown): void;
  reject(failure: RequestFailed): void;
}

/** The requests that await their answers. The client's own would outwait a lost connection, and builds an error for each. */
export class Requests {
  private readonly inbox = createInbox();
  private readonly open = new Map<string, { request: Request; timer: NodeJS.Timeout }>();
  private sent = 0;

  /** Where the answers come. */
  get pattern(): string {
    return `${this.inbox}.*`;
  }

  send(request: Request, connection: NatsConnection | undefined): void {
    if (!connection) return request.reject(new RequestFailed('disconnected'));
    const reply = `${this.inbox}.${this.sent++}`;
    this.open.set(reply, { request, timer: setTimeout(() => this.fail(reply, 'timeout'), request.timeoutMs) });
    try {
      connection.publish(request.subject, request.payload, { reply });
    } catch (error) {
      const isTooLarge = error instanceof NatsError && error.code === String(ErrorCode.MaxPayloadExceeded);
      this.fail(reply, isTooLarge ? 'too-large' : 'disconnected');
    }
  }

  hear(answer: Msg): void {
    const { subject, data } = answer;
    if (data.length === 0 && answer.headers?.code === NO_RESPONDER_STATUS) return this.fail(subject, 'no-responder');
    const request = this.close(subject);
    try {
      request?.resolve(data.length > 0 ? JSON.parse(answer.string()) : undefined);
    } catch {
      request?.reject(new RequestFailed('unreadable'));
    }
  }

  /** Answers are lost with the connection. */
  failAll(): void {
    for (const reply of this.open.keys()) this.fail(reply, 'disconnected');
  }

  private fail(reply: string, reason: RequestFailed['reason']): void {
    this.close(reply)?.reject(new RequestFailed(reason));
  }

  private close(reply: string): Request | undefined {
    const open = this.open.get(reply);
    clearTimeout(open?.timer);
    this.open.delete(reply);
    return open?.request;
  }
}
