// Downloads a chart as one HTML file that works offline, or a film as a video.
// The file holds Plotly, these very scripts, and the pictures. Users' text goes into it only as JSON.
import { picturesAlong } from "./ahead.js";
import { add, saveFile } from "./common.js";
import { sliderRow } from "./sliders.js";

let about, plotlyUrl;
export const describe = (facts) => (about = facts);
export const plotlyIsAt = (url) => (plotlyUrl = url);

const source = async (name) => (await fetch(new URL(name, import.meta.url))).text();
const agreed = () => !about?.own || confirm("This file may hold rows of your own data, and anybody who gets it can read them. Download it?");

// Each script becomes a data URL under its own name. With no address to keep them, settings stay in memory.
async function bundled(name, imports = {}) {
  if (name in imports) return imports;
  imports[name] = "";
  const text = await source(name === "address.js" ? "no-address.js" : name);
  imports[name] = `data:text/javascript,${encodeURIComponent(text.replaceAll(/from "\.\/(.*?)"/g, 'from "$1"'))}`;
  for (const [, next] of text.matchAll(/from "\.\/(.*?)"/g)) await bundled(next, imports);
  return imports;
}

// `content` has a packed view or film. If it has sliders, then `ahead` is a packed film of their pictures.
export async function saveLiveFigure(content, filename) {
  if (!agreed()) return;
  const page = document.implementation.createHTMLDocument("fosmo");
  const json = (value) => JSON.stringify(value).replaceAll("<", "\\u003c");
  page.documentElement.lang = "en";
  add(page.head, "meta").setAttribute("charset", "utf-8");
  add(page.head, "meta", { name: "viewport", content: "width=device-width, initial-scale=1" });
  add(page.head, "style", { textContent: (await source("theme.css")) + (await source("page.css")) });
  add(page.head, "script", { type: "importmap", textContent: json({ imports: await bundled("standalone.js") }) });
  add(page.body, "script", { type: "application/json", id: "content", textContent: json({ ...content, about }) });
  add(page.body, "script", { src: `data:text/javascript;charset=utf-8,${(await source(plotlyUrl)).replaceAll(/[%#\n\r\t]/g, encodeURIComponent)}` });
  add(page.body, "script", { type: "module", textContent: 'import "standalone.js";' });
  saveFile(`<!doctype html>${page.documentElement.outerHTML}`, "text/html", `${filename}.html`);
}

// A picture that follows the sliders keeps the first of them, at the stops that the browser holds.
export function saveChart(chart) {
  const [{ size, filename }, [slider] = []] = [chart, sliderRow()];
  const held = JSON.parse(chart.packed).name && slider ? picturesAlong(slider.stops.map(([stop]) => stop)) : [];
  if (held.length < 2) return saveLiveFigure({ size, packed: chart.film ? chart.packed : JSON.stringify({ view: chart.plot.view }) }, filename);
  const stops = slider.stops.filter(([stop]) => held.some(([at]) => at === stop));
  const sliders = [{ name: slider.name, title: slider.title, stops, fallback: slider.stops[slider.input.value][0] }];
  const views = held.map(([stop, view]) => JSON.stringify({ view, name: `figure:${stop}` }));
  return saveLiveFigure({ size, sliders, packed: JSON.stringify({ view: chart.plot.view, name: `figure:${sliders[0].fallback}` }), ahead: views }, filename);
}

// Every frame is drawn first, and they are then recorded at the film's own pace.
export async function saveVideo(chart) {
  const { film, plot } = chart;
  if (film.opening || chart.recording || !agreed()) return;
  const [wasAt, frames] = [film.at, []];
  chart.recording = true;
  for (let frame = 0; frame <= film.last && chart.root.isConnected; frame++) {
    film.jump(frame);
    while (plot.drawing) await new Promise((wake) => setTimeout(wake));
    const figure = plot.forSaving();
    const image = Object.assign(new Image(), { src: await plot.Plotly.toImage(figure, { format: "png", width: figure.layout.width, height: figure.layout.height }) });
    frames.push([image, film.views[frame]]);
    await image.decode();
  }
  film.jump(wasAt);
  const even = (pixels) => 2 * Math.ceil(pixels / 2);
  const canvas = Object.assign(document.createElement("canvas"), { width: even(frames[0][0].width), height: even(frames[0][0].height + 30) });
  const mimeType = ["video/mp4;codecs=avc1", "video/webm", "video/mp4"].find((type) => MediaRecorder.isTypeSupported(type));
  const [brush, { ink, paper }] = [canvas.getContext("2d"), plot.look.colours];
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType, videoBitsPerSecond: 4e6 });
  const recorded = new Promise((ondataavailable) => Object.assign(recorder, { ondataavailable }));
  recorder.start();
  for (const [image, { caption, rest = 0 }] of [...frames, [frames.at(-1)[0], { ...frames.at(-1)[1], rest: 1 }], frames.at(-1)]) {
    Object.assign(brush, { fillStyle: paper }).fillRect(0, 0, canvas.width, canvas.height);
    brush.drawImage(image, 0, 30);
    Object.assign(brush, { fillStyle: ink, font: "bold 18px sans-serif" }).fillText(caption, 12, 22);
    await new Promise((wake) => setTimeout(wake, 1000 / film.fps + 1000 * rest));
  }
  recorder.stop();
  saveFile((await recorded).data, mimeType, `${chart.filename}.${mimeType.includes("mp4") ? "mp4" : "webm"}`);
  chart.recording = false;
}

export function figureButton(parent, content) {
  parent.button ??= add(parent, "button", { className: "plain primary", textContent: "Download the live figure" });
  parent.button.onclick = () => saveLiveFigure(content, "live-figure");
}
