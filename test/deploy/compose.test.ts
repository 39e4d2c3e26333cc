import { readdirSync, writeFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../support/processes.ts';
import { until } from '../support/wait.ts';
import { composeUp } from './compose.ts';
import { readRepositoryFile, UNMOUNTED_DATA } from './containers.ts';
import { ALERTS, metricsIn, PANEL_QUERIES } from './monitoring.ts';

let stack;
beforeAll(async () => void (stack = await composeUp()), 120_000);
afterAll(() => stack?.stop());

test("a task runs through the compose file's services, from the workers' volume to the archivers'", async () => {
  expect(new Set(stack.services.map(({ name }) => name)).size).toBe(5);
  expect(await stack.service('spawn-gateway').brood('run', 'Summarize the workspace')).toContain('Found in hive four');
  const transcripts = () =>
    readdirSync(stack.volume('transcripts'), { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  await until('the transcripts of the run and its child', () => transcripts().length >= 2);
  expect(readdirSync(UNMOUNTED_DATA)).toEqual([]);
});

test("a batch in the gateway's container has somewhere to write", async () => {
  const file = join(scratchFolder(), 'tasks.jsonl');
  writeFileSync(file, '"Say hello"');
  expect(await stack.service('spawn-gateway').brood('run', '--batch', file)).toContain('"success"');
  expect(readdirSync(UNMOUNTED_DATA)).toEqual([]);
});

test('both servers want their password', async () => {
  const answers = stack.servers.map(async ({ port }) => {
    const socket = createConnection(port, '127.0.0.1').end('PING\r\n');
    return (await socket.toArray()).join('');
  });
  expect(await Promise.all(answers)).toEqual([
    expect.stringContaining('"auth_required":true'),
    expect.stringContaining('NOAUTH'),
  ]);
});

test('the dashboard and the alerts use only metrics that the services serve', async () => {
  const pages = await Promise.all(stack.services.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));
  const served = [...pages.join('\n').matchAll(/^# TYPE (\w+) (\w+)$/gm)].flatMap(([, name, type]) =>
    type === 'histogram' ? [`${name}_bucket`, `${name}_count`, `${name}_sum`] : [name],
  );
  const used = [...PANEL_QUERIES, ...ALERTS.map(({ expr }) => expr)].map(metricsIn);
  expect(used.filter((names) => names.length === 0)).toEqual([]);
  expect(used.flat().filter((name) => !served.includes(name))).toEqual([]);
});

test('the runbook has a section for each alert', () => {
  const sections = readRepositoryFile('docs/runbook.md').match(/(?<=^### )Brood\w+$/gm);
  expect(sections).toEqual(ALERTS.map(({ alert }) => alert));
});

test("the image's health check follows the service, which stops cleanly on SIGTERM", async () => {
  const worker = stack.service('run-worker');
  expect(await worker.isHealthy()).toBe(true);
  expect(await worker.stop('SIGTERM')).toBe(0);
  expect(await worker.isHealthy()).toBe(false);
});
