import { FakePlatform, Refusal } from './fake-platform.ts';

const [BOT, PERSON, THIRD] = ['@brood:example.org', '@person:example.org', '@third:example.org'];
const NAMES = { [BOT]: 'Brood', [PERSON]: 'Test Person' };
const MAX_TIMELINE = 20;

const refusal = (status, errcode, error, more) => new Refusal(status, { errcode, error, ...more });
const positionOf = (token) => Number(token.slice(1));

/** The client-server API: one ordered stream of events, read by `/sync` and `/messages`. */
export class FakeMatrix extends FakePlatform {
  token = 'syt_right_token';
  botId = BOT;
  senderId = PERSON;
  direct = { id: '!direct:example.org', kind: 'direct' };
  group = { id: '!group:example.org', kind: 'group' };
  thread = { ...this.group, threadId: '$1' };
  missing = { id: '!missing:example.org', kind: 'group' };
  wrongCredentials = { accessToken: 'syt_wrong_token' };
  members = new Map([
    [this.direct.id, [BOT, PERSON]],
    [this.group.id, [BOT, PERSON, THIRD]],
  ]);
  aliases = new Map();
  devices = [];
  /** Events that the room's history visibility keeps from the bot. */
  hidden = new Set();
  #events = [];
  #transactions = new Map();

  get config() {
    return { homeserver: this.url, accessToken: this.token };
  }

  start() {
    this.add(this.group.id, { content: { msgtype: 'm.text', body: 'From before the bot started' } });
    return super.start();
  }

  add(roomId, fields) {
    const position = this.#events.length + 1;
    const event = { type: 'm.room.message', sender: PERSON, event_id: `$${position}`, room_id: roomId, ...fields };
    this.#events.push({ ...event, position });
    this.changed();
    return event.event_id;
  }

  say(words, { in: conversation = this.direct, mention, file, fields } = {}) {
    const content = {
      msgtype: file ? 'm.file' : 'm.text',
      body: mention ? `Brood: ${words}` : words,
      filename: file,
      'm.mentions': mention ? { user_ids: [BOT] } : {},
      'm.relates_to': conversation.threadId && { rel_type: 'm.thread', event_id: conversation.threadId },
      ...fields,
    };
    this.add(conversation.id, { content });
  }

  invite(roomId) {
    this.members.set(roomId, [PERSON]);
    this.add(roomId, { type: 'm.room.member', state_key: BOT, content: { membership: 'invite' } });
  }

  isBold({ content }, word) {
    return content.format === 'org.matrix.custom.html' && content.formatted_body.includes(`<strong>${word}</strong>`);
  }

  route({ method, path, query, headers, body, raw }) {
    const [resource, name, action, ...rest] = path
      .replace('/_matrix/client/v3/', '')
      .split('/')
      .map(decodeURIComponent);
    if (method === 'POST' && resource === 'login') {
      if (body.identifier.user !== BOT || body.password !== 'right-password') throw refusal(403, 'M_FORBIDDEN', 'No');
      this.devices.push(body.device_id);
      return { user_id: BOT, access_token: this.token, device_id: body.device_id };
    }
    if (headers.authorization !== `Bearer ${this.token}`) throw refusal(401, 'M_UNKNOWN_TOKEN', 'Invalid access token');
    if (resource === 'account' && name === 'whoami') return { user_id: BOT };
    if (resource === 'sync') return this.#sync(query);
    if (resource === 'directory' && this.aliases.has(action)) return { room_id: this.aliases.get(action) };
    if (method === 'POST' && resource === 'join') {
      this.members.get(name).push(BOT);
      this.add(name, { type: 'm.room.member', sender: BOT, state_key: BOT, content: { membership: 'join' } });
      return { room_id: name };
    }
    if (resource !== 'rooms') throw refusal(404, 'M_NOT_FOUND', 'Not found');
    if (!this.#isIn(name)) throw refusal(403, 'M_FORBIDDEN', `User ${BOT} not in room ${name}`);
    switch (`${method} ${action}`) {
      case 'GET joined_members':
        return { joined: Object.fromEntries(this.members.get(name).map((id) => [id, { display_name: NAMES[id] }])) };
      case 'GET event':
        if (this.hidden.has(rest[0])) throw refusal(404, 'M_NOT_FOUND', 'Event not found');
        return this.#event(name, rest[0]);
      case 'GET messages':
        return this.#page(name, query);
      case 'PUT typing':
        return void this.typing.push(name);
      case 'PUT send':
        if (Buffer.byteLength(raw) > 65_536 - 1000) throw refusal(413, 'M_TOO_LARGE', 'Event too large');
        if (!this.#transactions.has(path)) this.#transactions.set(path, this.#post(name, body));
        return { event_id: this.#transactions.get(path) };
      default:
        throw refusal(404, 'M_UNRECOGNIZED', 'Unrecognized request');
    }
  }

  #isIn(roomId) {
    return this.members.get(roomId)?.includes(BOT);
  }

  #eventsOf(roomId, after = 0, upTo = Infinity) {
    return this.#events.filter(({ room_id, position }) => room_id === roomId && position > after && position <= upTo);
  }

  #event(roomId, eventId) {
    const event = this.#eventsOf(roomId).find(({ event_id }) => event_id === eventId);
    if (!event) throw refusal(404, 'M_NOT_FOUND', 'Event not found');
    const isRedacted = this.threadIsDeleted && eventId === this.thread.threadId;
    return isRedacted ? { ...event, content: {}, unsigned: { redacted_because: { type: 'm.room.redaction' } } } : event;
  }

