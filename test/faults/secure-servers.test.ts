import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { credsAuthenticator, nkeys } from 'nats';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectionOptions, inspectNats } from '#bus';
import { readEnvironment } from '#config';
import { inspectRedis } from '#store';
import { certificate } from '../support/certificate.ts';
import { ownBrood } from '../support/fixture-brood.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { startNats, startRedis } from '../support/servers.ts';
import { midRun } from './support.ts';

const PASSWORD = 'p@ss/w:rd-7c1e55';
const login = `brood:${encodeURIComponent(PASSWORD)}`;
const folder = scratchFolder();

const [server, client, stranger] = ['server', 'client', 'stranger'].map((name) => certificate(name));
let nats, redis, env;

beforeAll(async () => {
  const tlsPort = await freePort();
  const natsTls = ['--tlsverify', '--tlscert', server.cert, '--tlskey', server.key, '--tlscacert', client.cert];
  const redisTls = ['--tls-cert-file', server.cert, '--tls-key-file', server.key, '--tls-ca-cert-file', client.cert];
  const redisUsers = ['--user', 'default', 'off', '--user', 'brood', 'on', `>${PASSWORD}`, '~brood:*', '+@all'];
  nats = await startNats([...natsTls, '--user', 'brood', '--pass', PASSWORD]);
  redis = await startRedis(['--port', 0, '--tls-port', tlsPort, ...redisTls, ...redisUsers]);
  env = {
    BROOD_NATS_URL: `tls://${login}@127.0.0.1:${nats.port}`,
    BROOD_REDIS_URL: `rediss://${login}@127.0.0.1:${tlsPort}/2`,
  };
  for (const name of ['NATS', 'REDIS']) {
    Object.assign(env, {
      [`BROOD_${name}_CA`]: server.cert,
      [`BROOD_${name}_CERT`]: client.cert,
      [`BROOD_${name}_KEY`]: client.key,
    });
  }
});
afterAll(() => Promise.all([nats?.stop(), redis?.stop()]));

test.each([
  ['NATS', (variables) => inspectNats(readEnvironment(variables).nats), /Authorization Violation/],
  ['REDIS', (variables) => inspectRedis(readEnvironment(variables).redis), /WRONGPASS/],
])(
  '%s: a wrong password, and a server that the authority has not signed, are refused',
  async (name, inspect, refusal) => {
    const url = `BROOD_${name}_URL`;
    await expect(inspect(env)).resolves.toHaveProperty('version');
    await expect(inspect({ ...env, [url]: env[url].replace(login, 'brood:wrong') })).rejects.toThrow(refusal);
    await expect(inspect({ ...env, [`BROOD_${name}_CA`]: stranger.cert })).rejects.toThrow(/self.signed/);
  },
);

test('a run goes through servers that demand passwords and client certificates, and no password is logged', async () => {
  const chatConnection = connectionOptions(readEnvironment(env).nats);
  const brood = await ownBrood({ nats, redis, env, chatConnection });
  await (await midRun(brood)).endsOnce();
  expect(brood.log()).not.toContain('7c1e55');
});

function signedJwt(issuer, subject, claims) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const body = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...claims, version: 2 } };
  const text = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(body)}`;
  return `${text}.${Buffer.from(issuer.sign(Buffer.from(text))).toString('base64url')}`;
}

test('a run goes through a NATS that demands a credentials file', async () => {
  const [operator, system, account, user] = ['Operator', 'Account', 'Account', 'User'].map((kind) =>
    nkeys[`create${kind}`](),
  );
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, wildcards: true };
  const jetstream = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };
  const settings = {
    operator: signedJwt(operator, operator, { type: 'operator' }),
    system_account: system.getPublicKey(),
    resolver: 'MEMORY',
    resolver_preload: {
      [system.getPublicKey()]: signedJwt(operator, system, { type: 'account', limits }),
      [account.getPublicKey()]: signedJwt(operator, account, { type: 'account', limits: { ...limits, ...jetstream } }),
    },
  };
  const block = (title, text) => `-----BEGIN ${title}-----\n${text}\n------END ${title}------\n\n`;
  const credentials =
    block('NATS USER JWT', signedJwt(account, user, { type: 'user', ...unlimited })) +
    block('USER NKEY SEED', Buffer.from(user.getSeed()));
  writeFileSync(join(folder, 'nats.conf'), JSON.stringify(settings, null, 2));
  writeFileSync(join(folder, 'brood.creds'), credentials);

  const guarded = await startNats(['--config', join(folder, 'nats.conf')]);
  const brood = await ownBrood({
    nats: guarded,
    env: { BROOD_NATS_CREDS: join(folder, 'brood.creds') },
    chatConnection: { servers: guarded.url, authenticator: credsAuthenticator(Buffer.from(credentials)) },
  });
  await expect(inspectNats({ urls: [guarded.url], tls: {} })).rejects.toThrow(/Authorization Violation/);
  await (await midRun(brood)).endsOnce();
});
