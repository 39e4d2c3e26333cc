import { textOf, toolCallsOf, userEntry, type AssistantEntry } from '#contracts';
import { callModel, compact, ModelError, needsCompaction, type CallModel, type ModelRequest } from '../models/index.js';
import { runToolCalls } from './tool-calls.js';
import { TurnFailed, type Answer, type Turn } from './turn.js';

/** Calls the model and its tools until it answers or yields. It knows nothing of where entries are stored. */
export async function runTurn(turn: Turn, call: CallModel = callModel): Promise<Answer> {
  const { journal, maxSteps } = turn;
  const earlierReplies = journal.ownEntries.filter((entry) => entry.role === 'assistant');

  // Nothing may come between a call and its result, so what another worker left open is settled first.
  const lastReply = earlierReplies.at(-1);
  if (lastReply && (await runToolCalls(turn, lastReply, { wasInterrupted: true }))) return yielded(lastReply);
  for (const note of turn.notes) journal.add(userEntry('note', note));

  for (let steps = earlierReplies.length; steps < maxSteps; steps++) {
    const reply = await askModel(turn, call);
    journal.add(reply);

    if (toolCallsOf(reply).length > 0) {
      await journal.store();
      if (await runToolCalls(turn, reply, { wasInterrupted: false })) return yielded(reply);
      continue;
    }

    const text = textOf(reply);
    if (reply.stop === 'refusal' && !text.trim()) throw new TurnFailed('The model refused to answer.');
    const correction = await turn.review?.(text);
    if (correction === undefined) return { text, yielded: false };
    journal.add(userEntry('correction', correction));
    await journal.store();
  }
  throw new TurnFailed(`The turn was stopped after ${maxSteps} steps without an answer (maxSteps).`);
}

const yielded = (reply: AssistantEntry): Answer => ({ text: textOf(reply), yielded: true });

/** Compacts first where the context is nearly full, or the provider says that it is. */
async function askModel({ journal, request, tools }: Turn, call: CallModel): Promise<AssistantEntry> {
  const requestWith = (signal: AbortSignal): ModelRequest => ({ tools, entries: journal.entries, signal, ...request });
  let overflowed = false;
  let compacted = false;
  for (;;) {
    try {
      const entry = await journal.step(async (signal) => {
        const next = requestWith(signal);
        if (compacted || !(overflowed || needsCompaction(next))) return call(next);
        return compact({ ...next, onText: undefined }, call);
      });
      if (entry?.role === 'assistant') return entry;
      if (entry) {
        compacted = true;
        journal.add(entry);
        await journal.store();
      }
    } catch (error) {
      if (overflowed || !(error instanceof ModelError && error.kind === 'context-overflow')) throw error;
      [overflowed, compacted] = [true, false];
    }
  }
}
