// @ts-check
// Key-value stores in IndexedDB, whose quota is far larger than local storage's.
// Browsers scope storage by origin, so the database's name includes the site's path.
import { root } from "./address.js";

const STORE_NAMES = /** @type {const} */ (["pictures", "drawings"]);

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/** @returns {Promise<IDBDatabase>} */
function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(`fosmo ${root.pathname}`, 1);
    request.addEventListener("upgradeneeded", () => STORE_NAMES.forEach((name) => request.result.createObjectStore(name)));
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}

/**
 * Runs `operation` in one transaction, and resolves to its request's result once that has committed.
 * Rejects if the browser refuses storage or the quota is exceeded.
 * @template T
 * @param {(typeof STORE_NAMES)[number]} storeName
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} operation
 * @returns {Promise<T>}
 */
export async function runTransaction(storeName, mode, operation) {
  connection ??= openDatabase();
  const transaction = (await connection).transaction(storeName, mode);
  const request = operation(transaction.objectStore(storeName));
  return new Promise((resolve, reject) => {
    transaction.addEventListener("complete", () => resolve(request.result));
    transaction.addEventListener("abort", () => reject(transaction.error));
  });
}
