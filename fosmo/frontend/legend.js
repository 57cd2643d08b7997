// A figure's legend, as buttons that switch its layers off and on.
// Plotly's own gives every entry the width of the widest once it needs two lines, and so takes half the picture.
import { add } from "./common.js";

const GLYPHS = {
  circle: "●", square: "■", diamond: "◆", "triangle-up": "▲", "triangle-down": "▼", pentagon: "⬟", star: "★", x: "✖", "x-thin": "✕",
  "cross-thin": "+", "circle-open": "◯", "square-open": "□", "diamond-open": "◇", "triangle-down-open": "▽",
};
const THEME = { ink: "currentColor", soft: "#858b94" };
const DASHES = { solid: "solid", dot: "dotted" };
const paint = (colour) => THEME[colour] ?? colour;

// The parts of the traces that the legend shows.
export const entriesOf = (view) =>
  view.data.filter(({ showlegend }) => showlegend).map(({ name, type, mode, line, fillcolor, fillpattern, marker }) => {
    const [colour] = [marker?.color].flat();
    if (mode?.includes("lines")) return { name, line, fill: fillpattern ? "repeating-linear-gradient(135deg, #888 0 1px, #0000 0 4px)" : fillcolor };
    const hollow = colour === "paper";
    const glyph = hollow ? "○" : GLYPHS[type === "bar" ? "square" : (marker.symbol ?? "circle")];
    return { name, glyph, colour: (!hollow && typeof colour === "string" && colour) || marker.line?.color, bold: marker.line?.width > 2 };
  });

export function drawLegend(element, entries, hidden, toggled) {
  element.replaceChildren();
  for (const { name, line, fill, glyph = "", colour, bold } of entries) {
    const button = add(element, "button", { ariaPressed: !hidden.has(name) });
    const { style } = add(button, "i", { textContent: glyph, ariaHidden: true, className: glyph ? "" : fill ? "area" : "line" });
    Object.assign(style, { color: paint(colour ?? ""), background: fill ?? "", webkitTextStrokeWidth: bold ? "1px" : "" });
    if (line?.width) style.borderTop = `${Math.min(Math.max(line.width, 1.5), 3)}px ${DASHES[line.dash ?? "solid"] ?? "dashed"} ${paint(line.color)}`;
    // A name is escaped for Plotly, which reads it as HTML.
    button.append(name.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"));
    button.onclick = () => {
      button.ariaPressed = hidden.delete(name) || !hidden.add(name);
      toggled();
    };
  }
}