  #page(roomId, { from, to, dir, limit }) {
    if (dir !== 'b') throw refusal(400, 'M_INVALID_PARAM', 'Only backwards');
    const events = this.#eventsOf(roomId, positionOf(to), positionOf(from));
    const chunk = events.reverse().slice(0, Math.min(limit, MAX_TIMELINE));
    return { start: from, chunk, end: chunk.length > 0 ? `t${chunk.at(-1).position - 1}` : undefined };
  }

  async #sync({ since = 's0', timeout, filter }) {
    const after = positionOf(since);
    if (after === this.#events.length) await this.nextChange(Number(timeout));
    const limit = Math.min(JSON.parse(filter).room.timeline.limit, MAX_TIMELINE);
    const rooms = { join: {}, invite: {} };
    for (const roomId of this.members.keys()) {
      const fresh = this.#eventsOf(roomId, after);
      const becomes = (membership) => fresh.some(({ content }) => content.membership === membership);
      if (!this.#isIn(roomId) && becomes('invite')) rooms.invite[roomId] = { invite_state: { events: [] } };
      if (!this.#isIn(roomId) || fresh.length === 0) continue;
      const all = becomes('join') ? this.#eventsOf(roomId) : fresh;
      const events = all.slice(-limit);
      const timeline = { events, limited: events.length < all.length, prev_batch: `t${events[0].position - 1}` };
      rooms.join[roomId] = { timeline };
    }
    return { next_batch: `s${this.#events.length}`, rooms };
  }

  #post(roomId, content) {
    const fault = this.takeFault();
    if (fault === 'rate') throw refusal(429, 'M_LIMIT_EXCEEDED', 'Too Many Requests', { retry_after_ms: 3000 });
    if (fault === 'outage') throw refusal(502, 'M_UNKNOWN', 'Bad Gateway');
    if (fault === 'permission') throw refusal(403, 'M_FORBIDDEN', 'You lack the power level to post');
    if (typeof content.body !== 'string' || !content.msgtype) throw refusal(400, 'M_BAD_JSON', 'Not a message');
    const threadId = content['m.relates_to']?.event_id;
    if (threadId && !this.#eventsOf(roomId).some(({ event_id }) => event_id === threadId)) {
      throw refusal(400, 'M_UNKNOWN', "Can't send relation to unknown event");
    }
    if (threadId && this.#event(roomId, threadId).content['m.relates_to']) {
      throw refusal(400, 'M_UNKNOWN', 'Cannot start threads from an event with a relation');
    }
    const mentions = content['m.mentions'];
    this.pings.push(...((mentions ? mentions.user_ids : content.body.match(/@room|@\w+:[\w.]+/g)) ?? []));
    this.posts.push({ conversationId: roomId, threadId, text: content.body, content });
    return this.add(roomId, { sender: BOT, content });
  }
}
