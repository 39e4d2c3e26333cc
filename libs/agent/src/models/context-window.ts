import { hash } from 'node:crypto';
import type { ModelSettings } from '#config';
import type { Entry, SummaryEntry } from '#contracts';
import type { ModelRequest } from './model.js';
import { perTool } from './per-tool.js';
import { sum, tokensOfEntry, tokensOfText } from './tokens.js';

/** The rest is left for the reply, and for the error in our estimates. */
const PROMPT_SHARE = 0.8;
/** What history gets even if the system prompt and the tools alone fill the window. */
const LEAST_HISTORY_SHARE = 0.2;
const ENTRY_SHARE = 0.6;

type FixedPart = Pick<ModelRequest, 'system' | 'tools'>;

/** How a model's context window is divided, in tokens. */
export interface Room {
  /** Taken by the system prompt and the tools. */
  fixed: number;
  history: number;
  /** The most that one entry, or the results of one reply together, may take. */
  entry: number;
}

const summaryOfTool = perTool(({ name, description, parameters }) => {
  const text = `\n${name}\n${description}\n${JSON.stringify(parameters)}`;
  return { tokens: tokensOfText(text), digest: hash('sha256', text, 'base64url').slice(0, 12) };
});

export function roomOf({ contextWindow }: ModelSettings, { system, tools }: FixedPart): Room {
  const fixed = tokensOfText(system) + sum(tools, (tool) => summaryOfTool(tool).tokens);
  const history = Math.floor(Math.max(contextWindow * PROMPT_SHARE - fixed, contextWindow * LEAST_HISTORY_SHARE));
  return { fixed, history, entry: Math.floor(history * ENTRY_SHARE) };
}

/** A short name for all that comes before the history in a prompt. */
export function prefixOf({ system, tools }: FixedPart, settings: unknown[]): string {
  const digests = tools.map((tool) => summaryOfTool(tool).digest).join();
  return hash('sha256', JSON.stringify(settings) + digests + system, 'base64url').slice(0, 16);
}

/** The latest summary, and the entries that it does not stand for. */
export function liveEntries(entries: Entry[]): { summary?: SummaryEntry; live: Entry[] } {
  const summary = entries.findLast((entry) => entry.role === 'summary');
  const start = summary ? Math.max(0, entries.lastIndexOf(summary) - summary.keep) : 0;
  return { summary, live: entries.slice(start).filter(({ role }) => role !== 'summary' && role !== 'harness') };
}

/** Roughly what a transcript takes of a context window, with its latest summary applied. */
export function estimateTokens(entries: Entry[]): number {
  const { summary, live } = liveEntries(entries);
  return (summary ? tokensOfEntry(summary) : 0) + sum(live, tokensOfEntry);
}
