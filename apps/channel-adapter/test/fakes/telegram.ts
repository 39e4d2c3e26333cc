import { FakePlatform, Refusal } from './fake-platform.ts';

const BOT = { id: 7000, is_bot: true, first_name: 'Brood', username: 'BroodBot' };
const PERSON = { id: 42, is_bot: false, first_name: 'Test', last_name: 'Person' };
const CHATS = [
  { id: 42, type: 'private' },
  { id: -100500, type: 'supergroup', title: 'Forum', is_forum: true },
];

const refusal = (code, description, parameters) =>
  new Refusal(code, { ok: false, error_code: code, description, parameters });

/** The Bot API: long polling with offsets, one poller, and the limits of sendMessage. */
export class FakeTelegram extends FakePlatform {
  token = '7000:right-token';
  senderId = '42';
  direct = { id: '42', kind: 'direct' };
  group = { id: '-100500', kind: 'group' };
  thread = { ...this.group, threadId: '9' };
  missing = { id: '404', kind: 'direct' };
  wrongCredentials = { botToken: '7000:wrong-token' };
  /** Not yet confirmed. */
  updates = [];
  nextUpdateId = 500;
  conflicts = 0;
  hasWebhook = true;
  #messageId = 0;
  #poll;

  get config() {
    return { botToken: this.token, apiRoot: this.url };
  }

  say(words, { in: conversation = this.direct, mention, file, fields } = {}) {
    const text = mention ? `@${BOT.username} ${words}` : words;
    const entities = mention ? [{ type: 'mention', offset: 0, length: BOT.username.length + 1 }] : undefined;
    const message = {
      message_id: ++this.#messageId,
      date: 1,
      from: PERSON,
      chat: CHATS.find(({ id }) => String(id) === conversation.id),
      ...(conversation.threadId && { message_thread_id: Number(conversation.threadId), is_topic_message: true }),
      ...(file ? { document: { file_name: file }, caption: text, caption_entities: entities } : { text, entities }),
      ...fields,
    };
    this.updates.push({ update_id: this.nextUpdateId++, message });
    this.changed();
  }

  isBold({ text, entities }, word) {
    return entities.some(({ type, offset, length }) => type === 'bold' && text.slice(offset, offset + length) === word);
  }

  async route({ path, body, response }) {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)$/.exec(path) ?? [];
    if (token !== this.token) throw refusal(401, 'Unauthorized');
    const methods = {
      getMe: () => BOT,
      deleteWebhook: () => {
        if (body.drop_pending_updates) this.updates = [];
        this.hasWebhook = false;
        return true;
      },
      getUpdates: () => this.#getUpdates(body, response),
      sendMessage: () => this.#sendMessage(body),
      sendChatAction: () => this.typing.push(String(body.chat_id)) > 0,
    };
    if (!methods[method]) throw refusal(404, 'Not Found');
    return { ok: true, result: await methods[method]() };
  }

  async #getUpdates({ offset = 0, timeout = 0 }, response) {
    if (this.hasWebhook) throw refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    this.#poll = response;
    this.changed();
    const waiting = () => (this.updates = this.updates.filter((update) => update.update_id >= offset));
    if (waiting().length === 0 && timeout > 0) await this.nextChange(timeout * 1000);
    if (this.#poll === response) return waiting().slice(0, 100);
    if (!response.destroyed) this.conflicts++;
    throw refusal(409, 'Conflict: terminated by other getUpdates request');
  }

  #sendMessage({ chat_id: chatId, text, entities = [], message_thread_id: topic, parse_mode: parseMode }) {
    const fault = this.takeFault();
    if (fault === 'rate') throw refusal(429, 'Too Many Requests: retry after 3', { retry_after: 3 });
    if (fault === 'outage') throw refusal(502, 'Bad Gateway');
    if (fault === 'permission') throw refusal(403, 'Forbidden: bot was blocked by the user');
    if (String(chatId) === '-7') {
      throw refusal(400, 'Bad Request: group chat was upgraded to a supergroup chat', { migrate_to_chat_id: -100500 });
    }
    const chat = CHATS.find(({ id }) => String(id) === String(chatId));
    if (!chat) throw refusal(400, 'Bad Request: chat not found');
    if (topic !== undefined && (!chat.is_forum || topic !== 9 || this.threadIsDeleted)) {
      throw refusal(400, 'Bad Request: message thread not found');
    }
    if (!text.trim()) throw refusal(400, 'Bad Request: message text is empty');
    if (text.length > 4096) throw refusal(400, 'Bad Request: message is too long');
    const isOutside = ({ offset, length }) => offset < 0 || length <= 0 || offset + length > text.length;
    if (parseMode || !text.isWellFormed() || entities.some(isOutside)) {
      throw refusal(400, "Bad Request: can't parse entities");
    }
    if (entities.some(({ url }) => url && !new URL(url).hostname.includes('.') && !url.startsWith('tg:'))) {
      throw refusal(400, 'Bad Request: entity URL is invalid: Wrong HTTP URL');
    }

    const kept = entities.slice(0, 100);
    const code = kept.filter(({ type }) => type === 'code' || type === 'pre');
    const inCode = (at) => code.some(({ offset, length }) => at >= offset && at < offset + length);
    this.pings.push(
      ...mentionsIn(text)
        .filter(({ index }) => !inCode(index))
        .map(([name]) => name),
      ...kept.filter(({ url }) => url?.startsWith('tg://user')).map(({ url }) => url),
    );
    this.posts.push({ conversationId: String(chat.id), threadId: topic && String(topic), text, entities: kept });
    return { message_id: ++this.#messageId, date: 1, chat, from: BOT, text };
  }
}

/** Telegram takes a name for a mention unless it is in the path of an address whose host has a dot. */
export function mentionsIn(text) {
  const unlinked = text.replace(/(?<![\w#/@])[a-z\d.:/-]+?\.[a-z]{2,}(:\d+)?[/?#][^\s<>"]*/gi, (address) =>
    ' '.repeat(address.length),
  );
  return [...unlinked.matchAll(/(?<!\w)@\w{2,}/g)];
}
