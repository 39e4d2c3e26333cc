// Model requests go out through `node:http`. With `fetch`, or an SDK on top of it, a call costs several times as much.
import { request as httpRequest, type ClientRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Endpoint } from './endpoint.js';

const CONNECT_MS = 10_000;

/** Follows no redirect, which could carry the key to another host. */
export function post({ address, basePath, search, headers }: Endpoint, path: string, json: string): ClientRequest {
  const { protocol, hostname, port } = address;
  const send = protocol === 'https:' ? httpsRequest : httpRequest;
  const request = send({ protocol, hostname, port, path: basePath + path + search, method: 'POST', headers });
  if (!request.reusedSocket) request.once('socket', (socket) => giveUpUnlessConnected(request, socket));
  return request.end(json);
}

function giveUpUnlessConnected(request: ClientRequest, socket: IncomingMessage['socket']): void {
  if (!socket.connecting) return;
  const giveUp = (): void => void request.destroy(Object.assign(new Error('No connection'), { code: 'ETIMEDOUT' }));
  const timer = setTimeout(giveUp, CONNECT_MS).unref();
  socket.once('connect', () => clearTimeout(timer));
}
