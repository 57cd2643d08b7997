// @ts-check
// The static site's drawings, by fingerprint. Each stroke makes a version, and only undo history is evicted.
import { runTransaction } from "./database.js";

const MAX_HISTORY_LENGTH = 100;
const HISTORY_KEY = "history"; // Its value lists the superseded versions' fingerprints, oldest first.
const VERSION_1_KEY = "fosmo-site-drawings"; // In local storage: { version: 1, drawings: { d<fingerprint>: text } }.

/**
 * The fingerprint of the pinned model's drawing. See `to_pin` in settings/url_codec.py.
 * @param {Record<string, string>} query
 */
const getPinnedFingerprint = (query) => query["pin"]?.match(/(?:^|,)file:(\w+)/)?.[1];

/**
 * @param {string} fingerprint
 * @returns {string | undefined}
 */
function readVersion1(fingerprint) {
  try {
    return JSON.parse(localStorage.getItem(VERSION_1_KEY) ?? "").drawings[`d${fingerprint}`];
  } catch {
    return undefined;
  }
}

/**
 * The stored drawings that `query` names, as text by fingerprint.
 * @param {Record<string, string>} query
 */
export async function loadDrawings(query) {
  const fingerprints = [query["file"], getPinnedFingerprint(query)].flatMap((fingerprint) => (fingerprint && fingerprint !== HISTORY_KEY ? [fingerprint] : []));
  const entries = fingerprints.map(async (fingerprint) => {
    const text = await runTransaction("drawings", "readonly", (store) => store.get(fingerprint)).catch(() => undefined);
    return [fingerprint, text ?? readVersion1(fingerprint)];
  });
  return Object.fromEntries((await Promise.all(entries)).filter(([, text]) => text));
}

/**
 * Stores a new version. The version that `parentQuery` shows becomes undo history, unless it is pinned.
 * Rejects if the browser refuses to store it.
 * @param {string} fingerprint
 * @param {string} text
 * @param {Record<string, string>} parentQuery
 */
export function saveDrawing(fingerprint, text, parentQuery) {
  return runTransaction("drawings", "readwrite", (store) => {
    const request = store.get(HISTORY_KEY);
    request.addEventListener("success", () => {
      const superseded = new Set([...(request.result ?? []), parentQuery["file"]]);
      const retained = [fingerprint, getPinnedFingerprint(parentQuery)];
      const history = [...superseded].filter((each) => each && !retained.includes(each));
      for (const evicted of history.slice(0, -MAX_HISTORY_LENGTH)) store.delete(evicted);
      store.put(history.slice(-MAX_HISTORY_LENGTH), HISTORY_KEY);
    });
    return store.put(text, fingerprint);
  });
}
