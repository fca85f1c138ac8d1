/** One RPC method: the envelopes of its request and its response. Either may have a body of bytes besides. */
export interface Method<Request, Response = Nothing> {
  readonly request: Request;
  readonly response: Response;
}

export type Nothing = Record<never, never>;

export interface RegionRequest {
  /** The region's id. A server that does not serve it, or a row outside it, answers NOT_SERVING: locate it again. */
  readonly region: string;
}
