// Stands in for address.js in a downloaded figure, which keeps its sliders' positions in memory.
let [kept, held] = [{}, {}];

export const root = new URL(location.href);
export const settings = () => ({ ...kept, ...held });

export function hold(changes) {
  held = changes;
  dispatchEvent(new Event("address-changed"));
}

export function release() {
  [kept, held] = [settings(), {}];
}

const nothing = () => {};
export { nothing as addStroke, nothing as createLink, nothing as open, nothing as visit };
