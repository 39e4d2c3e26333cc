// Model requests use undici's lowest level. With `fetch`, or an SDK on top of it, a call costs several times as much.
import type { Dispatcher } from 'undici';
import { Failure } from './failure.js';

// An exchange has time limits of its own.
const NO_TIME_LIMITS = { headersTimeout: 0, bodyTimeout: 0 };
/** To a proxy, these would mean its own machine. */
const THIS_MACHINE = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

let loading: Promise<Dispatcher> | undefined;

/** The process's connections to providers. They follow no redirect, which could carry a key to another host. */
export function connections(): Promise<Dispatcher> {
  return (loading ??= open());
}

async function open(): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  const direct = new Agent(NO_TIME_LIMITS);
  const proxies = { httpProxy: proxyIn('HTTP_PROXY'), httpsProxy: proxyIn('HTTPS_PROXY') };
  if (!proxies.httpProxy && !proxies.httpsProxy) return direct;
  try {
    const proxied = new EnvHttpProxyAgent({ ...NO_TIME_LIMITS, ...proxies });
    return direct.compose(
      (dispatch) => (request, handler) =>
        THIS_MACHINE.test(new URL(request.origin!).hostname)
          ? dispatch(request, handler)
          : proxied.dispatch(request, handler),
    );
  } catch {
    // The error quotes the address, which may hold a password.
    throw new Failure('refused', 'cannot be called: HTTPS_PROXY or HTTP_PROXY is not the address of a proxy');
  }
}

/** As curl reads it: the lower-case name wins, and the scheme may be left out. */
function proxyIn(variable: string): string {
  const address = (process.env[variable.toLowerCase()] || process.env[variable] || '').trim();
  return !address || address.includes('://') ? address : `http://${address}`;
}
