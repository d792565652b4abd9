// Give each live picture its controls. frames.py drew every combination of them.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A phone shows each panel by itself, at full size, since the whole picture's type would be tiny.
function panel(picture, [left, top, width, height]) {
  const cut = element("div");
  cut.style.cssText = `width: ${width + 2}px; height: ${height + 2}px;
    background: url(${picture}) ${1 - left}px ${1 - top}px no-repeat`;
  return cut;
}

function startPlayer(player) {
  const { controls, pictures, panels } = JSON.parse(player.querySelector("script").textContent);
  const picture = element("img");
  const stack = element("div", { className: "stack", role: "img" });
  const inputs = controls.map(({ name, labels, start, slider }) => {
    const input = slider
      ? element("input", { type: "range", max: labels.length - 1 })
      : element("select", {}, ...labels.map((label, k) => new Option(label, k)));
    input.value = start;
    const readout = element("output", { hidden: !slider });
    player.append(element("label", {}, element("span", {}, name), input, readout));
    return input;
  });

  function show() {
    let frame = 0;
    const settings = controls.map(({ name, labels }, k) => {
      const step = Number(inputs[k].value);
      frame = frame * labels.length + step; // the last control changes fastest
      inputs[k].nextSibling.value = inputs[k].ariaValueText = labels[step];
      return `${name} ${labels[step]}`;
    });
    picture.src = pictures[frame];
    picture.alt = stack.ariaLabel = `The picture for ${settings.join(", ")}`;
    stack.replaceChildren(...panels[frame].map((box) => panel(pictures[frame], box)));
  }

  player.append(element("div", { className: "whole" }, picture), stack);
  player.addEventListener("input", show);
  show();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".player").forEach(startPlayer);
  // A 3-D view took its width before the sidebars were there.
  window.dispatchEvent(new Event("resize"));
});
