import type { DeliveryKind, DeliveryView, Page, Route } from '#contracts';
import type { Scripts } from './scripts.js';

export interface Delivery {
  id: string;
  sessionKey: string;
  route: Route;
  kind: DeliveryKind;
  text: string;
  state: 'pending' | 'blocked';
  attempts: number;
  error?: string;
  createdAt: number;
  /** How far sending has got, and the limit by which the text was split then. */
  sentParts: number;
  chunkLimit?: number;
  trace?: string;
}

export type Attempt =
  | { result: 'sent' | 'progress' }
  | { result: 'retry'; error: string; delayMs: number }
  | { result: 'refused'; error: string };

type Post = { once: string; sessionKey: string; kind: DeliveryKind; text: string } & (
  { route: Route } | { token: string }
);

export class DeliveryStore {
  constructor(private readonly scripts: Scripts) {}

  /** With a turn's token, it goes where that turn's words go. False if that is nowhere. */
  post(post: Post): Promise<boolean> {
    return this.scripts.run('transitions/post', post);
  }

  async claim(routeKey: string, token: string): Promise<Delivery | undefined> {
    const reply = await this.scripts.runWithAttachments<Omit<Delivery, 'text'> | undefined>(
      'transitions/claim-delivery',
      {
        routeKey,
        token,
      },
    );
    return reply.result && { text: reply.attachments[0] ?? '', ...reply.result };
  }

  async renew(routeKey: string, token: string, id: string): Promise<void> {
    await this.scripts.run('transitions/claim-delivery', { routeKey, token, renewing: id });
  }

  /** Gives nothing if the lease was lost. */
  settle(
    { id, sentParts, chunkLimit }: Delivery,
    token: string,
    attempt: Attempt,
  ): Promise<{ state: Delivery['state'] | 'sent'; backlog: number } | undefined> {
    return this.scripts.run('transitions/settle-delivery', { id, token, sentParts, chunkLimit, ...attempt });
  }

  /** The unsent delivery that carries a run's result. Only so many are searched. */
  ofRun(runId: string): Promise<Omit<Delivery, 'text'> | 'unknown' | undefined> {
    return this.scripts.run('queries/find-delivery', { runId });
  }

  /** False if there is no such delivery. */
  resolve(id: string, action: 'retry' | 'dismiss'): Promise<boolean> {
    return this.scripts.run('transitions/resolve-delivery', { id, action });
  }

  /** Newest first. */
  async list(limit: number, cursor?: string, only?: Delivery['state']): Promise<Page<DeliveryView>> {
    const args = { kind: 'deliveries', state: only, limit, cursor };
    const { result, attachments } = await this.scripts.runWithAttachments<{ next?: string }>(
      'queries/list-records',
      args,
    );
    const items: DeliveryView[] = [];
    for (let index = 0; index < attachments.length; index += 2) {
      const [record = '', start = ''] = attachments.slice(index, index + 2);
      const { id, sessionKey, route, kind, state, attempts, error = null, createdAt } = JSON.parse(record) as Delivery;
      items.push({
        id,
        sessionKey,
        route,
        kind,
        state,
        text: [...start].slice(0, 200).join(''),
        attempts,
        error,
        createdAt,
      });
    }
    return { items, next: result.next };
  }
}
