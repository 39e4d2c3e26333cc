import { defineConfig } from 'vitest/config';

const conditions = ['brood-source', 'node', 'import', 'default'];
const ALL = ['{apps,libs}/*/test/**/*.test.ts', 'test/**/*.test.ts'];
const RULES = ['libs/{contracts,domain}/test/**/*.test.ts'];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    projects: [
      // Tests of pure rules leave nothing behind, so they can share their imports.
      { extends: true, test: { name: 'rules', include: RULES, isolate: false } },
      { extends: true, test: { name: 'system', include: ALL, exclude: RULES } },
    ],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
  },
});
