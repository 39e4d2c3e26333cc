// The workload on BullMQ: Brood's model client and prompts, a checkpoint in the job after each step, children that their
// parent waits for without holding a slot, and job ids that make a repeated step harmless.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Queue, WaitingChildrenError, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { callModel } from '#agent';
import { loadConfig } from '#config';
import { textOf, toolCallsOf, userEntry } from '#contracts';

const [{ redisUrl, configFile, dataDir, parent, child, receipt, announce, childConcurrency }] = await once(
  process,
  'message',
);
const models = [loadConfig({ configFile, dataDir }, {}).models.find('fake/large')];
const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
const defaultJobOptions = { attempts: 3, removeOnComplete: { age: 7 * 24 * 3600 } };
const [chats, children] = ['chats', 'children'].map((name) => new Queue(name, { connection, defaultJobOptions }));

function asker({ system, tools: given }) {
  const tools = given.map((tool) => tool.function);
  return (entries) =>
    callModel({ models, apiKey: async () => 'key', system, tools, entries, signal: new AbortController().signal });
}
const [askAsParent, askAsChild] = [asker(parent), asker(child)];

async function runCalls(job, reply) {
  const calls = toolCallsOf(reply);
  const spawns = calls.flatMap(({ name, arguments: args }, index) => {
    const opts = { jobId: `${reply.id}-${index}`, parent: { id: job.id, queue: job.queueQualifiedName } };
    return name === 'sessions_spawn' ? [{ name: 'run', data: JSON.parse(args), opts }] : [];
  });
  if (spawns.length > 0) await children.addBulk(spawns);
  return calls.map(({ name }, callIndex) => ({
    id: randomUUID(),
    at: Date.now(),
    role: 'tool',
    replyId: reply.id,
    callIndex,
    name,
    text: name === 'sessions_spawn' ? receipt : 'ok',
  }));
}

const announceOf = (result) => userEntry('announce', announce.replace(/FOUND_\w+/, result));

async function runChat(job, token) {
  const { entries } = job.data;
  for (;;) {
    const last = entries.at(-1);
    if (last.role === 'assistant' && toolCallsOf(last).length === 0) return textOf(last);
    if (last.role === 'assistant') entries.push(...(await runCalls(job, last)));
    else if (last.name !== 'sessions_yield') entries.push(await askAsParent(entries));
    else if (await job.moveToWaitingChildren(token)) throw new WaitingChildrenError();
    else entries.push(...Object.values(await job.getChildrenValues()).map(announceOf));
    await job.updateData({ entries });
  }
}

// A child's one step is stored as its result.
const runChild = async ({ data }) => textOf(await askAsChild([userEntry('task', `[Subagent Task]\n${data.task}`)]));

const workers = [
  new Worker('chats', runChat, { connection, concurrency: 256 }),
  new Worker('children', runChild, { connection, concurrency: childConcurrency }),
];
workers[0].on('completed', (job, answer) => process.send({ name: job.id, answer }));
await Promise.all(workers.map((worker) => worker.waitUntilReady()));

process.on('message', ({ name }) => chats.add('chat', { entries: [userEntry('person', name)] }, { jobId: name }));
process.on('disconnect', () => process.exit());
process.send('ready');
