import { verifyManifest } from "../../api/signed-objects.js";
import { type TokenMismatch, type TokenOptions, verifyToken } from "../../api/token.js";
import { core } from "../../core/instance.js";
import { jsonOf, type Loaded, ofKind, textOf } from "../files.js";
import { attempt, Empty, Table, Text, useChoice, useField, Verdict } from "../parts.js";

const DEFAULT_WINDOW = 300;

function Age({ age, window }: { age: number; window: number }) {
  const words = age < 0 ? `${Math.round(-age)} s in the future` : `${Math.round(age)} s old`;
  return (
    <label>
      {words}, in a window of {window} s<progress max={window} value={Math.max(0, age)} />
    </label>
  );
}

function Mismatch({ mismatch: { component, cause, changed, added, removed } }: { mismatch: TokenMismatch }) {
  const tools = Object.entries({ changed, added, removed }).flatMap(([how, names]) =>
    names.map((name) => `${name} was ${how}`),
  );
  const words = {
    drift: `The catalog drifted: ${tools.join("; ")}.`,
    wrong_subject: "This is another server's catalog: it has no tool in common with yours.",
    not_observed: "The presented catalog is not the one that the issuer observed.",
    unknown: "Choose the held and the presented catalog to see which tool explains it.",
  };
  return (
    <p>
      <code>
        <Text of={component} />
      </code>{" "}
      <Text of={words[cause]} />
    </p>
  );
}

function TokenCard({ token, files, now: typed }: { token: Loaded; files: Loaded[]; now: number | undefined }) {
  const catalogs = ofKind(files, "catalog");
  const [held, heldControl] = useChoice("Held catalog", catalogs, undefined);
  const [presented, presentedControl] = useChoice("Presented catalog", catalogs, undefined);
  const [vector, own] = [
    jsonOf(textOf(token)) as TokenOptions & { envelope_b64?: string; context?: object },
    ofKind(files, "context").at(-1),
  ];
  const context = own?.bytes ?? vector.context;
  const now = typed ?? (own ? undefined : vector.now) ?? Math.floor(Date.now() / 1000);
  const options = {
    now,
    proof: own ? undefined : vector.proof,
    catalog: held?.bytes,
    presented: held && presented?.bytes,
  };
  const { value: verdict, error } = attempt(
    () => context && verifyToken(vector.envelope_b64 ?? token.bytes, context, options),
  );
  const {
    iat = 0,
    exp = 0,
    components = [],
  } = (verdict?.claims ?? {}) as { iat?: number; exp?: number; components?: Record<string, unknown>[] };
  const rows = components.map((component) =>
    ["component_id", "component_type", "status", "observed_digest"].map((name) => (
      <Text key={name} of={component[name] ?? ""} />
    )),
  );
  return (
    <section class="card">
      <h3>
        Token <Text of={token.name} />
      </h3>
      <div class="controls">
        {heldControl}
        {presentedControl}
      </div>
      {verdict ? (
        <Verdict ok={verdict.ok}>
          {verdict.message} <code>{verdict.token}</code>
        </Verdict>
      ) : (
        <Verdict ok={undefined}>{error ?? "Not verified. Add the relying party's context."}</Verdict>
      )}
      {verdict && !own && (
        <Verdict ok={undefined}>
          The context and time come from this same file, so this is a test and no reason to trust it.
        </Verdict>
      )}
      {verdict?.mismatch && <Mismatch mismatch={verdict.mismatch} />}
      {verdict?.claims && (
        <>
          <Age age={now - iat} window={exp - iat} />
          <Table label="Components" head={["Component", "Type", "Status", "Observed digest"]} rows={rows} />
        </>
      )}
    </section>
  );
}

function ManifestCard({ manifest, files, now }: { manifest: Loaded; files: Loaded[]; now: number | undefined }) {
  const [catalog, catalogControl] = useChoice("Served catalog", ofKind(files, "catalog"), undefined);
  const [serverId, serverControl] = useField("Expected server id", "Any");
  const options = { publicKeys: ofKind(files, "key").map(({ bytes }) => bytes), serverId: serverId || undefined, now };
  const { value: verdict, error } = attempt(() => {
    const alone = verifyManifest(textOf(manifest), options);
    if (!catalog || !alone.manifest) return alone;
    const tools = core((wasm) => wasm.toolViews(catalog.bytes, "file", "full"));
    return verifyManifest(textOf(manifest), {
      ...options,
      tool: tools.find(({ name }) => name === alone.manifest?.tool_name)?.json ?? {},
    });
  });
  const rows = ["server_id", "tool_name", "definition_digest"].map((name) => [
    name,
    <Text key={name} of={verdict?.manifest?.[name] ?? "none"} />,
  ]);
  return (
    <section class="card">
      <h3>
        Manifest <Text of={manifest.name} />
      </h3>
      <div class="controls">
        {catalogControl}
        {serverControl}
      </div>
      {verdict ? (
        <Verdict ok={verdict.ok}>
          {verdict.message} <code>{verdict.code}</code>
        </Verdict>
      ) : (
        <Verdict ok={undefined}>Not verified. {error}</Verdict>
      )}
      {verdict?.manifest && (
        <>
          <Age age={verdict.ageSeconds ?? 0} window={DEFAULT_WINDOW} />
          <Table label="Claims" head={["Claim", "Value"]} rows={rows} />
        </>
      )}
    </section>
  );
}

export function SignedView({ files }: { files: Loaded[] }) {
  const [time, timeControl] = useField("Verify at (Unix seconds)", "Now");
  const [signed, now] = [ofKind(files, "token", "manifest"), time ? Number(time) : undefined];
  if (signed.length === 0)
    return <Empty>Add a TRACE token with its context, or a signed manifest with its public key.</Empty>;
  return (
    <>
      <div class="controls">{timeControl}</div>
      {signed.map((file) =>
        file.kind === "token" ? (
          <TokenCard key={file.id} token={file} files={files} now={now} />
        ) : (
          <ManifestCard key={file.id} manifest={file} files={files} now={now} />
        ),
      )}
    </>
  );
}
