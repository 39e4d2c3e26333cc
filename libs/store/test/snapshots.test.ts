// The message of a run's end may carry the run, so that a router need not read it.
import { expect, test } from 'vitest';
import { userEntry } from '#contracts';
import { routeOf } from '../../domain/test/fixtures.ts';
import { storeBench } from './bench.ts';

const bench = storeBench();

async function endedWith(text, raw = {}) {
  const store = await bench.reset();
  const { sessionKey } = await store.sessions.accept(bench.message('a'));
  const { runId, childSessionKey } = await store.runs.spawn(...(await bench.spawning(sessionKey, raw)));
  const { lease, at } = await bench.claim(childSessionKey);
  await store.turns.finish(lease, { at, entries: [] }, { text });
  const { snapshot } = bench.hints.find(({ kind }) => kind === 'ended');
  return { store, runId, snapshot: snapshot && JSON.parse(JSON.stringify(snapshot)) };
}

test.each(['', 'done', 'naïve 🐣\n"quoted" \\ \u0000'])('a snapshot says what a read would: %j', async (text) => {
  const { store, runId, snapshot } = await endedWith(text, { label: 'a label' });
  expect(store.runs.asOf(snapshot)).toEqual(await store.runs.get(runId));
  expect(store.runs.asOf(snapshot).run.result).toBe(text);
});

test('a long result stays in the store', async () => {
  const { store, runId, snapshot } = await endedWith('🐣'.repeat(3000));
  expect(snapshot).toBeUndefined();
  expect((await store.runs.get(runId)).run.result).toHaveLength(6000);
});

test('an announce is refused if its run has been bound to a thread since the snapshot', async () => {
  const { store, runId, snapshot } = await endedWith('done');
  const { run, recipient } = store.runs.asOf(snapshot);
  const thread = routeOf({ id: 'a', threadId: 'thread' });
  await store.sessions.bind('once', run, { route: thread, idleMs: 0, maxAgeMs: 0 });

  const handOff = { runId, recipientKey: recipient.key, entry: userEntry('announce', 'done', runId) };
  expect(await store.runs.handOff(handOff)).toBe(false);
  expect((await store.runs.get(runId)).run.announce).toBe('owed');
  expect(await store.runs.handOff({ ...handOff, boundTo: thread })).toBe(true);
  expect((await store.runs.get(runId)).run.announce).toBe('handed');
});
