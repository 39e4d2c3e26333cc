import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { beforeEach, expect, test, vi } from 'vitest';
import { textOf } from '#contracts';
import { certificate } from '../../../../test/support/certificate.js';
import { isolateNetwork, listenForTest, PROXY_LOGIN, relay, startProxy } from '../../../../test/support/network.js';
import { failureOf, modelAt, QUICK, requestFor, serve } from './support.js';

const API = 'openai-completions';
const [cert, key] = Object.values(certificate('provider', 'DNS:provider.test,IP:127.0.0.1')).map((path) =>
  readFileSync(path),
);

beforeEach(isolateNetwork);

/** A provider with and without TLS, and a proxy. `ask` takes a scheme and a host. */
async function stage({ trusted = true } = {}) {
  const [provider, proxy] = await Promise.all([serve(API, ['Hello']), startProxy()]);
  const http = Number(new URL(provider.url).port);
  const ports = { http, https: await listenForTest(tls.createServer({ cert, key }, (socket) => relay(socket, http))) };
  // NODE_EXTRA_CA_CERTS is read only when a process starts.
  const { connect } = tls;
  if (trusted) vi.spyOn(tls, 'connect').mockImplementation((options) => connect({ ...options, ca: cert }));
  const { createModelCaller } = await import('../../src/models/call-model.js');
  const ask = async (scheme, host) =>
    textOf(await createModelCaller(QUICK)(requestFor(modelAt(API, `${scheme}://${host}:${ports[scheme]}/v1`))));
  return { provider, proxy, ports, ask };
}

test('a reply streams over TLS, and is asked for uncompressed', async () => {
  const { ask, provider } = await stage();
  expect(await ask('https', '127.0.0.1')).toBe('Hello');
  expect(provider.requests[0].headers['accept-encoding']).toBe('identity');
});

test.each([
  ['from an unknown authority', false, 'provider.test', 'DEPTH_ZERO_SELF_SIGNED_CERT'],
  ['for another name', true, 'other.test', 'ERR_TLS_CERT_ALTNAME_INVALID'],
])('a server with a certificate %s gets no request', async (_what, trusted, host, code) => {
  const { ask, provider } = await stage({ trusted });
  expect((await failureOf(ask('https', host))).message).toContain(code);
  expect(provider.requests).toEqual([]);
});

test.each([
  ['HTTPS_PROXY', 'https', 'http://'],
  ['https_proxy', 'https', ''],
  ['HTTP_PROXY', 'http', 'http://'],
  ['HTTP_PROXY', 'https', 'http://'],
])('%s carries %s', async (variable, scheme, proxyScheme) => {
  const { ask, proxy, ports, provider } = await stage();
  vi.stubEnv(variable, `${proxyScheme}${PROXY_LOGIN}@${proxy.host}`);
  expect(await ask(scheme, 'provider.test')).toBe('Hello');
  expect(proxy.tunnels).toEqual([`provider.test:${ports[scheme]}`]);
  expect(provider.requests[0].headers).not.toHaveProperty('proxy-authorization');
});

test('loopback and the hosts in NO_PROXY are reached directly', async () => {
  const { ask, proxy, ports } = await stage();
  vi.stubEnv('HTTP_PROXY', proxy.url).stubEnv('NO_PROXY', 'other.test, .inside.test');
  for (const host of ['127.0.0.1', 'localhost', 'lab.inside.test', 'provider.test']) await ask('http', host);
  expect(proxy.tunnels).toEqual([`provider.test:${ports.http}`]);
});

test('loopback is reached even if the proxy is of a kind that cannot be used', async () => {
  const { ask, proxy } = await stage();
  vi.stubEnv('HTTPS_PROXY', `socks5h://${proxy.host}`);
  expect(await ask('http', '127.0.0.1')).toBe('Hello');
});

test.each([
  ['refuses the login', (host) => `http://me:wrong-secret@${host}`, '(407)'],
  ['has no valid address', () => 'http://me:wrong-secret@', 'HTTPS_PROXY'],
])('a proxy that %s is named, without its password', async (_what, address, words) => {
  const { ask, proxy } = await stage();
  vi.stubEnv('HTTPS_PROXY', address(proxy.host));
  const { message } = await failureOf(ask('https', 'provider.test'));
  expect(message).toContain(words);
  expect(message).not.toContain('wrong-secret');
});
