export const OLDEST_VERSIONS = { 'nats-server': '2.9', 'redis-server': '7.0' } as const;

const numbersOf = (version: string): number[] => version.split('.').map((part) => parseInt(part, 10));

export function isAtLeast(version: string, oldest: string): boolean {
  const numbers = numbersOf(version);
  const differences = numbersOf(oldest).map((least, place) => (numbers[place] ?? 0) - least);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}
