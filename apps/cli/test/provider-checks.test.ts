import { createServer } from 'node:http';
import { beforeEach, expect, test, vi } from 'vitest';
import { parseConfig } from '#config';
import { isolateNetwork, listenForTest, startProxy } from '../../../test/support/network.ts';

beforeEach(isolateNetwork);

async function check(proxyUrl) {
  const host = `provider.test:${await listenForTest(createServer((_, response) => response.end('{}')))}`;
  vi.stubEnv('HTTP_PROXY', proxyUrl);
  const { checkProviders } = await import('../src/doctor/provider-checks.ts');
  const providers = { lab: { api: 'openai-completions', baseUrl: `http://${host}/v1` } };
  const config = parseConfig({ models: { providers }, agents: { defaults: { model: 'lab/big' } } });
  return { host, findings: await checkProviders(config) };
}

test('the doctor reaches a provider through the proxy that model calls use', async () => {
  const proxy = await startProxy();
  const { host, findings } = await check(proxy.url);
  expect([findings, proxy.tunnels]).toMatchObject([[{ status: 'ok' }], [host]]);
});

test('the doctor says when the proxy refuses', async () => {
  const { findings } = await check((await startProxy()).host);
  expect(findings).toMatchObject([{ status: 'fail', detail: expect.stringContaining('(407)') }]);
});
