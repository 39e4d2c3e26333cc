// The floor: the workload's model calls, with Brood's prompts and tools, by plain `fetch`. Nothing is stored.
import { once } from 'node:events';

const [{ modelUrl, parent, child, receipt, announce }] = await once(process, 'message');

async function ask({ system, tools }, messages) {
  const response = await fetch(`${modelUrl}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      model: 'large',
      stream: true,
      tools,
      messages: [{ role: 'system', content: system }, ...messages],
    }),
  });
  const events = (await response.text()).split('\n\n').filter((event) => event.startsWith('data: {'));
  return events.map((event) => JSON.parse(event.slice(6)))[0].choices[0].delta;
}

const announceOf = ({ content }) => ({ role: 'user', content: announce.replace(/FOUND_\w+/, content) });

async function chat(name) {
  const messages = [{ role: 'user', content: name }];
  const children = [];
  for (;;) {
    const reply = await ask(parent, messages);
    if (!reply.tool_calls) return reply.content;
    messages.push(reply);
    for (const { id, function: call } of reply.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: call.name === 'sessions_spawn' ? receipt : 'ok' });
      if (call.name === 'sessions_spawn') {
        children.push(ask(child, [{ role: 'user', content: `[Subagent Task]\n${JSON.parse(call.arguments).task}` }]));
      } else messages.push(...(await Promise.all(children)).map(announceOf));
    }
  }
}

process.on('message', async ({ name }) => process.send({ name, answer: await chat(name) }));
process.on('disconnect', () => process.exit());
process.send('ready');
