// Model requests use undici's lowest level. With `fetch`, or an SDK on top of it, a call costs several times as much.
import type { Dispatcher } from 'undici';

let loading: Promise<Dispatcher> | undefined;

/** The process's connections to providers. They follow no redirect, which could carry a key to another host. */
export function connections(): Promise<Dispatcher> {
  // An exchange has time limits of its own.
  return (loading ??= import('undici').then(({ Agent }) => new Agent({ headersTimeout: 0, bodyTimeout: 0 })));
}
