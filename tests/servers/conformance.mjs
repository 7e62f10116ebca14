// The tools, prompts and resources that the official conformance suite's server scenarios ask for, on the SDK 2.x and in
// both eras. With the argument `http` it serves HTTP on a free port, else stdio.
import { randomBytes, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import * as sdk from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const { inputRequired } = sdk;
const BYTES = Buffer.from("The suite does not decode this.").toString("base64");
const IMAGE = { type: "image", data: BYTES, mimeType: "image/png" };
const text = (value) => ({ type: "text", text: value });
const said = (value) => ({ content: [text(typeof value === "string" ? value : JSON.stringify(value))] });
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded." } });
const messages = (...parts) => ({ messages: parts.map((content) => ({ role: "user", content })) });
const form = (properties) => ({ message: "Fill this in.", requestedSchema: { type: "object", properties } });
const ask = (field, type = "string") => inputRequired.elicit(form({ [field]: { type } }));
const SAMPLING = { messages: [{ role: "user", content: text("Say something.") }], maxTokens: 10 };
const sample = inputRequired.createMessage(SAMPLING);
const states = sdk.createRequestStateCodec({ key: randomBytes(32) });
/** Set when serving HTTP, where a change is announced to every listener and not on the caller's connection. */
let stateless;

/** Asks for each round's inputs in turn, and then gives what `finish` makes of the last answers. */
function inRounds(
  rounds,
  { withState = false, finish = (answers) => said(`state-ok ${JSON.stringify(answers)}`) } = {},
) {
  return async ({ mcpReq }) => {
    let round = (withState && mcpReq.requestState()?.round) || 0;
    if (Object.keys(rounds[round]).every((key) => mcpReq.inputResponses?.[key])) round++;
    if (round === rounds.length) return finish(mcpReq.inputResponses);
    return inputRequired({
      inputRequests: rounds[round],
      ...(withState && { requestState: await states.mint({ round }) }),
    });
  };
}

const elicits =
  (properties) =>
  async ({ mcpReq }) =>
    said(await mcpReq.elicitInput(form(properties)));

const thrice =
  (step) =>
  async ({ mcpReq }) => {
    for (const progress of [0, 50, 100]) await step(mcpReq, progress).then(() => sleep(50));
    return said("Done.");
  };

const logs = thrice((request, progress) => request.log("info", `At ${progress}.`));
const choices = ["a", "b"];
const titled = choices.map((choice) => ({ const: choice, title: choice.toUpperCase() }));

const TOOLS = {
  test_simple_text: () => said("Some text."),
  test_image_content: () => ({ content: [IMAGE] }),
  test_audio_content: () => ({ content: [{ type: "audio", data: BYTES, mimeType: "audio/wav" }] }),
  test_embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
  test_multiple_content_types: () => ({ content: [text("Three kinds."), IMAGE, embedded("test://mixed")] }),
  test_error_handling: () => ({ ...said("It always fails."), isError: true }),
  test_tool_with_logging: logs,
  test_logging_tool: logs,
  test_tool_with_progress: thrice(async ({ notify, _meta: { progressToken } = {} }, progress) => {
    if (progressToken !== undefined)
      await notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } });
  }),
  test_sampling: async ({ mcpReq }) => said(await mcpReq.requestSampling(SAMPLING)),
  test_elicitation: elicits({ username: { type: "string" }, email: { type: "string" } }),
  test_elicitation_sep1034_defaults: elicits({
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
  test_elicitation_sep1330_enums: elicits({
    untitledSingle: { type: "string", enum: choices },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: choices, enumNames: ["A", "B"] },
    untitledMulti: { type: "array", items: { type: "string", enum: choices } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  }),
  test_missing_capability: inRounds([{ sample }]),
  test_streaming_elicitation: inRounds([{ name: ask("name") }]),
  test_input_required_result_elicitation: inRounds([{ user_name: ask("name") }]),
  test_input_required_result_sampling: inRounds([{ capital_question: sample }]),
  test_input_required_result_list_roots: inRounds([{ client_roots: inputRequired.listRoots() }]),
  test_input_required_result_capabilities: inRounds([{ sample }]),
  test_input_required_result_request_state: inRounds([{ confirm: ask("ok", "boolean") }], { withState: true }),
  test_input_required_result_tampered_state: inRounds([{ confirm: ask("ok", "boolean") }], { withState: true }),
  test_input_required_result_multi_round: inRounds([{ step1: ask("name") }, { step2: ask("color") }], {
    withState: true,
  }),
  test_input_required_result_multiple_inputs: inRounds(
    [{ user_name: ask("name"), greeting: sample, client_roots: inputRequired.listRoots() }],
    { withState: true },
  ),
};

/** Tools that are there for their input schemas. */
const SCHEMAS = {
  test_custom_header: { properties: { region: { type: "string", "x-mcp-header": "Region" } } },
  json_schema_2020_12_tool: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    $defs: { address: { $anchor: "addressDef", type: "object" } },
    properties: { address: { $ref: "#/$defs/address" }, phone: { type: "string" }, email: { type: "string" } },
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { required: ["address"] },
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  },
};

