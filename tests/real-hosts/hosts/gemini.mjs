/** @type {import("./index.mjs").RealHost} */
export const gemini = {
  name: "gemini",
  package: "@google/gemini-cli",
  version: "0.72.0",
  program: "gemini",
  machineSettings: "/etc/gemini-cli",
  scopes: ["project", "user"],
  findsProjectAbove: false,

  variables: ({ url, key }) => ({
    GEMINI_API_KEY: key,
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
  }),

  local: (command) => command,
  hosted: ({ url, token }) => [url, "--transport", "http", "--header", `Authorization: Bearer ${token}`],

  async setUp(user, scope, server) {
    user.write("user/.gemini/settings.json", {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    });
    await user.host("mcp", "add", "--scope", scope, "notes", ...server);
  },

  prompt: ["-m", "gemini-2.5-flash", "--yolo", "-p", "hi"],
};
