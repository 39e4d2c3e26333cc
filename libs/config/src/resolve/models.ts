import { THINKING_LEVELS } from '#contracts';
import type { Context } from '../context.js';
import { type AgentDefaults, type FileContent, type ProviderEntry, SPOKEN_APIS } from '../schema/file-schema.js';
import { keyPath } from '../schema/key-path.js';
import { thinking } from '../schema/values.js';
import type { ModelApi, ModelCatalog, ModelSettings, ProviderSettings } from '../settings.js';
import { BUILT_IN_PROVIDERS, DEMO_MODEL, withV1 } from './built-in-providers.js';

const DEFAULT_CONTEXT_WINDOW = 128_000;
const MAX_NAME_LENGTH = 512;
// A provider that lists no models takes any name that a spawn makes up.
const MAX_REMEMBERED = 1000;

const DEMO: ModelSettings = {
  name: DEMO_MODEL,
  id: 'demo',
  provider: { id: 'demo', api: 'demo', baseUrl: () => '', apiKey: () => undefined, headers: () => ({}) },
  contextWindow: DEFAULT_CONTEXT_WINDOW,
};

/** Ollama's own API is reached through its OpenAI-compatible one. */
const spokenApi = (api: string): ModelApi | undefined =>
  api === 'ollama' ? 'openai-completions' : SPOKEN_APIS.find((spoken) => spoken === api);

function resolveProvider(id: string, entry: ProviderEntry, context: Context): ProviderSettings | undefined {
  const builtIn = BUILT_IN_PROVIDERS.get(id);
  const api = spokenApi(entry.api ?? builtIn?.api ?? 'openai-completions');
  const { baseUrl } = entry;
  const address = baseUrl ? () => context.need(baseUrl) : builtIn && (() => builtIn.baseUrl(context));
  if (!api || !address) {
    const reason = api ? 'it has no baseUrl' : `Brood does not speak the API "${entry.api}"`;
    context.warn(`models.providers.${id} is skipped: ${reason}.`);
    return undefined;
  }
  const isOllama = entry.api === 'ollama' || (id === 'ollama' && api !== 'anthropic-messages');
  return {
    id,
    api,
    baseUrl: isOllama ? () => withV1(address()) : address,
    apiKey: () => context.need(entry.apiKey)?.trim() || undefined,
    headers: () => context.needEach(entry.headers),
    keyVariable: `${id.toUpperCase().replace(/\W/g, '_')}_API_KEY`,
  };
}

export class Catalog implements ModelCatalog {
  readonly #providers = new Map<string, { settings: ProviderSettings; entry: ProviderEntry }>();
  readonly #found = new Map<string, ModelSettings>();
  readonly #aliases = new Map<string, string>();
  readonly #notes: Map<string, NonNullable<AgentDefaults['models']>[string]>;

  constructor(content: FileContent, context: Context) {
    const builtIn = [...BUILT_IN_PROVIDERS.keys()].map((id): [string, ProviderEntry] => [id, {}]);
    for (const [id, entry] of new Map([...builtIn, ...Object.entries(content.models?.providers ?? {})])) {
      const settings = resolveProvider(id, entry, context);
      if (settings) this.#providers.set(id.toLowerCase(), { settings, entry });
    }
    this.#notes = new Map(Object.entries(content.agents?.defaults?.models ?? {}));
    for (const [name, { alias, params }] of this.#notes) {
      if (alias) this.#aliases.set(alias.trim().toLowerCase(), name);
      // OpenClaw passes `params` on to the provider, so other forms of `thinking` are no mistake.
      if (params?.thinking !== undefined && !thinking.safeParse(params.thinking).success) {
        const path = keyPath(['agents', 'defaults', 'models', name, 'params', 'thinking']);
        context.warn(`${path} is ignored: it must be one of ${THINKING_LEVELS.join(', ')}.`);
      }
    }
  }

  find(nameOrAlias: string): ModelSettings | undefined {
    const model = this.#found.get(nameOrAlias) ?? this.#resolve(nameOrAlias);
    if (model && this.#found.size < MAX_REMEMBERED) this.#found.set(nameOrAlias, model);
    return model;
  }

  #resolve(nameOrAlias: string): ModelSettings | undefined {
    const wanted = this.#aliases.get(nameOrAlias.trim().toLowerCase()) ?? nameOrAlias.trim();
    const [, providerId = '', id = ''] = /^([^/]+)\/(\S.*)$/.exec(wanted) ?? [];
    const provider = this.#providers.get(providerId.toLowerCase());
    if (!provider || wanted.length > MAX_NAME_LENGTH) return wanted === DEMO_MODEL ? DEMO : undefined;

    const offered = (provider.entry.models ?? []).map((model) => (typeof model === 'string' ? { id: model } : model));
    const listed = offered.find((model) => model.id === id);
    const api = listed?.api ? spokenApi(listed.api) : provider.settings.api;
    if (!api || (offered.length && !listed)) return undefined;

    const name = `${provider.settings.id}/${id}`;
    const { params } = this.#notes.get(name) ?? {};
    return {
      name,
      id,
      provider: api === provider.settings.api ? provider.settings : { ...provider.settings, api },
      contextWindow:
        listed?.contextWindow ?? BUILT_IN_PROVIDERS.get(provider.settings.id)?.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
      maxTokens: params?.maxTokens ?? listed?.maxTokens,
      cost: listed?.cost && { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...listed.cost },
      thinking: thinking.safeParse(params?.thinking).data,
    };
  }

  /** Completes "<key> …" for a name that `find` does not know. */
  explainUnknown(name: string): string {
    const providers = [...this.#providers.values()];
    const choices = providers.flatMap(({ settings, entry }) =>
      (entry.models?.length ? entry.models : ['<model>']).map(
        (model) => `${settings.id}/${typeof model === 'string' ? model : model.id}`,
      ),
    );
    // Without a "/" it could be a key that was pasted in the wrong place.
    const shown = name.includes('/') || name.length <= 24 ? ` "${name}"` : '';
    return (
      `names an unknown model${shown}. Use one of ${[...choices, ...this.#aliases.keys()].join(', ')}, ` +
      'or add it under models.providers.'
    );
  }
}
