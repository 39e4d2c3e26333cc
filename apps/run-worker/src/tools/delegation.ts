import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineTool, numeric, type ToolTemplate } from '#agent';
import { RequestFailed } from '#bus';
import { subjects, type SpawnMessage, type SpawnReceipt } from '#contracts';
import { SPAWN_PARAMETERS } from '#domain';
import { currentTrace } from '#platform';
import { json, type SessionContext } from './context.js';

const ANSWER_MS = 5000;
const RETRY_MS = 200;
const MAX_WAIT_SECONDS = 30 * 24 * 60 * 60;

/** Asks until a gateway answers. The request's id makes every repeat give the same run. */
async function askGateway({ bus }: SessionContext, request: SpawnMessage, signal: AbortSignal): Promise<SpawnReceipt> {
  for (;;) {
    try {
      const answer = await bus.request(subjects.spawn(request.requesterKey), request, ANSWER_MS);
      if ((answer as { status: string }).status !== 'unavailable') return answer as SpawnReceipt;
    } catch (error) {
      if (error instanceof RequestFailed && error.reason === 'too-large') {
        return {
          status: 'error',
          error: 'The arguments are too large. Put long material in a file, and name it in the task.',
        };
      }
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}

/** Its arguments are checked by the gateway, like those of every other spawn. */
export const sessionsSpawn: ToolTemplate<SessionContext> = {
  name: 'sessions_spawn',
  bind: (context) => ({
    name: 'sessions_spawn',
    description: 'Start a sub-agent on a task in the background. Returns at once; the result comes to you by itself.',
    parameters: SPAWN_PARAMETERS,
    repeatable: true,
    async run(args, { callId, signal }) {
      const { session: requester, lease } = context;
      const turn = { requesterKey: lease.sessionKey, token: lease.token, requester, trace: currentTrace() };
      return json(await askGateway(context, { requestId: callId, arguments: args, ...turn }, signal));
    },
  }),
};

export const sessionsYield = defineTool({
  name: 'sessions_yield',
  description: 'End this turn and wait for your sub-agents. You are woken with their results.',
  repeatable: true,
  runsLast: true,
  args: z.object({
    waitFor: z.preprocess((value) => value || undefined, z.enum(['all', 'any']).optional()).describe('Default all'),
    timeoutSeconds: numeric.refine((seconds) => seconds <= MAX_WAIT_SECONDS, 'It may be 30 days at most').optional(),
  }),
  async run({ waitFor, timeoutSeconds }, { store, lease }: SessionContext) {
    const timeoutMs = timeoutSeconds ? Math.ceil(timeoutSeconds * 1000) : undefined;
    if (await store.turns.armWait(lease, { any: waitFor === 'any', timeoutMs })) {
      return { ...json({ status: 'yielded' }), yielded: true };
    }
    return json({ status: 'idle', message: 'Nothing is owed to you: there is no sub-agent to wait for. Go on.' });
  },
});
