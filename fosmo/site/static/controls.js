// The site's controls and texts, from what site/runtime.py sends. A control only changes the address.
import { addStroke, open } from "../scripts/address.js";
import { add, same } from "../scripts/common.js";

// Text in which **these** words are bold.
export function say(element, text) {
  element.replaceChildren(...text.split("**").map((part, k) => (k % 2 ? Object.assign(document.createElement("b"), { textContent: part }) : part)));
  return element;
}

// Builds an element's content again only if what it shows has changed, and keeps the keyboard's place.
export function keep(element, content, build) {
  if (same(content, element.shows) && "shows" in element) return;
  const focused = element.contains(document.activeElement) && document.activeElement.name;
  element.replaceChildren();
  if ((element.shows = content)) build(element, content);
  if (focused) [...element.querySelectorAll("[name]")].find(({ name }) => name === focused)?.focus();
}

export function row(element, controls) {
  for (const { kind, name, label, options, value, changes, limits, help, disabled, labelled } of controls) {
    const set = (text) => open(undefined, { ...changes, [name]: text });
    const plain = (parent, textContent, onclick, more) => add(parent, "button", { className: "plain", name: textContent, textContent, onclick, disabled, ...more });
    if (kind === "button") plain(element, label, () => open(undefined, changes));
    else if (kind === "pin") plain(element, label, () => addStroke({ tool: "pin" }));
    else if (kind === "tabs") {
      const group = add(element, "div", { role: "radiogroup", ariaLabel: label });
      for (const [option, text] of options) plain(group, text, () => set(option), { role: "radio", ariaChecked: option === value });
    } else {
      const box = add(element, "label", { title: help?.replaceAll("**", "") ?? "" });
      const input = add(box, kind === "select" ? "select" : "input", { name, ariaLabel: label, disabled });
      if (labelled) box[kind === "switch" ? "append" : "prepend"](label);
      for (const [option, textContent] of kind === "select" ? options : []) add(input, "option", { value: option, textContent });
      if (kind === "switch") Object.assign(input, { type: "checkbox", checked: value === "true" });
      else Object.assign(input, kind === "number" && { type: "number", required: true, ...limits }, { value });
      input.onchange = () => {
        const { rangeOverflow, rangeUnderflow, valueMissing, stepMismatch } = input.validity;
        if (rangeOverflow || rangeUnderflow || valueMissing || (stepMismatch && Number.isInteger(limits.step))) return input.reportValidity();
        set(kind === "switch" ? String(input.checked) : input.value);
      };
    }
  }
}
