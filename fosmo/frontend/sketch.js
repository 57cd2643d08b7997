// Reports strokes on the plot, in data units. The server adds, moves or deletes the points.
import { addStroke } from "./address.js";
import { add } from "./common.js";

const REACH = 14; // pixels within which a point can be picked up

export function sketch(chart, pen) {
  if (pen) chart.pad ??= pad(chart);
  if (chart.pad) Object.assign(chart.pad, { tool: pen?.[0], ink: pen?.[1], hidden: !pen });
}

function pad(chart) {
  const canvas = add(chart.room, "canvas", { className: "pad" });
  const brush = canvas.getContext("2d");
  let path, panel, axes;
  const here = (event) => [event.clientX, event.clientY];
  const between = ([low, high], share) => low + share * (high - low);
  const inData = ([x, y]) => [between(axes[0], (x - panel.left) / panel.width), between(axes[1], (panel.bottom - y) / panel.height)];

  canvas.onpointerdown = (event) => {
    const plot = chart.plot.element;
    panel = plot.querySelector(".draglayer .xy > rect")?.getBoundingClientRect();
    if (!panel) return;
    const [x, y] = here(event);
    if (canvas.tool !== "erase" && (x < panel.left || x > panel.right || y < panel.top || y > panel.bottom)) return;
    axes = [plot.layout.xaxis.range, plot.layout.yaxis.range];
    canvas.setPointerCapture(event.pointerId);
    Object.assign(canvas, { width: canvas.clientWidth, height: canvas.clientHeight });
    path = [here(event)];
  };
  canvas.onpointermove = (event) => {
    if (!path || canvas.tool === "add") return;
    path = [...(canvas.tool === "move" ? path.slice(0, 1) : path), here(event)];
    const { left, top } = canvas.getBoundingClientRect();
    brush.reset();
    Object.assign(brush, { strokeStyle: "#E5383B", lineWidth: 2 });
    path.forEach(([x, y]) => brush.lineTo(x - left, y - top));
    brush.closePath();
    brush.stroke();
  };
  canvas.onpointerup = () => {
    if (!path) return;
    const [corner, further] = [inData([0, 0]), inData([REACH, REACH])];
    const reach = corner.map((value, k) => Math.abs(further[k] - value));
    addStroke({ tool: canvas.tool, ink: canvas.ink, path: path.map(inData), reach });
    path = undefined;
    brush.reset();
  };
  return canvas;
}
