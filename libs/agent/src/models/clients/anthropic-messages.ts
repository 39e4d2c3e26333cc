import type Anthropic from '@anthropic-ai/sdk';
import type { Block } from '#contracts';
import type { Draft, TokenCounts } from '../draft.js';
import type { Exchange, ModelClient } from '../exchange.js';
import type { CallResult, Message } from '../history.js';
import { requestWriter } from '../per-tool.js';
import { thinkingParams } from './anthropic-thinking.js';

type WireBlock = Anthropic.TextBlockParam | Anthropic.ToolResultBlockParam;
type WireReplyBlock =
  | Anthropic.TextBlockParam
  | Anthropic.ToolUseBlockParam
  | Anthropic.ThinkingBlockParam
  | Anthropic.RedactedThinkingBlockParam;
type WireMessage = { role: 'user'; content: WireBlock[] } | { role: 'assistant'; content: WireReplyBlock[] };

const CACHED = { type: 'ephemeral' } as const;
const REDACTED = 'redacted:';
const MAX_PAUSES = 5;

const jsonOf = requestWriter<Anthropic.Tool>(({ name, description, parameters }) => ({
  name,
  description,
  input_schema: { ...parameters, type: 'object' },
}));

export const callMessages: ModelClient = async (exchange) => {
  const { draft, prompt } = exchange;
  const body = bodyOf(exchange);
  // A paused reply goes on when it is sent back as it stands.
  for (let pauses = 0; pauses <= MAX_PAUSES; pauses++) {
    const content = draft.blocks.flatMap(blockToWire);
    const messages = content.length > 0 ? [...body.messages, { role: 'assistant' as const, content }] : body.messages;
    const reader = new EventReader(draft);
    const json = jsonOf({ ...body, messages }, prompt.tools);
    await exchange.stream<Anthropic.RawMessageStreamEvent>('/messages', json, (event) => reader.read(event));
    if (!reader.isPaused) return;
  }
  draft.stop = 'length';
};

function bodyOf(exchange: Exchange): Anthropic.MessageCreateParamsStreaming {
  const { model, prompt } = exchange;
  const messages = messagesToWire(prompt.messages);
  // The last mark writes the cache. The one before it finds the previous request's, however much came since.
  for (const { content } of messages.filter((message) => message.role === 'user').slice(-2)) {
    const last = content.at(-1);
    if (last) last.cache_control = CACHED;
  }
  return {
    model: model.id,
    stream: true,
    system: /\S/.test(prompt.system) ? [{ type: 'text', text: prompt.system, cache_control: CACHED }] : undefined,
    messages,
    ...thinkingParams(exchange),
  };
}

function messagesToWire(messages: Message[]): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      wire.push({ role: 'assistant', content: message.blocks.flatMap(blockToWire) });
      continue;
    }
    const content: WireBlock[] =
      message.role === 'user' ? [{ type: 'text', text: message.text }] : message.results.map(resultToWire);
    const last = wire.at(-1);
    if (last?.role === 'user') last.content.push(...content);
    else wire.push({ role: 'user', content });
  }
  return wire;
}

function blockToWire(block: Block): WireReplyBlock[] {
  switch (block.type) {
    case 'text':
      return /\S/.test(block.text) ? [{ type: 'text', text: block.text }] : [];
    case 'toolCall':
      return [
        { type: 'tool_use', id: block.id, name: block.name, input: JSON.parse(block.arguments || '{}', wellFormed) },
      ];
    case 'thinking': {
      const { text, signature } = block;
      if (signature?.startsWith(REDACTED))
        return [{ type: 'redacted_thinking', data: signature.slice(REDACTED.length) }];
      return signature ? [{ type: 'thinking', thinking: text, signature }] : [];
    }
  }
}

/** Half a surrogate pair, even as an escape, makes the whole request invalid JSON to Anthropic. */
const wellFormed = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? value.toWellFormed() : value;

