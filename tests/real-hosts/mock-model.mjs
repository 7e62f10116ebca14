// A model on loopback that speaks each host's API. It calls one tool if it is offered, then ends the turn.
import { json } from "node:stream/consumers";

const listOf = (value) => (Array.isArray(value) ? value : []);

// For each API: the tools and the tools' results in a request, and the events of an answer, with or without a call.
const anthropic = {
  path: /^\/v1\/messages$/,
  tools: ({ tools }) => listOf(tools),
  results: ({ messages }) =>
    messages.flatMap(({ content }) => listOf(content)).filter(({ type }) => type === "tool_result"),
  answer(tool) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = tool
      ? [
          { type: "tool_use", id: "toolu_1", name: tool.name, input: {} },
          { type: "input_json_delta", partial_json: "{}" },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return [
      {
        type: "message_start",
        message: { id: `msg_${block.type}`, type: "message", role: "assistant", model: "mock", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const openAiResponses = {
  path: /^\/v1\/responses$/,
  tools: ({ tools }) =>
    listOf(tools).flatMap((tool) =>
      tool.type === "namespace" ? tool.tools.map((member) => ({ ...member, namespace: tool.name })) : [tool],
    ),
  results: ({ input }) => input.filter(({ type }) => type === "function_call_output"),
  answer(tool) {
    const item = tool
      ? { type: "function_call", call_id: "call_1", name: tool.name, namespace: tool.namespace, arguments: "{}" }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id: "resp_1" } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: "resp_1" } },
    ];
  },
};

const openAiChat = {
  path: /^\/v1\/chat\/completions$/,
  tools: ({ tools }) => listOf(tools).map((tool) => tool.function),
  results: ({ messages }) => messages.filter(({ role }) => role === "tool"),
  answer(tool) {
    const delta = tool
      ? { tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name: tool.name, arguments: "{}" } }] }
      : { content: "Done." };
    return [{ choices: [{ index: 0, delta, finish_reason: tool ? "tool_calls" : "stop" }] }];
  },
};

const google = {
  path: /:streamGenerateContent$/,
  tools: ({ tools }) => listOf(tools).flatMap(({ functionDeclarations }) => listOf(functionDeclarations)),
  results: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
  answer(tool) {
    const part = tool ? { functionCall: { name: tool.name, args: {} } } : { text: "Done." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

const APIS = [anthropic, openAiResponses, openAiChat, google];

/** Starts the model. It calls the tool whose name ends in `toolName`, since each host adds a prefix of its own. */
export async function mockModel(space, toolName) {
  const requests = [];
  const address = await space.serve(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const [path] = request.url.split("?");
    const body = await json(request);
    const api = APIS.find((candidate) => candidate.path.test(path));
    const tool = api?.tools(body).find(({ name }) => name?.endsWith(toolName));
    const results = api?.results(body) ?? [];
    requests.push({ body, tool, results });

    if (path.endsWith("/count_tokens"))
      return response.writeHead(200, { "Content-Type": "application/json" }).end('{"input_tokens": 1}');
    if (!api) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    for (const event of api.answer(results.length === 0 ? tool : undefined))
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });

  return {
    url: new URL(address).origin,
    key: "made-up-key",
    /** What the model has received since this was last called. */
    takeReceived() {
      const taken = requests.splice(0);
      return {
        requests: taken.length,
        everything: JSON.stringify(taken.map(({ body }) => body)),
        description: taken.find(({ tool }) => tool)?.tool.description,
        result: JSON.stringify(taken.flatMap(({ results }) => results)),
      };
    },
  };
}
