// The `nats` package reads only the host and port of a URL, so the rest is spelt out here, for services and adapters.
import { checkServerIdentity, type PeerCertificate } from 'node:tls';

interface Certificates {
  ca?: string;
  cert?: string;
  key?: string;
}

export interface NatsAddressOptions {
  servers: string[];
  user?: string;
  pass?: string;
  token?: string;
  tls?: Certificates & { checkServerIdentity: typeof checkServerIdentity };
}

/** The package gives TLS no name for a server that it reaches by IP address, and Node then expects `localhost`. */
function identityCheck(urls: URL[]): typeof checkServerIdentity {
  const hosts = urls.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ''));
  return (name: string, certificate: PeerCertificate) => {
    const problems = (name === 'localhost' ? hosts : [name]).map((host) => checkServerIdentity(host, certificate));
    return problems.includes(undefined) ? undefined : problems[0];
  };
}

export function natsOptionsOf(urls: URL[], certificates: Certificates = {}): NatsAddressOptions {
  const login = urls.find((url) => url.username);
  const [user, pass] = [login?.username, login?.password].map((part) => (part ? decodeURIComponent(part) : undefined));
  const isSecure = urls.some((url) => url.protocol === 'tls:') || certificates.ca || certificates.cert;
  return {
    servers: urls.map((url) => url.host),
    ...(pass ? { user, pass } : user && { token: user }),
    ...(isSecure && { tls: { ...certificates, checkServerIdentity: identityCheck(urls) } }),
  };
}
