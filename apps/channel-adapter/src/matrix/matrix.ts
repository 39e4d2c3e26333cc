import { createHash } from 'node:crypto';
import { Method, MsgType, RelationType, type MatrixClient } from 'matrix-js-sdk';
import type { Conversation, Log, OutboundMessage, ThreadRequest, ThreadResult } from '#adapter-kit';
import type { AccountOptions } from '../accounts/account-options.js';
import type { Intake } from '../accounts/intake.js';
import type { CreatePlatform, Platform } from '../accounts/platform.js';
import { threadTitle } from '../text/parts.js';
import { Homeserver, unlessPermanent } from './homeserver.js';
import { Invitations } from './invitations.js';
import { MatrixListener } from './listener.js';
import { render } from './render.js';

const TYPING_MS = 6000;

/** The server posts a transaction id once. An empty `m.mentions` keeps names and `@room` in the text from notifying. */
async function post(client: MatrixClient, roomId: string, key: string, content: object): Promise<string> {
  const transactionId = createHash('sha256').update(key).digest('hex');
  const path = `/rooms/${encodeURIComponent(roomId)}/send/m.room.message/${transactionId}`;
  const sent = await client.http.authedRequest<{ event_id: string }>(
    Method.Put,
    path,
    {},
    { ...content, 'm.mentions': {} },
  );
  return sent.event_id;
}

class Matrix implements Platform {
  readonly #homeserver: Homeserver;
  readonly #invitations: Invitations;

  constructor(
    private readonly options: AccountOptions,
    private readonly log: Log,
  ) {
    this.#homeserver = new Homeserver(options);
    this.#invitations = new Invitations(options, log);
    if (options.settings.option('encryption') === true) {
      log.warn(`${options.pathOf('encryption')} has no effect: the bot can only use rooms that are not encrypted.`);
    }
  }

  listen(intake: Intake): Promise<void> {
    const account = { options: this.options, invitations: this.#invitations, log: this.log };
    return this.#homeserver.use((client) => new MatrixListener(client, intake, account).listen());
  }

  send({ id, kind, conversation, text }: OutboundMessage): Promise<void> {
    return this.#homeserver.use(async (client) => {
      const msgtype = kind === 'reply' ? MsgType.Text : MsgType.Notice;
      let relation = await this.#threadRelation(client, conversation);
      for (const [index, part] of render(text).entries()) {
        const postPart = (): Promise<string> =>
          post(client, conversation.id, `${id}:${index}`, { msgtype, ...part, 'm.relates_to': relation });
        if (relation && (await postPart().catch(unlessPermanent))) continue;
        // A refused relation has no code of its own. If the thread was not the cause, this fails in the same way.
        relation = undefined;
        await postPart();
      }
      if (conversation.threadId && !relation) {
        this.log.warn(`Thread ${conversation.threadId} is gone, so its message went to room ${conversation.id}.`);
      }
    });
  }

  async typing({ id }: Conversation): Promise<void> {
    await this.#homeserver.use((client) => client.sendTyping(id, true, TYPING_MS));
  }

  /** A thread cannot start from an event that is itself in one, so each gets a root of its own in the room. */
  createThread({ id, conversation, title }: ThreadRequest): Promise<ThreadResult> {
    const root = { msgtype: MsgType.Notice, body: threadTitle(title) };
    return this.#homeserver.use(async (client) => ({
      threadId: await post(client, conversation.id, `thread:${id}`, root),
    }));
  }

  /** A thread is deleted by redacting its root. The server still takes replies to that, so it has to be asked. */
  async #threadRelation(client: MatrixClient, { id, threadId }: Conversation): Promise<object | undefined> {
    if (!threadId) return undefined;
    // A root from before the bot joined may be hidden from it, and still be there.
    const root = await client.fetchRoomEvent(id, threadId).catch(unlessPermanent);
    if (root?.unsigned?.redacted_because) return undefined;
    return {
      rel_type: RelationType.Thread,
      event_id: threadId,
      is_falling_back: true,
      'm.in_reply_to': { event_id: threadId },
    };
  }
}

export const createPlatform: CreatePlatform = (options, log) => new Matrix(options, log);
