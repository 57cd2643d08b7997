// Handles on a picture, which a pointer, a finger or the arrow keys move. Their places are a setting: x, y, x, y…
// A handle, and the visitor's own line with its street, follow at once. The numbers, and a line that is `solved`,
// follow as the solver answers.
import { hold, release } from "./address.js";
import { add } from "./common.js";
import { getAxis, getPlotAreaStyle } from "./plotly-adapter.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const [KEY_STEP, EDGE] = [0.01, 0.02]; // These are shares of the picture's width.

export class Handles {
  groups = [];

  constructor(chart) {
    this.chart = chart;
    this.layer = add(chart.room, "div", { className: "handles" });
    this.line = add(this.layer, "div", { className: "own-line", hidden: true });
  }

  // While one is held, the places are the visitor's and not those of a picture that lags behind.
  show(groups = []) {
    if (this.held) return;
    if (groups.length !== this.groups.length) {
      this.layer.replaceChildren(this.line);
      this.buttons = groups.map(({ label, places }, g) => places.map((_, k) => this.button(`${label} ${k + 1}`, g, k)));
    }
    this.groups = structuredClone(groups);
    this.place();
  }

  axes() {
    const [xaxis, yaxis] = ["xaxis", "yaxis"].map((key) => getAxis(this.chart.plot.element, key));
    return xaxis ? [xaxis, yaxis] : [];
  }

  place() {
    const [x, y] = this.axes();
    if (!x) return;
    Object.assign(this.layer.style, getPlotAreaStyle(x, y));
    this.groups.forEach(({ places, joined }, g) => {
      const pixels = places.map(([across, up]) => [x.c2p(across), y.c2p(up)]);
      pixels.forEach(([left, top], k) => (this.buttons[g][k].style.translate = `${left}px ${top}px`));
      for (const button of this.buttons[g]) button.classList.toggle("end", Boolean(joined));
      if (!joined) return;
      const [[x0, y0], [x1, y1]] = pixels;
      Object.assign(this.line.style, { translate: `${x0}px ${y0}px`, rotate: `${Math.atan2(y1 - y0, x1 - x0)}rad` });
    });
    const own = this.groups.find(({ joined }) => joined);
    this.line.hidden = !own || !this.held || (own.solved && !this.groups[this.held.g].joined);
    this.chart.root.classList.toggle("steering", !this.line.hidden);
    if (!this.line.hidden) this.line.style.outlineWidth = `${this.clearance(own.places) * (x.c2p(1) - x.c2p(0))}px`;
  }

  // How far the street is drawn to each side of the line: up to the nearest point, if all are on their own sides.
  clearance([[x0, y0], [x1, y1]]) {
    const { places, sides } = this.groups.find(({ sides }) => sides);
    const distances = places.map(([x, y], k) => (sides[k] * ((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0))) / Math.hypot(x1 - x0, y1 - y0));
    return Math.max(Math.min(...distances), -Math.max(...distances), 0) || 0;
  }

  moveTo(g, k, place) {
    const ranges = this.axes().map((axis) => axis.range);
    const edge = EDGE * (ranges[0][1] - ranges[0][0]);
    const { places, setting, prefix = "" } = this.groups[g];
    places[k] = place.map((value, axis) => Math.min(Math.max(value, ranges[axis][0] + edge), ranges[axis][1] - edge));
    this.held = { g };
    this.place();
    dispatchEvent(new Event("handle-drawn"));
    hold({ [setting]: prefix + places.flat().map((value) => Number(value.toFixed(2))).join(",") });
  }

  button(label, g, k) {
    const button = add(this.layer, "button", { ariaLabel: label, ariaDescription: "Drag it, or use the arrow keys." });
    button.onpointerdown = ({ pointerId }) => button.setPointerCapture(pointerId);
    button.onpointermove = ({ pointerId, clientX, clientY }) => {
      if (!button.hasPointerCapture(pointerId)) return;
      const [{ left, top }, [x, y]] = [this.layer.getBoundingClientRect(), this.axes()];
      this.moveTo(g, k, [x.p2c(clientX - left), y.p2c(clientY - top)]);
    };
    button.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [low, high] = this.axes()[0].range;
      this.moveTo(g, k, this.groups[g].places[k].map((value, axis) => value + ARROWS[event.key][axis] * KEY_STEP * (high - low)));
    };
    button.onlostpointercapture = button.onkeyup = () => {
      if (!this.held) return;
      this.held = undefined;
      this.place();
      release(false);
    };
    return button;
  }
}
