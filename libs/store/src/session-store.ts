import { randomUUID } from 'node:crypto';
import { NO_USAGE, transcriptPath } from '#contracts';
import type { Page, Refusal, Route, RunSummary, SessionView, UserEntry } from '#contracts';
import type { Limits } from './limits.js';
import { sessionOf, storedDraft, taskStart } from './records.js';
import type { Binding, RunRecord, Session, SessionDraft, SessionRecord } from './records.js';
import { refusalOf, type Refused } from './refusals.js';
import type { Scripts } from './scripts.js';

export interface IncomingMessage {
  /** A repeat within 24 hours has no effect. */
  once: string;
  session: SessionDraft;
  route?: Route;
  entry: UserEntry;
  /** The message is for nobody unless its thread is bound. */
  onlyIfBound?: boolean;
}

/** Where a command was given. In a bound thread, `session` is the requester of `bound.child`. */
export interface Chat {
  answered: boolean;
  session: Session;
  bound?: { child: Session; binding: Binding };
}

export interface Stopped {
  runs: number;
  /** A top-level turn was aborted too. */
  turn?: boolean;
}

export interface StopOrder {
  once: string;
  sessionKey: string;
  scope: 'children' | 'all';
  token?: string;
  /** Go on under this session id, with an empty transcript. */
  freshId?: string;
}

interface SessionReply {
  session: SessionRecord;
  run?: RunRecord;
  busy: boolean;
  unsent: number;
}

/** A stop is complete once it is stored. Sweeping on at once only ends its runs sooner than an archiver would. */
export async function swept(
  scripts: Scripts,
  { unswept, ...stopped }: Stopped & { unswept?: string },
): Promise<Stopped> {
  while (unswept !== undefined && (await scripts.run<boolean>('transitions/sweep', { id: unswept })));
  return stopped;
}

export class SessionStore {
  constructor(
    private readonly scripts: Scripts,
    private readonly limits: Limits,
    private readonly dataDir: string,
  ) {}

  async accept(message: IncomingMessage): Promise<{ sessionKey: string } | (Refusal & { isOverload: boolean })> {
    const { once, session, route, entry, onlyIfBound } = message;
    const args = {
      once,
      route,
      onlyIfBound,
      session: storedDraft(session),
      runId: randomUUID(),
      task: taskStart(entry.text),
    };
    const result = await this.scripts.run<{ sessionKey: string } | Refused>('admissions/accept-message', args, [entry]);
    if (!('refused' in result)) return result;
    return { ...refusalOf(result, this.limits), isOverload: result.refused !== 'not-mentioned' };
  }

  async get(sessionKey: string): Promise<Session | undefined> {
    const found = await this.read(sessionKey);
    return found && sessionOf(found.session);
  }

  async view(sessionKey: string): Promise<SessionView | undefined> {
    const found = await this.read(sessionKey);
    if (!found) return undefined;
    const { session, run, busy, unsent } = found;
    return {
      sessionKey,
      sessionId: session.id,
      agentId: session.agentId,
      depth: session.depth,
      requesterSessionKey: session.requester ?? null,
      runId: session.runId ?? null,
      failure: session.failure ?? null,
      busy,
      unsent,
      writable: session.depth === 0 || session.visible === true,
      archived: session.archivedAt !== undefined,
      route: session.route ?? null,
      usage: run?.usage ?? session.usage ?? NO_USAGE,
      updatedAt: session.updatedAt,
      transcriptPath: transcriptPath(this.dataDir, session.agentId, session.id),
    };
  }

  /** Top-level sessions, the last used first. */
  async list(limit: number, cursor?: string): Promise<Page<SessionView>> {
    const args = { kind: 'sessions', limit, cursor };
    const { result, attachments } = await this.scripts.runWithAttachments<{ next?: string }>(
      'queries/list-records',
      args,
    );
    const views = await Promise.all(attachments.map((json) => this.view((JSON.parse(json) as SessionRecord).key)));
    return { items: views.filter((view) => view !== undefined), next: result.next };
  }

  async openChat(session: SessionDraft, route: Route, answerId: string): Promise<Chat> {
    type Reply = { answered?: boolean; session: SessionRecord; child?: SessionRecord; binding?: Binding };
    const args = { session: storedDraft(session), route, answerId };
    const {
      answered = false,
      session: record,
      child,
      binding,
    } = await this.scripts.run<Reply>('transitions/open-chat', args);
    return { answered, session: sessionOf(record), bound: child && binding && { child: sessionOf(child), binding } };
  }

  async stop(order: StopOrder): Promise<Stopped> {
    return swept(this.scripts, await this.scripts.run('transitions/stop-session', order));
  }

  /** False if the session has been archived. */
  bind(once: string, { childSessionKey }: RunSummary, binding: Binding): Promise<boolean> {
    return this.scripts.run('transitions/bind-thread', { once, sessionKey: childSessionKey, binding });
  }

  /** False if the route has no binding. */
  changeBinding(
    once: string,
    route: Route,
    change: { remove: true } | Partial<Omit<Binding, 'route'>>,
  ): Promise<boolean> {
    return this.scripts.run('transitions/change-binding', { once, route, ...change });
  }

  private read(sessionKey: string): Promise<SessionReply | undefined> {
    return this.scripts.run('queries/read-session', { sessionKey });
  }
}
