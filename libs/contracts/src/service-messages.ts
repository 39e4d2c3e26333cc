// The messages between Brood's own services. Work carries only ids; the store has the rest.
import { IsBoolean, IsIn, IsInt, IsObject, IsOptional, IsString, Max, Min } from 'class-validator';
import { RouteMessage } from './channel-messages.js';
import type { Route } from './route.js';
import { IsNested } from './validation.js';

/** The lanes admitted a turn of this session. */
export class TurnMessage {
  @IsString() sessionKey!: string;
}

/** A run ended, and a session is owed its announce. */
export class EndedMessage {
  @IsString() runId!: string;
}

/** The delivery at the head of this route's queue is due. */
export class DeliverMessage {
  @IsString() routeKey!: string;
}

/** For the worker that holds the turn with this token. */
export class InterruptMessage {
  @IsString() token!: string;
  @IsIn(['abort', 'steer']) reason!: 'abort' | 'steer';
}

/** A spawn by a turn, which proves itself with its token, or by a cron job. */
export class SpawnMessage {
  /** Makes the request safe to repeat. */
  @IsString() requestId!: string;
  @IsString() requesterKey!: string;
  @IsObject() arguments!: Record<string, unknown>;
  @IsOptional() @IsString() token?: string;
  /** The session as that turn has it from the store, which spares the gateway a read. */
  @IsOptional() @IsObject() requester?: object;
  @IsOptional() @IsNested(RouteMessage) route?: Route;
  @IsOptional() @IsBoolean() cron?: boolean;
  @IsOptional() @IsString() trace?: string;
}

export class LoadTranscriptMessage {
  @IsString() sessionId!: string;
}

export const MAX_PAGE_ENTRIES = 500;

/** Up to `limit` entries that end just above position `before`, or `offset` entries above the end. */
export class ReadTranscriptMessage {
  @IsString() sessionId!: string;
  @IsInt() @Min(1) @Max(MAX_PAGE_ENTRIES) limit!: number;
  @IsOptional() @IsInt() @Min(0) before?: number;
  @IsOptional() @IsInt() @Min(0) offset?: number;
}
