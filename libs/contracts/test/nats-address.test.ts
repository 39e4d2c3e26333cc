import { expect, test } from 'vitest';
import { natsOptionsOf } from '#contracts/nats-address';

const optionsOf = (...urls) => natsOptionsOf(urls.map((url) => new URL(url)));

test('credentials come from the first URL that has some, and a lone name is a token', () => {
  expect(optionsOf('nats://a:1', 'nats://ada:p%40ss@b:2')).toEqual({
    servers: ['a:1', 'b:2'],
    user: 'ada',
    pass: 'p@ss',
  });
  expect(optionsOf('nats://s3cret@a:1')).toEqual({ servers: ['a:1'], token: 's3cret' });
});

test('a server that is reached by address must have a certificate for that address', () => {
  const { checkServerIdentity } = optionsOf('tls://192.0.2.1:4222').tls;
  const check = (subjectaltname) => checkServerIdentity('localhost', { subject: {}, subjectaltname });
  expect(check('IP Address:192.0.2.1')).toBeUndefined();
  expect(check('DNS:localhost')).toBeInstanceOf(Error);
});
