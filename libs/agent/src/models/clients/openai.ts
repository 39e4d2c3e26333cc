// What the two OpenAI APIs share.
import type OpenAI from 'openai';
import type { InlineImage, ThinkingLevel } from '#contracts';

export const dataUrlOf = ({ mimeType, data }: InlineImage): string => `data:${mimeType};base64,${data}`;

/** 502 for `gpt-5.2`. The o-series lies between GPT-4 and GPT-5. Nothing for other makers' models. */
export function generationOf(modelId: string): number | undefined {
  const [, major, minor = 0] = /(?:^|\/)gpt-(\d)(?:\.(\d+))?/.exec(modelId) ?? [];
  if (major) return Number(major) * 100 + Number(minor);
  return /(?:^|\/)o\d(?:-|$)/.test(modelId) ? 499 : undefined;
}

export function canReason(modelId: string): boolean {
  const generation = generationOf(modelId);
  return generation === undefined || (generation >= 499 && !modelId.includes('-chat'));
}

/** The nearest effort that the model takes. Nothing leaves it to the provider. */
export function effortOf(modelId: string, level: ThinkingLevel | undefined): OpenAI.ReasoningEffort | undefined {
  if (!level || !canReason(modelId)) return undefined;
  const generation = generationOf(modelId);
  if (generation && modelId.includes('-pro')) return level === 'xhigh' && generation >= 502 ? 'xhigh' : undefined;
  const isCodex = modelId.includes('codex');
  switch (level) {
    case 'off':
      if (!generation) return undefined;
      return generation >= 501 && !isCodex ? 'none' : effortOf(modelId, 'minimal');
    case 'minimal':
      return generation === 500 && !isCodex ? 'minimal' : 'low';
    case 'xhigh':
      return generation && generation >= 502 ? 'xhigh' : 'high';
    default:
      return level;
  }
}
