// Brood takes only its types from the providers' SDKs. These tests notice when an SDK starts to address its API otherwise.
import { once } from 'node:events';
import { createServer } from 'node:http';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { callModel, failureOf, KEY, modelAt, requestFor } from './support.js';

const INCIDENTAL = /^(x-stainless-|sec-|user-agent|accept-|connection|content-length)/;

test.each([
  ['openai-completions', '/v1', (options) => new OpenAI(options).chat.completions],
  ['openai-responses', '/v1', (options) => new OpenAI(options).responses],
  ['anthropic-messages', '', (options) => new Anthropic({ ...options, authToken: null }).messages],
])('%s is called at the path and with the headers that its SDK uses', async (api, path, resourceOf) => {
  const seen = [];
  const server = createServer(({ method, url, headers }, response) => {
    seen.push({
      method,
      url,
      headers: Object.fromEntries(Object.entries(headers).filter(([name]) => !INCIDENTAL.test(name))),
    });
    response.writeHead(401).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const baseURL = `http://127.0.0.1:${server.address().port}${path}`;

  await failureOf(
    resourceOf({ baseURL, apiKey: KEY, maxRetries: 0 }).create({ model: 'any', messages: [], stream: true }),
  );
  await failureOf(callModel(requestFor(modelAt(api, baseURL))));
  const [theirs, ours] = seen;
  expect(ours).toMatchObject(theirs);
});
