// @ts-check
// Records the moment at which a goal was met or an answer revealed: a link, and that link's numbers and picture.
// All of them come from one card (see lessons/card.py), because the address and the chart may have moved on.
import { createLink } from "./address.js";
import { homework, note, savePicture } from "./homework.js";
import { fitted } from "./look.js";

/**
 * @typedef {{ data: object[], layout: object, stats?: { label: string, value: string }[], caption?: string }} View
 * @typedef {{ page: string, query: Record<string, string>, packed: string | null }} Moment
 * @typedef {{ name: string, moment: Moment | null, goal: { met: boolean, figures: string } | null, answer: object | null }} Card
 * @typedef {{ toImage(figure: object, options: object): Promise<string> }} Plotly
 * @typedef {"met" | "revealed"} MomentKind
 */

// The report is a white page, whatever the theme and the screen's size.
const REPORT_LOOK = {
  colours: { ink: "#31333F", paper: "#FFFFFF", soft: "#858b94", faint: "rgba(133,139,148,0.22)" },
  font: "sans-serif",
  scale: 1,
  width: 900,
  height: 560,
};
const LEGEND_HEIGHT = 50;
const POLL_INTERVAL_MS = 200;

/** @type {Set<string>} The moments that are being recorded, as "<kind> <lesson name>". */
const inProgress = new Set();
/** @type {Promise<unknown>} */
let renderQueue = Promise.resolve();

/** Resolves once every picture that is being rendered has been stored. */
export const waitForPictures = () => renderQueue;

/**
 * @param {Card} card
 * @param {MomentKind} kind
 */
export const hasReached = (card, kind) => Boolean(kind === "met" ? card.goal?.met : card.answer);

/**
 * Records the card's moment, unless an earlier one of this kind has been recorded with its picture.
 * @param {Card} card
 * @param {MomentKind} kind
 * @param {Promise<Plotly>} plotly
 * @param {() => Card | undefined} getCurrentCard
 */
export async function recordMoment(card, kind, plotly, getCurrentCard) {
  const key = `${kind} ${card.name}`;
  const recorded = getRecord(card.name, kind);
  if (!card.moment || inProgress.has(key) || (recorded && !recorded.lacksPicture)) return;
  inProgress.add(key);
  try {
    await writeRecord(card, kind, card.moment.packed && JSON.parse(card.moment.packed).view, plotly);
    if (card.moment.packed) return;
    // The card has no view of a page that only the dashboard draws. Once that page is idle, its chart matches its card.
    await waitUntilIdle();
    const current = getCurrentCard();
    if (current?.name === card.name && hasReached(current, kind) && getRecord(card.name, kind)) await writeRecord(current, kind, getViewOnScreen(), plotly);
  } finally {
    inProgress.delete(key);
  }
}

/**
 * @param {string} name
 * @param {MomentKind} kind
 * @returns {{ link: string, lacksPicture?: boolean } | undefined}
 */
const getRecord = (name, kind) => homework().lessons[name]?.[kind];

/**
 * Stores the link and the numbers synchronously, and the picture once it has been rendered.
 * @param {Card} card
 * @param {MomentKind} kind
 * @param {View | undefined} view
 * @param {Promise<Plotly>} plotly
 */
async function writeRecord({ name, moment, goal }, kind, view, plotly) {
  const link = createLink(moment?.page, moment?.query);
  const numbers = [view?.caption ?? [], (view?.stats ?? []).map(({ label, value }) => `${label}: ${value}`)].flat();
  const record = { link, numbers, figures: kind === "met" ? goal?.figures : undefined };
  note(name, { [kind]: { ...record, lacksPicture: true } });
  if (!view) return;
  const isStillRecorded = () => getRecord(name, kind)?.link === link; // The student may forget their answers meanwhile.
  const storePicture = async () => {
    const picture = await renderPicture(await plotly, view);
    if (isStillRecorded()) await savePicture(name, kind, link, picture);
    if (isStillRecorded()) note(name, { [kind]: record });
  };
  renderQueue = renderQueue.then(storePicture).catch(reportError);
  await renderQueue;
}

/**
 * A WebP data URL, or a PNG one in a browser that cannot encode WebP.
 * @param {Plotly} Plotly
 * @param {View} view
 */
function renderPicture(Plotly, view) {
  const { data, layout } = fitted({ ...view, unstacked: true }, REPORT_LOOK);
  const withLegend = { ...layout, showlegend: true, margin: { ...layout.margin, t: layout.margin.t + LEGEND_HEIGHT } };
  return Plotly.toImage({ data, layout: withLegend }, { format: "webp", width: REPORT_LOOK.width, height: REPORT_LOOK.height });
}

/** @returns {Promise<void>} */
function waitUntilIdle() {
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      if (document.querySelector("[data-unanswered], [aria-busy=true], .chart.behind") || !document.querySelector("[data-test-script-state=notRunning]")) return;
      clearInterval(timer);
      resolve();
    }, POLL_INTERVAL_MS);
  });
}

function getViewOnScreen() {
  const host = /** @type {{ chart?: { plot: { view?: View } } } | null | undefined} */ (document.querySelector(".chart")?.parentElement);
  return host?.chart?.plot.view;
}
