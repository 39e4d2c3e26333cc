import type OpenAI from 'openai';
import type { Block } from '#contracts';
import type { Exchange, ModelClient } from '../exchange.js';
import type { CallResult, Message } from '../history.js';
import { requestWriter } from '../per-tool.js';
import { ChunkReader } from './completion-chunks.js';
import type { Chunk, Echo } from './completion-chunks.js';
import { dataUrlOf, effortOf, generationOf } from './openai.js';

type WireMessage = OpenAI.ChatCompletionMessageParam;

const jsonOf = requestWriter<OpenAI.ChatCompletionTool>(({ name, description, parameters }) => ({
  type: 'function',
  function: { name, description, parameters },
}));

export const callCompletions: ModelClient = async (exchange) => {
  const json = jsonOf(bodyOf(exchange), exchange.prompt.tools);
  const reader = new ChunkReader(exchange.draft);
  try {
    await exchange.stream<Chunk>('/chat/completions', json, (chunk) => reader.read(chunk));
  } finally {
    reader.sign();
  }
};

function bodyOf(exchange: Exchange): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, prompt, endpoint } = exchange;
  const generation = generationOf(model.id);
  // From GPT-5.4 on, OpenAI allows tools together with reasoning only on its Responses API.
  const mustNotReason = endpoint.host === 'api.openai.com' && prompt.tools.length > 0 && (generation ?? 0) >= 504;
  const limit = model.maxTokens && exchange.outputLimit(model.maxTokens);
  const system: WireMessage[] = prompt.system ? [{ role: 'system', content: prompt.system }] : [];
  return {
    model: model.id,
    stream: true,
    stream_options: { include_usage: true },
    messages: [...system, ...prompt.messages.flatMap(toWire)],
    reasoning_effort: effortOf(model.id, mustNotReason ? 'off' : prompt.thinking),
    max_completion_tokens: generation ? limit : undefined,
    max_tokens: generation ? undefined : limit,
  };
}

function toWire(message: Message): WireMessage[] {
  switch (message.role) {
    case 'user':
      return [{ role: 'user', content: message.text }];
    case 'assistant':
      return [assistantToWire(message.blocks)];
    case 'results':
      return resultsToWire(message.results);
  }
}

function assistantToWire(blocks: Block[]): WireMessage {
  const thinking = blocks.find((block) => block.type === 'thinking');
  const echo = JSON.parse(thinking?.signature ?? '{}') as Echo;
  const calls = blocks
    .filter((block) => block.type === 'toolCall')
    .map((call, position) => ({
      type: 'function' as const,
      id: call.id,
      function: { name: call.name, arguments: call.arguments },
      extra_content: echo.extras?.[position],
    }));
  return {
    role: 'assistant',
    content: blocks.map((block) => (block.type === 'text' ? block.text : '')).join('') || null,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...(echo.field && { [echo.field]: thinking?.text }),
    ...(echo.details && { reasoning_details: echo.details }),
  };
}

/** A tool message holds only text, so images follow in a user message. */
function resultsToWire(results: CallResult[]): WireMessage[] {
  const messages = results.map(({ callId, text }): WireMessage => ({
    role: 'tool',
    tool_call_id: callId,
    content: text,
  }));
  const content = results.flatMap(({ callId, images }) =>
    images.flatMap((image): OpenAI.ChatCompletionContentPart[] => [
      { type: 'text', text: `An image from tool call ${callId}:` },
      { type: 'image_url', image_url: { url: dataUrlOf(image) } },
    ]),
  );
  return content.length > 0 ? [...messages, { role: 'user', content }] : messages;
}
