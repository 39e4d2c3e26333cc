// An imsg that does not answer. These tests move the clock, so they run alone and without NATS.
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '#config';
import { latch } from '../../../test/support/wait.ts';
import { bundledAccounts } from '../src/accounts/bundled.ts';
import { createPlatform } from '../src/imessage/imessage.ts';
import { FakeIMessage } from './fakes/imessage.ts';

async function listen({ isSilent = false } = {}) {
  const fake = Object.assign(await new FakeIMessage().start(), { isSilent });
  const { channels } = parseConfig({ channels: { imessage: fake.config } });
  const [{ options }] = bundledAccounts(channels, { host: '', variable: () => undefined });
  const platform = createPlatform(options, console);
  const [connected, ended] = [latch(), latch()];
  const intake = { reach() {}, connected: connected.open, end: ended.open, ended: () => ended.opened };
  const stopped = platform.listen(intake).catch(() => {});
  onTestFinished(() => (vi.useRealTimers(), fake.stop(), stopped));
  await (isSilent ? fake.nextChange(30_000) : connected.opened);
  fake.isSilent = true;
  return {
    fake,
    stopped,
    send: () => platform.send({ id: 'd1', conversation: fake.direct, text: 'one' }).catch((error) => error),
  };
}

test("a send outwaits imsg's own deadline, is then not retried, and ends that imsg", async () => {
  const { fake, send, stopped } = await listen();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const outcome = send();
  await fake.nextChange(30_000);
  await vi.advanceTimersByTimeAsync(180_000);
  expect(await Promise.race([outcome, 'waiting'])).toBe('waiting');
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await outcome).toMatchObject({ retryable: false, message: expect.stringContaining('may have gone out') });
  await stopped;
});

test('a send is not retried if imsg ends after taking it', async () => {
  const { fake, send } = await listen();
  const outcome = send();
  await fake.nextChange(30_000);
  fake.drop();
  expect([(await outcome).retryable, fake.texts()]).toEqual([false, ['one']]);
});

test('the next attempt hears of a doubt too, and an operator can retry a minute later', async () => {
  const { fake, send, stopped } = await listen();
  const outcome = send();
  await fake.nextChange(30_000);
  fake.drop();
  await Promise.all([outcome, stopped]);
  expect(await send()).toMatchObject({ retryable: false, message: expect.stringContaining('may have gone out') });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
  expect((await send()).message).toBe('imsg is not running.');
});

test('a send is retried if imsg ends before it has ever answered', async () => {
  const { fake, send } = await listen({ isSilent: true });
  const outcome = send();
  fake.drop();
  expect([(await outcome).retryable, fake.texts()]).toEqual([true, []]);
});
