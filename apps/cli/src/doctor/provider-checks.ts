// Asks each provider, with each key that would be used, for something that costs nothing.
import { once } from 'node:events';
import { connectionsTo, endpointOf } from '#agent';
import { type Config, type ModelSettings, resolveApiKey } from '#config';
import { codeOf, messageOf } from '../cli-error.js';
import { fail, type Finding, ok, warn } from './finding.js';

type Endpoint = Awaited<ReturnType<typeof endpointOf>>;

const ANSWER_LIMIT_MS = 10_000;

function probePath({ provider }: ModelSettings, { host, basePath, search }: Endpoint): string {
  // OpenRouter lists its models to anyone.
  const isOpenRouter = provider.id === 'openrouter' || host === 'openrouter.ai';
  const path = isOpenRouter && provider.api !== 'anthropic-messages' ? '/key' : '/models';
  return basePath + path + search;
}

/** A provider's own words are left out, since they may quote the key. */
async function probe(subject: string, model: ModelSettings, endpoint: Endpoint, agentId: string): Promise<Finding> {
  const { origin, host, hasCredentials, headers } = endpoint;
  const request = { origin, path: probePath(model, endpoint), method: 'GET', headers };
  try {
    const dispatcher = await connectionsTo(origin);
    const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
    // undici heeds a signal only once it is connected, and a proxy may never answer.
    const late = once(signal, 'abort').then(() => Promise.reject(new Error('no answer in time')));
    const { statusCode: status, body } = await Promise.race([dispatcher.request({ ...request, signal }), late]);
    body.on('error', () => undefined).destroy();
    const key = `the key of agent ${agentId}`;
    if (status < 300) return ok(subject, hasCredentials ? `${host} accepts ${key}` : `${host} answers without a key`);
    if (status !== 401 && status !== 403)
      return warn(subject, `${host} answered HTTP ${status}, which does not tell whether ${key} works.`);
    if (!hasCredentials) return fail(subject, `${host} wants an API key, and agent ${agentId} has none.`);
    if (status === 401) return fail(subject, `${host} refuses ${key}.`);
    return warn(subject, `${host} does not let ${key} list models (HTTP 403). It may not be able to call them either.`);
  } catch (error) {
    const code = codeOf(error);
    // For a tunnel that a proxy refused, only the message has the proxy's status.
    const reason = typeof code === 'string' && code !== 'UND_ERR_ABORTED' ? code : messageOf(error);
    return fail(subject, `Cannot reach ${host} (${reason}).`);
  }
}

export async function checkProviders(config: Config): Promise<Finding[]> {
  const checks = new Map<string, Finding | Promise<Finding>>();
  for (const agent of config.agents.values()) {
    for (const name of [...agent.model, ...(agent.subagents.model ?? [])]) {
      const model = config.models.find(name);
      if (!model) continue;
      const { provider } = model;
      const subject = `provider ${provider.id}`;
      if (provider.api === 'demo') {
        checks.set(
          subject,
          warn(subject, 'The rule-based demo model is in use. Set an API key, or configure a model.'),
        );
        continue;
      }
      try {
        const endpoint = await endpointOf(model, { apiKey: () => resolveApiKey(config, agent.id, provider) });
        const credentials = JSON.stringify([subject, endpoint.headers]);
        if (!checks.has(credentials)) checks.set(credentials, probe(subject, model, endpoint, agent.id));
      } catch (error) {
        checks.set(subject + messageOf(error), fail(subject, `${name} ${messageOf(error)}.`));
      }
    }
  }
  return Promise.all([...checks.values()].map((check) => Promise.resolve(check)));
}