function build() {
  const server = new sdk.McpServer(
    { name: "conformance", version: "1.0.0" },
    { capabilities: { logging: {}, resources: { subscribe: true } }, requestState: { verify: states.verify } },
  );
  const about = { description: "For the conformance suite." };
  for (const [name, tool] of Object.entries(TOOLS)) server.registerTool(name, about, tool);
  for (const [name, schema] of Object.entries(SCHEMAS))
    server.registerTool(name, { ...about, inputSchema: sdk.fromJsonSchema({ type: "object", ...schema }) }, said);
  server.registerTool("test_trigger_tool_change", about, () => {
    stateless ? stateless.notify.toolsChanged() : server.sendToolListChanged();
    return said("Announced.");
  });
  server.registerTool("test_trigger_prompt_change", about, () => {
    stateless ? stateless.notify.promptsChanged() : server.sendPromptListChanged();
    return said("Announced.");
  });

  const taking = (shape) => ({ ...about, argsSchema: z.object(shape) });
  const twoWords = taking({ arg1: sdk.completable(z.string(), () => ["paris"]), arg2: z.string() });
  server.registerPrompt("test_simple_prompt", about, () => messages(text("A prompt.")));
  server.registerPrompt("test_prompt_with_arguments", twoWords, (given) => messages(text(JSON.stringify(given))));
  server.registerPrompt("test_prompt_with_image", about, () => messages(IMAGE, text("Look.")));
  server.registerPrompt("test_prompt_with_embedded_resource", taking({ resourceUri: z.string() }), ({ resourceUri }) =>
    messages(embedded(resourceUri), text("Read.")),
  );
  const asking = inRounds([{ user_context: ask("context") }], { finish: () => messages(text("Thanks.")) });
  server.registerPrompt("test_input_required_result_prompt", about, asking);

  const holding =
    (content) =>
    ({ href }) => ({ contents: [{ uri: href, ...content }] });
  server.registerResource("text", "test://static-text", about, holding({ mimeType: "text/plain", text: "Text." }));
  server.registerResource("binary", "test://static-binary", about, holding({ mimeType: "image/png", blob: BYTES }));
  const template = new sdk.ResourceTemplate("test://template/{id}/data", { list: undefined });
  server.registerResource("template", template, about, (uri, { id }) => holding({ text: `Data for ${id}.` })(uri));
  for (const method of ["resources/subscribe", "resources/unsubscribe"])
    server.server.setRequestHandler(method, () => ({}));
  return server;
}

function serveHttp() {
  stateless = sdk.createMcpHandler(build, { legacy: "reject" });
  const sessions = new Map();
  // The handshake era needs sessions, for a client's answer to reach the tool that asked.
  async function newSession() {
    const transport = new sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    await build().connect(transport);
    return transport;
  }
  async function fetch(request) {
    const refusal = sdk.hostHeaderValidationResponse(request, sdk.localhostAllowedHostnames());
    if (refusal) return refusal;
    if (!(await sdk.isLegacyRequest(request))) return stateless.fetch(request);
    return (sessions.get(request.headers.get("mcp-session-id")) ?? (await newSession())).handleRequest(request);
  }
  const listener = createServer(toNodeHandler({ fetch })).listen(0, "127.0.0.1", () =>
    console.error(`listening on http://127.0.0.1:${listener.address().port}`),
  );
}

if (process.argv[2] === "http") serveHttp();
else serveStdio(build);
