// A hosted MCP server behind the official SDK's auth router. Each refresh token works once.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidGrantError, InvalidTokenError, ServerError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { jwtVerify } from "jose";

/**
 * `metadata` replaces what is served at the paths that it names. `needs` gives the scope that a method takes. `machines`
 * holds the secret or public key of each client that may use the client credentials grant, which the router lacks.
 */
export async function hostedServer(space) {
  const app = createMcpExpressApp();
  const url = await space.serve(app);
  const [clients, codes, scopesOf] = [new Map(), new Map(), new Map()];
  const hosted = {
    url,
    access: new Set(),
    refresh: new Set(),
    issued: [],
    seen: [],
    metadata: {},
    clients,
    machines: new Map(),
    needs: {},
    asked: [],
    agents: new Set(),
    lifetime: 3600,
    renewals: 0,
    renewalMs: 0,
    isDown: false,
  };

  function issue(resource, scopes = []) {
    if (resource?.href !== url) throw new InvalidGrantError("wrong resource");
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    scopesOf.set(access_token, scopes).set(refresh_token, scopes);
    hosted.access.add(access_token);
    hosted.refresh.add(refresh_token);
    hosted.issued.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: "Bearer", expires_in: hosted.lifetime };
  }

  const provider = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      registerClient: (client) => clients.set(client.client_id, client) && client,
    },
    async authorize(_client, { codeChallenge, redirectUri, state, scopes }, response) {
      const code = randomUUID();
      codes.set(code, codeChallenge);
      scopesOf.set(code, scopes);
      hosted.asked.push(scopes.join(" "));
      response.redirect(`${redirectUri}?${new URLSearchParams({ code, state })}`);
    },
    challengeForAuthorizationCode: async (_client, code) => codes.get(code),
    exchangeAuthorizationCode: async (_client, code, _verifier, _redirect, resource) =>
      issue(resource, scopesOf.get(code)),
    async exchangeRefreshToken(_client, token, _scopes, resource) {
      hosted.renewals++;
      if (hosted.isDown) throw new ServerError(`down for ${token}`);
      if (!hosted.refresh.delete(token)) throw new InvalidGrantError(`spent: ${token}`);
      await sleep(hosted.renewalMs);
      return issue(resource, scopesOf.get(token));
    },
    async verifyAccessToken(token) {
      if (!hosted.access.has(token)) throw new InvalidTokenError(`unknown: ${token}`);
      return { token, clientId: "c", scopes: scopesOf.get(token) ?? [], expiresAt: Date.now() / 1000 + 60 };
    },
  };

  app.use((request, response, next) => {
    if (request.path !== "/authorize") hosted.agents.add(request.headers["user-agent"]);
    if (request.path in hosted.metadata) return response.json(hosted.metadata[request.path]);
    hosted.seen.push(request.headers.authorization);
    next();
  });
  async function isMachine({ client_id, client_secret, client_assertion }) {
    if (!client_assertion) return client_secret !== undefined && hosted.machines.get(client_id) === client_secret;
    const expected = { subject: "robot", audience: new URL("/", url).href };
    return jwtVerify(client_assertion, hosted.machines.get("robot"), expected).catch(() => false);
  }
  app.post("/token", async (request, response, next) => {
    const body = Object.fromEntries(new URLSearchParams(await text(request)));
    request.body = body;
    if (body.grant_type !== "client_credentials") return next();
    if (!(await isMachine(body))) return response.status(401).json({ error: "invalid_client" });
    hosted.asked.push(body.scope ?? "");
    response.json({ ...issue(new URL(body.resource), body.scope?.split(" ")), refresh_token: undefined });
  });
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL("/", url), resourceServerUrl: new URL(url) }));
  const resourceMetadataUrl = new URL("/.well-known/oauth-protected-resource/mcp", url).href;
  app.use(requireBearerAuth({ verifier: provider, resourceMetadataUrl }));
  app.post("/mcp", async (request, response) => {
    const scope = hosted.needs[request.body.method];
    if (scope && !request.auth.scopes.includes(scope))
      return response.status(403).set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="${scope}"`).end();
    const server = new McpServer({ name: "hosted", version: "1" });
    server.registerTool("a", { description: "Does a." }, () => ({ content: [{ type: "text", text: "ran" }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  return hosted;
}
