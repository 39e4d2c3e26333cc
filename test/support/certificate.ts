import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './processes.ts';

/** The paths of a certificate and its key. It is signed by itself, so that it is its own authority. */
export function certificate(name, validFor = 'IP:127.0.0.1') {
  const folder = scratchFolder();
  const [cert, key] = ['crt', 'key'].map((kind) => join(folder, `${name}.${kind}`));
  const kind = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'];
  const names = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${validFor}`];
  execFileSync('openssl', ['req', '-x509', ...kind, ...names, '-out', cert, '-keyout', key], { stdio: 'pipe' });
  return { cert, key };
}
