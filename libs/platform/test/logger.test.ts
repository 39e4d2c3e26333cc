import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

const LOGGER = new URL('../../../dist/libs/platform/src/logger.js', import.meta.url);

test.each(['process.exit(1)', 'throw new Error()', ''])(
  'the last lines are written when a process ends by %j',
  (end) => {
    const program = `
    const logger = (await import('${LOGGER}')).createLogger('test', 'info');
    logger.info('one');
    logger.warn('two');
    ${end}`;
    const { stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', program], { encoding: 'utf8' });
    expect(stdout.match(/.+/g).map((line) => JSON.parse(line).msg)).toEqual(['one', 'two']);
  },
);
