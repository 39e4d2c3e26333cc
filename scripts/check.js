// `npm run check`: format, lint, types, import boundaries, cycles and dead code, side by side. The slowest start first.
import { exec } from 'node:child_process';
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

const CHECKS = [
  'eslint .',
  'tsc --noEmit --incremental false',
  'prettier --check --log-level warn .',
  'knip',
  'depcruise apps libs',
  'tsc -p apps/console',
];

function run(command) {
  return new Promise((resolve) => {
    exec(command, { maxBuffer: 64 * 1024 * 1024 }, (error, stdout, stderr) => {
      console.log(`${error ? 'FAILED' : 'ok'}  ${command}\n${stdout}${stderr}`.trim());
      if (error) process.exitCode = 1;
      resolve();
    });
  });
}

await pLimit(availableParallelism()).map(CHECKS, run);
