import { readFileSync } from 'node:fs';
import { credsAuthenticator, type ConnectionOptions } from 'nats';
import { ConfigError, type NatsSettings } from '#config';
import { natsOptionsOf } from '#contracts/nats-address';

function readSetting(variable: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new ConfigError(
      `${variable} names ${file}, which cannot be read (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
}

export function connectionOptions({ urls, credentialsFile, tls }: NatsSettings): ConnectionOptions {
  const pem = (variable: string, file?: string): string | undefined => file && readSetting(variable, file).toString();
  const certificates = {
    ca: pem('BROOD_NATS_CA', tls.caFile),
    cert: pem('BROOD_NATS_CERT', tls.certFile),
    key: pem('BROOD_NATS_KEY', tls.keyFile),
  };
  const servers = urls.map((url) => new URL(url));
  return {
    ...natsOptionsOf(servers, certificates),
    ...(credentialsFile && { authenticator: credsAuthenticator(readSetting('BROOD_NATS_CREDS', credentialsFile)) }),
    timeout: 5000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5000,
    ignoreAuthErrorAbort: true,
    noAsyncTraces: true,
  };
}
