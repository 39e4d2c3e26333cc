import { hash } from 'node:crypto';

/** The same UUID for the same parts, so that a repeated request names what the first one made. */
export function stableUuid(...parts: (string | number | undefined)[]): string {
  const hex = hash('sha256', JSON.stringify(parts));
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
