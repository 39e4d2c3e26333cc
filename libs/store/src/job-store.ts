import type { Refusal, Route } from '#contracts';
import type { Schedule } from '#domain';
import type { Limits } from './limits.js';
import { listOf, type LuaList } from './records.js';
import { refusalOf, type Refused } from './refusals.js';
import type { Scripts } from './scripts.js';
import type { Lease } from './turn-store.js';

export interface Job {
  id: string;
  sessionKey: string;
  route?: Route;
  label?: string;
  task: string;
  schedule: Schedule;
  /** The next firing. */
  dueAt: number;
  /** By the clock of Redis, when it was read. */
  isDue?: boolean;
}

const MAX_JOBS_PER_SESSION = 100;

export class JobStore {
  constructor(
    private readonly scripts: Scripts,
    private readonly limits: Limits,
  ) {}

  async add(lease: Lease, job: Omit<Job, 'sessionKey' | 'route'>): Promise<Job | Refusal> {
    const args = { ...lease, job, maxJobs: MAX_JOBS_PER_SESSION };
    const result = await this.scripts.run<{ job: Job } | Refused>('admissions/add-job', args);
    return 'refused' in result ? refusalOf(result, this.limits) : result.job;
  }

  async get(id: string): Promise<Job | undefined> {
    return (await this.read({ id }))[0];
  }

  async ofSession(sessionKey: string): Promise<Job[]> {
    return (await this.read({ sessionKey })).sort((a, b) => a.dueAt - b.dueAt);
  }

  /** Moves on from the firing at `dueAt`. Without `nextAt` the job is done. */
  advance(id: string, dueAt: number, nextAt?: number): Promise<boolean> {
    return this.scripts.run('transitions/advance-job', { id, dueAt, nextAt });
  }

  /** False unless the session has such a job. */
  remove(id: string, sessionKey: string): Promise<boolean> {
    return this.scripts.run('transitions/advance-job', { id, sessionKey });
  }

  private async read(which: { id: string } | { sessionKey: string }): Promise<Job[]> {
    const found = await this.scripts.run<LuaList<{ job: Job; isDue: boolean }>>('queries/read-jobs', which);
    return listOf(found).map(({ job, isDue }) => ({ ...job, isDue }));
  }
}
