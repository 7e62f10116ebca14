import type { PolicySource, PolicySources, PolicySummary } from "./generated.js";
import { core } from "./instance.js";

export const policiesOf = (sources: PolicySource[]): PolicySources => ({
  sources,
  // Asking for the time zone costs a few milliseconds, which most starts can do without.
  utcOffsetMinutes: sources.length > 0 ? -new Date().getTimezoneOffset() : 0,
});

export const summaryOf = (policies: PolicySources): PolicySummary => core((wasm) => wasm.policySummary(policies));
