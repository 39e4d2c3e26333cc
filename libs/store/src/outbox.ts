import { subjects } from '#contracts';
import type { DeliverMessage, EndedMessage, InterruptMessage, TurnMessage } from '#contracts';
import type { RunRecord } from './records.js';

type OutboxMessage = { id: string; sessionKey: string } & (
  { kind: 'turn'; pool: string } | { kind: 'ended' | 'deliver' | 'abort' | 'steer' }
);

/** What a script reports besides its result. */
export interface Effects {
  messages?: OutboxMessage[];
  /** The runs whose state it changed. */
  runs: RunRecord[];
}

export function addressed(
  message: OutboxMessage,
): [subject: string, body: TurnMessage | EndedMessage | DeliverMessage | InterruptMessage] {
  const { id, sessionKey } = message;
  switch (message.kind) {
    case 'turn':
      return [subjects.turn(message.pool, sessionKey), { sessionKey }];
    case 'ended':
      return [subjects.ended(sessionKey), { runId: id }];
    case 'deliver':
      return [subjects.deliver(sessionKey), { routeKey: id }];
    case 'abort':
    case 'steer':
      return [subjects.interrupt(sessionKey), { token: id, reason: message.kind }];
  }
}
