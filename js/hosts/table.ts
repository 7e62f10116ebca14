// Where each host keeps its servers.

export interface Host {
  /** Part of the names of pins, so it must never change. */
  id: string;
  title: string;
  /** The user's own files. Each starts with a folder that `locate.ts` knows. */
  user: string[];
  /** Its files in a project. */
  project: string[];
  /** The paths to its maps of servers. `*` is any member. */
  maps: string[][];
  urlKey: string;
  /** The variable that the host expands to the project's folder. */
  workspace?: string;
}

const USUAL = { maps: [["mcpServers"]], urlKey: "url", project: [] };
const WORKSPACE = `\${workspaceFolder}`;

export const HOSTS: Host[] = [
  {
    ...USUAL,
    id: "claude-desktop",
    title: "Claude Desktop",
    user: ["apps/Claude/claude_desktop_config.json", "claudeStore/Claude/claude_desktop_config.json"],
  },
  {
    ...USUAL,
    id: "claude-code",
    title: "Claude Code",
    user: ["home/.claude.json"],
    project: [".mcp.json"],
    maps: [["mcpServers"], ["projects", "*", "mcpServers"]],
  },
  {
    ...USUAL,
    id: "cursor",
    title: "Cursor",
    user: ["home/.cursor/mcp.json"],
    project: [".cursor/mcp.json"],
    workspace: WORKSPACE,
  },
  {
    ...USUAL,
    id: "vscode",
    title: "VS Code",
    user: ["apps/Code/User/mcp.json", "apps/Code/User/settings.json"],
    project: [".vscode/mcp.json"],
    maps: [["servers"], ["mcp", "servers"]],
    workspace: WORKSPACE,
  },
  {
    ...USUAL,
    id: "windsurf",
    title: "Windsurf",
    user: ["home/.codeium/windsurf/mcp_config.json"],
    urlKey: "serverUrl",
  },
  {
    ...USUAL,
    id: "gemini",
    title: "Gemini CLI",
    user: ["home/.gemini/settings.json"],
    project: [".gemini/settings.json"],
  },
  {
    ...USUAL,
    id: "codex",
    title: "Codex",
    user: ["codex/config.toml"],
    project: [".codex/config.toml"],
    maps: [["mcp_servers"]],
  },
  {
    ...USUAL,
    id: "zed",
    title: "Zed",
    user: ["zed/settings.json"],
    project: [".zed/settings.json"],
    maps: [["context_servers"]],
  },
  {
    ...USUAL,
    id: "opencode",
    title: "opencode",
    user: ["xdg/opencode/opencode.json", "xdg/opencode/opencode.jsonc"],
    project: ["opencode.json", "opencode.jsonc"],
    maps: [["mcp"]],
  },
];

/** For a named file that lies where no host is known to look. */
export const OTHER_HOST: Host = {
  ...USUAL,
  id: "other",
  title: "Other host",
  user: [],
  // opencode's `mcp` is left out, since other hosts keep other things under that name.
  maps: [...new Map(HOSTS.flatMap((host) => host.maps).map((path) => [path.join(), path])).values()].filter(
    (path) => path.join() !== "mcp",
  ),
};
