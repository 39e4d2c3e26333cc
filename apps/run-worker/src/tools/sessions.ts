// The tools that reach other sessions: the caller's descendants, and no one else.
import { z } from 'zod';
import { defineTool, numeric } from '#agent';
import { MAX_PAGE_ENTRIES, userEntry } from '#contracts';
import { followUpText, historyPage } from '#domain';
import type { SessionBrief } from '#store';
import { failure, json, runRow, target, words, type SessionContext } from './context.js';

const MAX_LISTED = 200;
const DEFAULT_HISTORY_ENTRIES = 50;

/** A stranger's session gets the same answer as one that does not exist. */
async function findSession(
  { store, session: caller }: SessionContext,
  name?: string,
): Promise<SessionBrief | { error: string }> {
  if (!name || name === caller.key) return caller;
  const named = await store.sessions.get(name);
  if (named?.ancestors.includes(caller.key)) return named;
  const match = await store.runs.findChild(caller.key, name);
  if ('error' in match) return { error: `${match.error} You can reach only your own session and its descendants.` };
  return (await store.sessions.get(match.run.childSessionKey)) ?? { error: 'That session is no longer kept.' };
}

export const sessionsList = defineTool({
  name: 'sessions_list',
  description: 'List your own session and its descendants.',
  repeatable: true,
  args: z.object({}),
  async run(_, { store, session }: SessionContext) {
    const runs = await store.runs.descendants(session.key, MAX_LISTED);
    const latest = new Map(runs.map((run) => [run.childSessionKey, run]));
    const below = [...latest.values()].map((run) => ({
      ...runRow(run),
      depth: run.depth,
      requester: run.requesterSessionKey,
    }));
    return json({ sessions: [{ sessionKey: session.key, depth: session.depth }, ...below] });
  },
});

export const sessionsHistory = defineTool({
  name: 'sessions_history',
  description:
    "Read the latest messages of your own session or a descendant's. Pass nextOffset as offset for older ones.",
  repeatable: true,
  args: z.object({ sessionKey: target.optional(), limit: numeric.optional(), offset: numeric.optional() }),
  async run({ sessionKey, limit, offset = 0 }, context: SessionContext) {
    const session = await findSession(context, sessionKey);
    if ('error' in session) return json({ status: 'forbidden', ...session });
    const range = {
      limit: Math.min(Math.ceil(limit || DEFAULT_HISTORY_ENTRIES), MAX_PAGE_ENTRIES),
      offset: Math.floor(offset),
    };
    return json(historyPage(await context.transcripts.page(session, range)));
  },
});

export const sessionsSend = defineTool({
  name: 'sessions_send',
  description: "Send a follow-up to a sub-agent's session. If its run has ended, this starts a new one.",
  repeatable: true,
  args: z.object({ sessionKey: target, message: words }),
  async run({ sessionKey, message: text }, context: SessionContext, { callId }) {
    const { store, lease } = context;
    if (!text.trim()) return failure('The message is blank.');
    const session = await findSession(context, sessionKey);
    if ('error' in session) return json({ status: 'forbidden', ...session });
    if (session.key === lease.sessionKey) return failure('That is your own session. Name one of your sub-agents.');
    const result = await store.runs.followUp({
      once: callId,
      kind: 'message',
      sessionKey: session.key,
      text,
      entry: userEntry('follow-up', followUpText(text)),
      callerKey: lease.sessionKey,
      token: lease.token,
    });
    return json('status' in result ? result : { status: 'accepted', runId: result.runId, newRun: result.started });
  },
});
