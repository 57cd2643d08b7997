// Fits a figure to the theme, the type size and the room that it has.
const NARROW = 560;
const TOOLBAR = 26; // A phone always shows the chart's toolbar, which needs this many pixels beside the plot.

export function lookOf(element) {
  const style = getComputedStyle(element);
  const names = ["st-text-color", "st-background-color", "st-font", "mark-scale"];
  const [ink, paper, font, scale] = names.map((name) => style.getPropertyValue(`--${name}`).trim());
  const colours = { ink, paper, soft: "#858b94", faint: "rgba(133,139,148,0.22)" };
  return { colours, font, scale: Number(scale) || 1, width: element.clientWidth, height: element.clientHeight };
}

// A copy with the theme's colours and scaled marks. Plotly writes to what it is given.
export function styled(value, look, key = "", parent = "") {
  if (Array.isArray(value)) return typeof value[0] === "object" ? value.map((item) => styled(item, look)) : [...value];
  if (value && typeof value === "object") {
    if (value.bdata) return { ...value };
    const copy = key === "marker" && typeof value.size === "object" ? { sizeref: 1 / look.scale } : {};
    for (const name in value) copy[name] = styled(value[name], look, name, key);
    return copy;
  }
  if (key.endsWith("color")) return look.colours[value] ?? value;
  return key === "size" || (key === "width" && parent === "line") || parent === "margin" ? value * look.scale : value;
}

export function fitted(view, look) {
  const { data, layout } = styled({ data: view.data, layout: view.layout }, look);
  Object.assign(layout, { width: look.width, height: look.height, showlegend: false });
  Object.assign(layout.font, { family: look.font, size: 13 * look.scale });
  for (const [name, axis] of Object.entries(layout)) if (/^[xy]axis/.test(name) && axis.title) axis.title.font ??= { size: look.scale > 1 ? 13 * look.scale : 15 };
  const panels = Object.keys(layout).filter((name) => name.startsWith("xaxis"));
  const stacked = innerWidth < NARROW && panels.length > 1 && !view.unstacked;
  if (stacked) stack(layout, panels);
  if (innerWidth < NARROW) layout.margin.r = Math.max(layout.margin.r, TOOLBAR);
  return { data, layout, stacked };
}

// On a phone the panels go one below another, each with its own ticks.
function stack(layout, panels) {
  const gap = 80;
  const heights = panels.map((name) => 130 + 170 * (layout[`y${name.slice(1)}`].domain[1] - layout[`y${name.slice(1)}`].domain[0]));
  const total = heights.reduce((sum, height) => sum + height + gap, -gap + 20);
  let top = total - 20;
  panels.forEach((name, k) => {
    const [x, y] = [layout[name], layout[`y${name.slice(1)}`]];
    [x.domain, y.domain] = [[0, 1], [Math.max(0, top - heights[k]) / total, top / total]];
    if (layout.margin.l > 20) x.showticklabels = y.showticklabels = true;
    top -= heights[k] + gap;
  });
  if (layout.coloraxis) Object.assign(layout.coloraxis.colorbar, { x: 1, y: 1, yanchor: "top", len: heights[0] / total });
  layout.height = total + 150;
}
