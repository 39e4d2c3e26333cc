// What may lie between Brood and a provider, all on loopback.
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { onTestFinished, vi } from 'vitest';

export const PROXY_LOGIN = 'me:p%40ssword';

/** For this test, every name leads to loopback, no proxy is set, and modules are loaded anew. */
export function isolateNetwork() {
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_name, ...rest) => lookup('127.0.0.1', ...rest));
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) {
    for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, undefined);
  }
  vi.resetModules();
  onTestFinished(() => void vi.restoreAllMocks().unstubAllEnvs());
}

export function relay(socket, port) {
  const onward = connect(port, '127.0.0.1');
  socket.pipe(onward).pipe(socket);
  for (const end of [socket, onward]) end.on('error', () => {}).on('close', () => (socket.destroy(), onward.destroy()));
}

/** Listens until the test ends, and gives the port. */
export async function listenForTest(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return server.address().port;
}

/** An HTTP proxy that wants `PROXY_LOGIN`. `tunnels` has the `host:port` of each one that it opened. */
export async function startProxy() {
  const tunnels = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(PROXY_LOGIN))}`) {
      return socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    }
    tunnels.push(url);
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    relay(socket, Number(url.split(':').at(-1)));
  });
  const host = `127.0.0.1:${await listenForTest(server)}`;
  return { host, url: `http://${PROXY_LOGIN}@${host}`, tunnels };
}
