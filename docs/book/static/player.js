// Give each live picture its controls. geon_lab/course/frames.py drew every combination of them.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function startPlayer(player) {
  const { controls, pictures } = JSON.parse(player.querySelector("script").textContent);
  const picture = element("img");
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
    picture.alt = `The picture for ${settings.join(", ")}`;
  }

  player.append(element("div", {}, picture));
  player.addEventListener("input", show);
  show();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".player").forEach(startPlayer);
  // A 3-D view took its width before the sidebars were there.
  window.dispatchEvent(new Event("resize"));
});
