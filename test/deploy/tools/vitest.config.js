// `npm run check:deploy`. These checks need programs that `npm test` does not: see docs/deployment.md.
import base from '../../../vitest.config.js';

export default {
  ...base,
  test: {
    ...base.test,
    projects: undefined,
    include: ['test/deploy/tools/*.check.ts'],
    maxWorkers: 1,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
};