function resultToWire({ callId, text, images, isError }: CallResult): Anthropic.ToolResultBlockParam {
  // An error result may hold only text.
  const shown = (isError ? [] : images).map(({ mimeType, data }) => ({
    type: 'image' as const,
    source: { type: 'base64' as const, media_type: mimeType as Anthropic.Base64ImageSource['media_type'], data },
  }));
  return {
    type: 'tool_result',
    tool_use_id: callId,
    content: [{ type: 'text', text }, ...shown],
    is_error: isError || undefined,
  };
}

class EventReader {
  isPaused = false;
  readonly #blockAt = new Map<number, Block>();
  /** The counts of the requests before a pause. */
  readonly #before: TokenCounts;
  readonly #counts = { uncached: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

  constructor(private readonly draft: Draft) {
    this.#before = { ...draft.tokens };
  }

  read(event: Anthropic.RawMessageStreamEvent): void {
    if (event.type === 'message_start') this.count(event.message.usage);
    if (event.type === 'content_block_start') this.open(event.index, event.content_block);
    if (event.type === 'content_block_delta') this.extend(this.#blockAt.get(event.index), event.delta);
    if (event.type === 'message_delta') {
      this.count(event.usage);
      this.finish(event.delta.stop_reason);
    }
  }

  private open(index: number, start: Anthropic.ContentBlock): void {
    const { draft } = this;
    if (start.type === 'text') draft.say(start.text);
    if (start.type === 'redacted_thinking') draft.openThinking().signature = REDACTED + draft.count(start.data);
    if (start.type === 'thinking') {
      const block = Object.assign(draft.openThinking(), { signature: start.signature });
      draft.append(block, start.thinking ?? '');
      this.#blockAt.set(index, block);
    }
    if (start.type === 'tool_use') {
      const call = draft.openCall(start.id ?? '', start.name);
      // Anthropic streams the input. Some compatible servers send it whole.
      if (Object.keys(start.input ?? {}).length > 0) draft.append(call, JSON.stringify(start.input));
      this.#blockAt.set(index, call);
    }
  }

  private extend(block: Block | undefined, delta: Anthropic.RawContentBlockDelta): void {
    const { draft } = this;
    if (delta.type === 'text_delta') draft.say(delta.text);
    if (delta.type === 'input_json_delta' && block) draft.append(block, delta.partial_json);
    if (delta.type === 'thinking_delta' && block) draft.append(block, delta.thinking);
    if (delta.type === 'signature_delta' && block?.type === 'thinking') {
      block.signature = (block.signature ?? '') + draft.count(delta.signature);
    }
  }

  /** Each report is a running total, and may leave out what has not changed. */
  private count(usage: Partial<Anthropic.MessageDeltaUsage> | undefined): void {
    const counts = this.#counts;
    counts.uncached = usage?.input_tokens || counts.uncached;
    counts.output = usage?.output_tokens || counts.output;
    counts.cacheRead = usage?.cache_read_input_tokens || counts.cacheRead;
    counts.cacheWrite = usage?.cache_creation_input_tokens || counts.cacheWrite;
    const { tokens } = this.draft;
    tokens.input = this.#before.input + counts.uncached + counts.cacheRead + counts.cacheWrite;
    tokens.output = this.#before.output + counts.output;
    tokens.cacheRead = this.#before.cacheRead + counts.cacheRead;
    tokens.cacheWrite = this.#before.cacheWrite + counts.cacheWrite;
  }

  private finish(reason: Anthropic.StopReason | null): void {
    const { draft } = this;
    if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') draft.stop = 'length';
    else if (reason === 'refusal') draft.stop = 'refusal';
    // A pause after a call of our tools ends the reply: their results come next.
    else if (reason === 'pause_turn' && !draft.blocks.some(({ type }) => type === 'toolCall')) this.isPaused = true;
    else if (reason) draft.stop = 'end';
  }
}
