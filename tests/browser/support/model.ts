import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

export interface Message {
  role: string;
  content: string;
}

export interface ChatRequest {
  messages: Message[];
  tools: { function: { name: string } }[];
}

/** What the model does on one turn. */
export interface Turn {
  text?: string;
  calls?: [name: string, args: object][];
  usage?: [input: number, output: number];
  /** It writes its text and never finishes. */
  hangs?: boolean;
  /** It writes its text and drops the connection. */
  breaks?: boolean;
  /** A refusal, with its `error` and `headers`. */
  status?: number;
  error?: string;
  headers?: Record<string, string>;
}

const FORMATS: Record<string, (turn: Turn) => string[]> = {
  "/api/chat": ollama,
  "/v1/chat/completions": completions,
  "/v1/responses": responses,
  "/v1/messages": anthropic,
};

/** An endpoint that speaks every provider's format and plays a script, one entry to a request. */
export class ScriptedModel {
  origin = "";
  script: (Turn | ((request: ChatRequest) => Turn))[] = [];
  requests: ChatRequest[] = [];
  /** The same requests, as they arrived. */
  bodies: string[] = [];
  authorizations: (string | undefined)[] = [];
  openReplies = 0;
  allowsPages = true;
  /** If set, any other is refused. */
  key?: string;

  listener = async (request: IncomingMessage, response: ServerResponse) => {
    if (!this.allowsPages) return response.writeHead(403).end();
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader(
      "Access-Control-Allow-Headers",
      request.headers["access-control-request-headers"] ?? "",
    );
    response.setHeader("Access-Control-Expose-Headers", "Retry-After");
    if (request.method === "OPTIONS") return response.end();
    const refuse = ({ status = 400, error = "scripted failure", headers }: Turn) =>
      response.writeHead(status, headers).end(JSON.stringify({ error }));
    const { authorization } = request.headers;
    if (this.key && authorization !== `Bearer ${this.key}`) {
      return refuse({ status: 401, error: `${authorization} is wrong` });
    }
    if (request.url === "/api/tags") return response.end('{"models": [{"name": "scripted"}]}');
    if (request.url?.startsWith("/v1/models")) return response.end('{"data": [{"id": "scripted"}]}');
    const format = FORMATS[request.url ?? ""];
    if (!format || request.method !== "POST") return refuse({ status: 404 });

    const raw = await text(request);
    const body = JSON.parse(raw) as ChatRequest;
    this.bodies.push(raw);
    this.requests.push(body);
    this.authorizations.push(authorization);
    const next = this.script.shift() ?? { status: 400 };
    const turn = typeof next === "function" ? next(body) : next;
    if (turn.status) return refuse(turn);

    this.openReplies += 1;
    response.on("close", () => this.openReplies--);
    const pieces = format(turn);
    for (const piece of turn.hangs || turn.breaks ? pieces.slice(0, -1) : pieces) response.write(piece);
    if (turn.breaks) response.write("\n", () => response.destroy());
    else if (!turn.hangs) response.end();
  };
}

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;

function words(turn: Turn) {
  return (turn.text?.split(/(?= )/) ?? []).map((content) => ({ content }));
}

function ollama(turn: Turn) {
  const tool_calls = turn.calls?.map(([name, args]) => ({ function: { name, arguments: args } }));
  const lines = [...words(turn), { tool_calls }].map((message) => ({ message, done: false }));
  const last = {
    done: true,
    done_reason: "stop",
    prompt_eval_count: turn.usage?.[0],
    eval_count: turn.usage?.[1],
  };
  return [...lines, last].map((line) => `${JSON.stringify(line)}\n`);
}

function completions(turn: Turn) {
  const fragments = (turn.calls ?? []).flatMap(([name, args], index) => [
    { index, id: crypto.randomUUID(), function: { name } },
    ...[...JSON.stringify(args)].map((letter) => ({ index, function: { arguments: letter } })),
  ]);
  const deltas = [...words(turn), ...fragments.map((fragment) => ({ tool_calls: [fragment] }))];
  const choices = [...deltas.map((delta) => ({ delta })), { finish_reason: "stop" }];
  const usage = { prompt_tokens: turn.usage?.[0], completion_tokens: turn.usage?.[1] };
  return choices.map((choice) => event({ choices: [choice], usage }));
}

function responses(turn: Turn) {
  const calls = (turn.calls ?? []).map(([name, args]) => ({
    type: "function_call",
    call_id: crypto.randomUUID(),
    name,
    arguments: JSON.stringify(args),
  }));
  const message = { type: "message", role: "assistant", content: [{ type: "output_text", text: turn.text }] };
  const items = [
    { type: "reasoning", encrypted_content: "signed" },
    ...(turn.text ? [message] : []),
    ...calls,
  ];
  const usage = { input_tokens: turn.usage?.[0], output_tokens: turn.usage?.[1] };
  return [
    ...words(turn).map(({ content }) => ({ type: "response.output_text.delta", delta: content })),
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { usage } },
  ].map(event);
}

function anthropic(turn: Turn) {
  const blocks = [
    [{ type: "thinking", thinking: "" }, { signature: "signed" }],
    [{ type: "text", text: "" }, ...words(turn).map(({ content }) => ({ text: content }))],
    ...(turn.calls ?? []).map(([name, args]) => [
      { type: "tool_use", id: crypto.randomUUID(), name, input: {} },
      { partial_json: JSON.stringify(args) },
    ]),
  ];
  const usage = { input_tokens: turn.usage?.[0], output_tokens: turn.usage?.[1] };
  return [
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    ]),
    { type: "message_delta", delta: { stop_reason: turn.calls ? "tool_use" : "end_turn" }, usage },
  ].map(event);
}
