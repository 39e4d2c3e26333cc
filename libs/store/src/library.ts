// The scripts run as one Redis function library, so their shared code is set up once and not at every call.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * When Redis is out of memory it refuses admissions, which take on new work, and still runs transitions, which finish
 * what was accepted and so make room.
 */
const FLAGS = { admissions: '{}', transitions: "{ 'allow-oom' }", queries: "{ 'no-writes' }" };

export type ScriptKind = keyof typeof FLAGS;
export const SCRIPT_KINDS = Object.keys(FLAGS) as ScriptKind[];
export type ScriptName = `${ScriptKind}/${string}`;

export interface Library {
  /** Has a digest of the code, so that two releases can share a Redis during an upgrade. */
  name: string;
  /** Has one function for each kind of script, `<name>_<kind>`, which runs a batch of them. */
  code: string;
}

export const LIBRARY_PREFIX = 'brood_';

// This file runs from src/ in tests, and from dist/ otherwise.
const LUA = fileURLToPath(new URL('../lua/', import.meta.url.replace(/\/dist(?=\/libs\/store\/src\/[^/]+$)/, '')));
const FRAME = 'lib/script';

const read = (name: string): string => readFileSync(`${LUA}${name}.lua`, 'utf8');

const namesIn = (folder: string): string[] =>
  readdirSync(LUA + folder)
    .filter((file) => file.endsWith('.lua'))
    .map((file) => `${folder}/${file.slice(0, -'.lua'.length)}`)
    .sort();

export function assembleLibrary(): Library {
  const shared = namesIn('lib').flatMap((part) => (part === FRAME ? [] : `do\n${read(part)}end`));
  const frame = read(FRAME).replace(/^-- @lib$/m, () => shared.join('\n'));
  const scripts = SCRIPT_KINDS.flatMap(namesIn).map(
    (script) => `scripts['${script}'] = function()\n${read(script)}end`,
  );
  const body = [frame, ...scripts].join('\n');

  const name = LIBRARY_PREFIX + hash('sha1', body).slice(0, 8);
  const functions = Object.entries(FLAGS).map(
    ([kind, flags]) =>
      `redis.register_function({ function_name = '${name}_${kind}', callback = runBatch, flags = ${flags} })`,
  );
  return { name, code: [`#!lua name=${name}`, body, ...functions].join('\n') };
}
