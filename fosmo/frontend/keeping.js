// Keeps the visitor's files and drawings in this browser's IndexedDB (see dashboard/state/persistence.py).
import { same } from "./common.js";

const LARGEST_FILE = 50 << 20;
const FORGET_MARKER = "forgotten"; // the key of the record whose token changes whenever a tab deletes everything
const offered = new Map(); // the files that the visitor has handed to an upload box, by name and size
const unsaved = new Set(); // the names of the files that could not be stored, and "drawn" for the latest drawing
const otherTabs = new BroadcastChannel("fosmo-forget");
let queue = Promise.resolve(); // one thing at a time, in order
let forgotten = null;
let knownToken; // the marker's token when this tab last read it
let unacknowledgedToken = null; // another tab's token, until the server has cleared this tab's session
let failure = null; // "full" or "refused": why the latest write failed
let repeatUpdate;
let answered = { found: [], missing: [], lacking: [], unsaved: [], failure: null, forgotten: null, hasRecords: false, upload: null, drawn: null, prediction: null };

const finished = (request) => new Promise((onsuccess, reject) => Object.assign(request, { onsuccess, onerror: () => reject(request.error) })).then(() => request.result);
let opened;

// Runs `action` on both stores in one transaction. A full store aborts it only when it commits.
async function transact(mode, action) {
  let transaction;
  try {
    opened ??= finished(
      Object.assign(indexedDB.open("fosmo", 1), {
        onupgradeneeded: ({ target }) => ["records", "contents"].forEach((each) => target.result.createObjectStore(each)),
      }),
    );
    transaction = (await opened).transaction(["records", "contents"], mode);
  } catch (error) {
    opened = undefined; // Clearing the site's data closes the connection, so the next call reopens it.
    throw error;
  }
  const committed = new Promise((oncomplete, reject) => Object.assign(transaction, { oncomplete, onabort: () => reject(transaction.error) }));
  const [result] = await Promise.all([action(transaction.objectStore("records"), transaction.objectStore("contents")), committed]);
  return result;
}

function offer({ name, size }, bytes) {
  offered.delete(`${size} ${name}`);
  offered.set(`${size} ${name}`, bytes);
  while (offered.size > 4) offered.delete(offered.keys().next().value);
}

// The bytes are copied at once, because the file on disk may change or go.
function notice({ target, dataTransfer }) {
  if (!target.closest?.("[data-testid=stFileUploader]")) return;
  const [file] = (dataTransfer ?? target).files ?? [];
  if (file && file.size <= LARGEST_FILE) offer(file, file.arrayBuffer().catch(() => null));
}
for (const type of ["change", "drop"]) addEventListener(type, notice, true);

// Whether another tab has deleted everything while this tab's session still holds it.
async function isSessionStale(records) {
  const token = (await finished(records.get(FORGET_MARKER)))?.token ?? null;
  if (token && knownToken !== undefined && token !== knownToken) {
    unacknowledgedToken = token;
    offered.clear();
    unsaved.clear();
  }
  knownToken = token;
  return unacknowledgedToken !== null;
}

async function deleteEverything(token) {
  offered.clear();
  unsaved.clear();
  // A full store could abort a transaction that also writes, so the first one only deletes.
  await transact("readwrite", (...stores) => stores.forEach((store) => store.clear()));
  forgotten = token;
  await transact("readwrite", (records, contents) => {
    records.clear();
    contents.clear();
    records.put({ token }, FORGET_MARKER);
  });
  knownToken = token;
  otherTabs.postMessage(token);
}

// It returns false if it lacks the bytes of the record's file.
async function keep({ bytes: sent, ...record }) {
  const { name, content } = record;
  if (sent) offer(content, Uint8Array.from(atob(sent), (letter) => letter.charCodeAt(0)).buffer);
  const bytes = content && (await offered.get(`${content.size} ${content.name}`));
  const unsavedKey = content ? name : record.kind;
  let isStored = false;
  try {
    const hasBytes = await transact("readwrite", async (records, contents) => {
      if (await isSessionStale(records)) return true;
      const stored = await finished(records.get(name));
      isStored = stored?.body === record.body && stored.content?.id === content?.id;
      if (content && !(await finished(contents.count(content.id)))) {
        if (!bytes) return false;
        contents.put(bytes, content.id);
      }
      records.put({ ...record, time: performance.timeOrigin + performance.now() }, name);
      return true;
    });
    unsaved.delete(unsavedKey);
    return hasBytes;
  } catch (error) {
    failure = error?.name === "QuotaExceededError" ? "full" : "refused";
    isStored ? unsaved.delete(unsavedKey) : unsaved.add(unsavedKey);
    return true;
  }
}

// Deletes undo history past `maxHistory` and unreferenced contents. Returns the other records, newest first.
function evictHistory(maxHistory) {
  return transact("readwrite", async (records, contents) => {
    if (await isSessionStale(records)) return [];
    const all = (await finished(records.getAll())).filter(({ name }) => name).sort((a, b) => b.time - a.time);
    const evicted = all.filter(({ history }) => history).slice(maxHistory);
    for (const { name } of evicted) records.delete(name);
    const referenced = new Set(all.map(({ content }) => content?.id));
    for (const id of await finished(contents.getAllKeys())) if (!referenced.has(id)) contents.delete(id);
    return all.filter((record) => !evicted.includes(record));
  });
}

async function withBytes(record) {
  if (!record.content) return record;
  const bytes = await transact("readonly", (records, contents) => finished(contents.get(record.content.id)));
  if (!bytes) return null;
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([bytes]));
  await new Promise((onloadend) => Object.assign(reader, { onloadend }));
  return { ...record, bytes: reader.result.split(",")[1] };
}

// A browser may refuse to store anything, as some do in private windows. It then has nothing to give back.
async function update({ keep: records, wanted, maxHistory, forget, acknowledged }) {
  if (acknowledged === unacknowledgedToken) unacknowledgedToken = null;
  if (forget && forget !== forgotten) await deleteEverything(forget).catch(() => {});
  const lacking = [];
  for (const record of records) (await keep(record)) || lacking.push(record.name);
  const all = await evictHistory(maxHistory).catch(() => []);
  const found = (await Promise.all(all.filter(({ name }) => wanted.includes(name)).map((record) => withBytes(record).catch(() => null)))).filter(Boolean);
  // The server knows what it has just sent, and telling it would cost a run for every stroke.
  const newest = (kind) => {
    const isCurrent = (record) => record.kind === kind && !record.history;
    return records.some(isCurrent) && all.length ? answered[kind] : (all.find(isCurrent)?.name ?? null);
  };
  return {
    found,
    missing: wanted.filter((name) => !found.some((record) => record.name === name)),
    lacking,
    unsaved: [...unsaved],
    failure: unsaved.size ? failure : null,
    forgotten: unacknowledgedToken,
    hasRecords: all.length > 0 && (answered.hasRecords || !records.length),
    upload: newest("upload"),
    drawn: newest("drawn"),
    prediction: newest("prediction"),
  };
}

otherTabs.addEventListener("message", () => repeatUpdate?.());

export function keeping(data, send) {
  repeatUpdate = () => keeping(data, send);
  return (queue = queue.then(async () => {
    const answer = await update(data);
    if (!same(answer, answered)) send("answer", (answered = answer));
  }));
}
