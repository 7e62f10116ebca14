import type { Clock } from "../core/generated.js";

export const clock: Clock = {
  timestamp: () => new Date().toISOString(),
  milliseconds: () => performance.now(),
};
