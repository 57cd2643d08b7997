// Runs fosmo's own Python, away from the page so that dragging stays smooth. See site/runtime.py.
import createPyodideModule from "../pyodide/pyodide.asm.js";
import { loadPyodide } from "../pyodide/pyodide.js";

// Pyodide waits forever if the host serves its .wasm file with another MIME type.
const { instantiateStreaming } = WebAssembly;
WebAssembly.instantiateStreaming = async (source, imports) => {
  const response = await source;
  const headers = { "Content-Type": "application/wasm" };
  return instantiateStreaming(response.headers.get("Content-Type") === headers["Content-Type"] ? response : new Response(response.body, { headers }), imports);
};

const START = `
import json, sys, time, warnings

sys.path.insert(0, "/fosmo")
time.thread_time = time.perf_counter  # A worker has one thread, and Pyodide has no clock for it.
warnings.simplefilter("ignore")
from fosmo.site.runtime import Site

Site(json.load(open("/fosmo/bundle.json")))
`;

async function load(wheels) {
  const fetched = [...wheels, "site/fosmo.zip"].map(async (path) => (await fetch(new URL(`../${path}`, import.meta.url))).arrayBuffer());
  const [pyodide, ...archives] = await Promise.all([loadPyodide({ createPyodideModule, indexURL: new URL("../pyodide/", import.meta.url).href }), ...fetched]);
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir: "/fosmo" });
  return pyodide.runPython(START);
}

let site;
onmessage = async ({ data: { wheels, request } }) => {
  try {
    const ready = await (site ??= load(wheels));
    postMessage({ text: request ? ready.handle_request(request) : ready.prefetch_next_figure() });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
