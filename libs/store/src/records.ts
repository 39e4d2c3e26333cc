// The records as the scripts store them, as far as TypeScript reads them, and what the rest of Brood gets instead.
import { NO_USAGE } from '#contracts';
import type { AnnounceState, Budget, Outcome, Route, RunState, RunSummary, Runtime, Usage } from '#contracts';
import type { SessionFacts, SessionProfile } from '#domain';

/** Lua writes an empty list as `{}`. */
export type LuaList<T> = T[] | Record<string, never>;
export const listOf = <T>(list: LuaList<T>): T[] => (Array.isArray(list) ? list : []);

/** What a spawn fixes for every run of its session. */
export interface RunTerms {
  source: 'subagent' | 'cron';
  runtime: Runtime;
  model: string;
  label?: string;
  taskName?: string;
  timeoutMs?: number;
  budget?: Budget;
  cleanup: 'keep' | 'delete';
}

export interface RunRecord extends RunTerms {
  id: string;
  sequence: number;
  sessionKey: string;
  sessionId: string;
  agentId: string;
  depth: number;
  requester?: string;
  root: string;
  parentId?: string;
  task: string;
  warning?: string;
  route?: Route;
  private?: boolean;
  trace?: string;
  state: RunState;
  outcome?: Outcome;
  error?: string;
  usage?: Usage;
  announce: AnnounceState;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  timeline: RunSummary['timeline'];
}

/** A session that may not exist yet. */
export interface SessionDraft extends SessionFacts {
  id: string;
  pool: string;
}

/** As much of a session as a turn or an announce needs. */
export interface SessionBrief extends SessionFacts {
  id: string;
  root: string;
  requester?: string;
}

export interface Session extends SessionBrief, SessionDraft {
  /** Nearest first. */
  ancestors: string[];
  /** Its unended run, or else its last one. */
  runId?: string;
  /** Where a top-level session was last used from. */
  route?: Route;
  usage?: Usage;
  /** Why a top-level session's last turn failed. */
  failure?: string;
  visible?: boolean;
  archivedAt?: number;
  updatedAt: number;
}

/** Scripts never look into a profile, and keeping it as text spares its empty lists. */
export type Stored<Shape extends SessionFacts> = Omit<Shape, 'profile'> & { profile: string };

export interface SessionRecord extends Omit<Stored<Session>, 'ancestors'> {
  ancestors: LuaList<string>;
}

export interface Binding {
  route: Route;
  /** 0 is no limit. */
  idleMs: number;
  maxAgeMs: number;
}

export const storedDraft = (draft: SessionDraft): object => ({ ...draft, profile: JSON.stringify(draft.profile) });

export function briefOf(stored: Stored<SessionBrief>): SessionBrief {
  const { key, id, agentId, depth, root, requester } = stored;
  return { key, id, agentId, depth, root, requester, profile: JSON.parse(stored.profile) as SessionProfile };
}

export function sessionOf(record: SessionRecord): Session {
  return { ...record, profile: JSON.parse(record.profile) as SessionProfile, ancestors: listOf(record.ancestors) };
}

export function summaryOf(run: RunRecord): RunSummary {
  return {
    runId: run.id,
    childSessionKey: run.sessionKey,
    sessionId: run.sessionId,
    requesterSessionKey: run.requester ?? null,
    rootSessionKey: run.root,
    parentRunId: run.parentId ?? null,
    agentId: run.agentId,
    depth: run.depth,
    source: run.source,
    runtime: run.runtime,
    model: run.model,
    label: run.label ?? null,
    taskName: run.taskName ?? null,
    task: run.task,
    state: run.state,
    outcome: run.outcome ?? null,
    error: run.error ?? null,
    usage: run.usage ?? NO_USAGE,
    announce: run.announce,
    createdAt: run.createdAt,
    startedAt: run.startedAt ?? null,
    endedAt: run.endedAt ?? null,
    timeline: run.timeline,
  };
}

const TASK_START_CHARS = 200;

/** A run keeps only the start of its task. The whole of it is in the transcript. */
export const taskStart = (task: string): string => task.trimStart().slice(0, TASK_START_CHARS);
