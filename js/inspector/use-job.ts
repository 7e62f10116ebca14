import { useEffect, useState } from "preact/hooks";
import type { Jobs } from "./worker.js";

interface Progress<Result> {
  key?: string;
  share?: number;
  result?: Result;
  error?: string;
}

let script: string | undefined;
/** The last outcome of each job, so that coming back to a view does not run it again. */
const finished = new Map<string, Progress<unknown>>();

/** Runs a job in a worker of its own. `key` must differ whenever `input` does. With no input, nothing runs. */
export function useJob<Name extends keyof Jobs>(job: Name, key: string, input: Parameters<Jobs[Name]>[0] | undefined) {
  type State = Progress<Awaited<ReturnType<Jobs[Name]>>>;
  const [state, setState] = useState((finished.get(job) ?? {}) as State);
  const isWanted = input !== undefined;
  useEffect(() => {
    if (!isWanted) return;
    if (finished.get(job)?.key === key) return setState(finished.get(job) as State);
    script ??= URL.createObjectURL(
      new Blob([document.getElementById("program")?.textContent ?? ""], { type: "text/javascript" }),
    );
    const worker = new Worker(script);
    worker.onmessage = ({ data }) => {
      if (data.share === undefined) {
        finished.set(job, { ...data, key });
        worker.terminate();
      }
      setState({ ...data, key });
    };
    worker.onerror = () => setState({ error: "The browser stopped the worker.", key });
    worker.postMessage({ job, input });
    return () => worker.terminate();
  }, [job, key, isWanted]);
  // A verdict on other files must not be shown for these, not even for a moment.
  return isWanted && state.key === key ? state : {};
}
