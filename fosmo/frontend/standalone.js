// The script of a downloaded figure (see figure.js).
import { remember } from "./ahead.js";
import { showChart } from "./chart.js";
import { add } from "./common.js";
import { showSliders } from "./sliders.js";

const { size, packed, sliders, ahead = [], about } = JSON.parse(document.getElementById("content").textContent);
const main = add(document.body, "main", { className: "standalone" });
if (about) add(add(main, "div", { className: "question" }), "h1", { textContent: (document.title = about.question) });
if (sliders) showSliders(add(main, "div"), { sliders, live: true });
showChart(window.Plotly, add(main, "div", { className: "st-key-figure" }), { key: "figure", size, packed });
ahead.forEach(remember);
if (about) {
  const fixed = Object.entries(about.settings).filter(([name]) => !sliders?.some((slider) => slider.name === name));
  const settings = fixed.map(([name, text]) => `${name} = ${text}`).join(", ") || "the defaults";
  add(main, "small", { textContent: `Data: ${about.data}. Settings: ${settings}. Made by fosmo ${about.version}.` });
}
