import type { LoggerService } from '@nestjs/common';
import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';

/** Only these fields: clients hang whole requests on their errors, credentials included. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, message: error.message, code: (error as NodeJS.ErrnoException).code, stack: error.stack };
}

/** The lines of one round of the event loop share a write, also at exit. Only a killed process loses them. */
function openOutput(file?: string): DestinationStream {
  const output = destination({ dest: file ?? process.stdout.fd, mkdir: true, sync: true, mode: 0o600 });
  // A full disk or a closed pipe must not take the service down.
  output.on('error', () => undefined);
  const lines: string[] = [];
  const flush = (): void => void output.write(lines.splice(0).join(''));
  process.on('exit', flush);
  return { write: (line) => void (lines.push(line) === 1 && setImmediate(flush)) };
}

export function createLogger(service: string, level: string, file?: string): Logger {
  return pino(
    {
      level,
      base: { service },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    openOutput(file),
  );
}

/** Nest's start-up chatter is only worth reading when debugging. */
export const nestLogger = (logger: Logger): LoggerService => ({
  log: (message: unknown) => logger.debug(String(message)),
  warn: (message: unknown) => logger.warn(String(message)),
  error: (error: unknown) => logger.error({ err: error }, 'Nest reported an error'),
});
