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

/** How a model's context window is divided, in tokens. */
export interface Room {
  /** Taken by the system prompt and the tools. */
  fixed: number;
  history: number;
  /** The most that one entry, or the results of one reply together, may take. */
  entry: number;
}

export function roomOf({ contextWindow }: ModelSettings, fixedText: string): Room {
  const fixed = tokensOfText(fixedText);
  const history = Math.floor(Math.max(contextWindow * PROMPT_SHARE - fixed, contextWindow * LEAST_HISTORY_SHARE));
  return { fixed, history, entry: Math.floor(history * ENTRY_SHARE) };
}

const textOfTool = perTool(({ name, description, parameters }) => `\n${name}\n${description}\n${JSON.stringify(parameters)}`);

export function fixedTextOf({ system, tools }: Pick<ModelRequest, 'system' | 'tools'>): string {
  return system + tools.map(textOfTool).join('');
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
