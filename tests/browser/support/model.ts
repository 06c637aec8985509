import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";

export interface Message {
  role: string;
  content: string;
}

export interface ChatRequest {
  messages: Message[];
  tools: { function: { name: string } }[];
}

/** What the model does on one turn. With `hangs`, it writes its text and never finishes. */
export interface Turn {
  text?: string;
  calls?: [name: string, args: object][];
  hangs?: boolean;
  status?: number;
}

/** An endpoint that speaks both providers' formats and plays a script, one entry to a request. */
export class ScriptedModel {
  origin = "";
  script: (Turn | ((request: ChatRequest) => Turn))[] = [];
  requests: ChatRequest[] = [];
  authorizations: (string | undefined)[] = [];
  openReplies = 0;

  listener = async (request: IncomingMessage, response: ServerResponse) => {
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader("Access-Control-Allow-Headers", "Content-Type, Authorization");
    if (request.method === "OPTIONS") return response.end();
    if (request.url === "/api/tags") return response.end('{"models": [{"name": "scripted"}]}');
    if (request.url === "/v1/models") return response.end('{"data": [{"id": "scripted"}]}');

    const body = (await json(request)) as ChatRequest;
    this.requests.push(body);
    this.authorizations.push(request.headers.authorization);
    const next = this.script.shift() ?? { status: 400 };
    const turn = typeof next === "function" ? next(body) : next;
    if (turn.status) return response.writeHead(turn.status).end('{"error": "scripted failure"}');

    this.openReplies += 1;
    response.on("close", () => this.openReplies--);
    const pieces = request.url === "/api/chat" ? ollama(turn) : openAi(turn);
    for (const piece of turn.hangs ? pieces.slice(0, -1) : pieces) response.write(piece);
    if (!turn.hangs) response.end();
  };
}

function words(turn: Turn) {
  return (turn.text?.split(/(?= )/) ?? []).map((content) => ({ content }));
}

function ollama(turn: Turn) {
  const tool_calls = turn.calls?.map(([name, args]) => ({ function: { name, arguments: args } }));
  const lines = [...words(turn), { tool_calls }].map((message) => ({ message, done: false }));
  return [...lines, { done: true, done_reason: "stop" }].map((line) => `${JSON.stringify(line)}\n`);
}

function openAi(turn: Turn) {
  const fragments = (turn.calls ?? []).flatMap(([name, args], index) => [
    { index, id: crypto.randomUUID(), function: { name } },
    ...[...JSON.stringify(args)].map((letter) => ({ index, function: { arguments: letter } })),
  ]);
  const deltas = [...words(turn), ...fragments.map((fragment) => ({ tool_calls: [fragment] }))];
  const choices = [...deltas.map((delta) => ({ delta })), { finish_reason: "stop" }];
  return choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`);
}
