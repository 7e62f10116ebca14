import { timeOf } from "../../logs/filter.js";
import { useField, useNow } from "../controls.js";
import { doubtsAbout, inSlot } from "../files/slots.js";
import { attempt, Empty, Verdict } from "../parts.js";
import { usePage } from "../state.js";
import { ManifestCard } from "./manifest.js";
import { TokenCard } from "./token.js";

export function SignedView() {
  const { files } = usePage();
  const [[typed, timeControl], clock] = [useField("Verify at", "Now; or a date, or Unix seconds"), useNow()];
  const time = attempt(() =>
    !typed ? clock : /^\d+(\.\d+)?$/.test(typed) ? Number(typed) : timeOf("That", typed.replace(" ", "T")) / 1000,
  );
  // Beside a real token, a TRACE vector can only be its context.
  const tokens = inSlot(files, inSlot(files, "token").length > 0 ? "token" : "traceVector");
  const manifests = inSlot(files, "manifest");
  if (tokens.length + manifests.length === 0)
    return <Empty>Add a TRACE token with its context, or a signed manifest with its public key.</Empty>;
  const shared = { now: time.value ?? clock, isTimeTyped: typed !== "", doubts: doubtsAbout(files) };
  return (
    <>
      <div class="controls">{timeControl}</div>
      {time.error && (
        <Verdict ok={undefined} doubts={["there is no time to verify at"]}>
          {time.error}
        </Verdict>
      )}
      {!time.error && tokens.map((file) => <TokenCard key={file.id} file={file} {...shared} />)}
      {!time.error && manifests.map((file) => <ManifestCard key={file.id} file={file} {...shared} />)}
    </>
  );
}
