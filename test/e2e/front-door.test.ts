import { expect, it } from 'vitest';
import { sharedBrood } from '../support/fixture-brood.ts';
import { latch, until } from '../support/wait.ts';

const brood = sharedBrood({ config: { cluster: { maxInboxMessages: 1 }, tools: { deny: ['cron'] } } });

it("does not let a request's reply subject carry a message to another channel, or to JetStream", async () => {
  const { nats } = brood.chat;
  const smuggled = [];
  const replies = ['brood.v1.out.other.default.key', '$JS.API.STREAM.PURGE.BROOD_WORK'];
  for (const reply of replies) {
    nats.subscribe(reply, { callback: (_, message) => smuggled.push(message.subject) });
    nats.publish('brood.v1.in.test.default', '{}', { reply });
  }
  // Requests are answered in order, so this answer comes after any to the others.
  expect((await brood.chat.send('{}')).status).toBe('rejected');
  expect(smuggled).toEqual([]);
});

it('tells a person that a full inbox did not take their message', async () => {
  const answer = latch();
  brood.script(() => answer.after('hello'));
  const room = brood.chat.room();
  await room.say('first');
  await until('the turn', () => brood.parents().length === 1);
  await room.say('second');
  expect(await room.say('third')).toMatchObject({
    status: 'rejected',
    error: expect.stringContaining('maxInboxMessages'),
  });
  const notice = await until('the notice', () => room.posts('notice')[0]);
  expect(notice.text).toContain('was not taken');
  answer.open();
});

it('tells a cron job whose session has lost the tool that waiting will not help', async () => {
  brood.script(() => 'hello');
  const { sessionKey: requesterKey } = await brood.chat.room().say('hi');
  const firing = { calls: [{ requestId: 'job:1', arguments: { task: 'Remind them.' } }], requesterKey, cron: true };
  const answer = await brood.chat.nats.request('brood.v1.spawn.job', JSON.stringify(firing), { timeout: 30_000 });
  expect(answer.json()).toEqual([{ status: 'error', error: expect.stringContaining('may not use cron') }]);
});
