import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAtLeast } from '../src/servers/versions.ts';

test('versions are compared by their numbers, not by their digits', () => {
  const number = fc.nat(12);
  fc.assert(
    fc.property(fc.tuple(number, number, number), fc.tuple(number, number), (version, oldest) => {
      const isLater = version[0] === oldest[0] ? version[1] >= oldest[1] : version[0] > oldest[0];
      expect(isAtLeast(version.join('.'), oldest.join('.'))).toBe(isLater);
    }),
  );
});

test.each([
  ['2.10.0-RC.3', true],
  ['2.8.4', false],
  ['', false],
  ['unknown', false],
])('%j is at least 2.9: %s', (version, expected) => expect(isAtLeast(version, '2.9')).toBe(expected));
