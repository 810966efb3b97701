"use strict";
// Text from games and files reaches the pages through the templates alone. No script sets HTML.

/** A slider with a play button, which calls `show(step)` whenever it moves. */
function timeline(root, show, stepsASecond) {
  const slider = root.querySelector("input[type=range]");
  const button = root.querySelector(".play");
  let request = null;

  function pause() {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
  }

  function seek(step) {
    slider.value = step;
    show(slider.valueAsNumber);
  }

  function play() {
    pause();
    const first = slider.value === slider.max ? Number(slider.min) : slider.valueAsNumber;
    const began = performance.now();
    button.textContent = "Pause";
    (function next() {
      seek(first + ((performance.now() - began) / 1000) * stepsASecond);
      if (slider.value === slider.max) pause();
      else request = requestAnimationFrame(next);
    })();
  }

  slider.addEventListener("input", () => {
    pause();
    show(slider.valueAsNumber);
  });
  button.addEventListener("click", () => (request === null ? play() : pause()));
  return { slider, button, seek, play, pause };
}

/** Draws a path on a map, up to and beyond one of its points. */
function drawRoute(map, points, reached, leaps = []) {
  const line = (last) =>
    points.slice(0, last + 1).map((point, n) => (n === 0 || leaps.includes(n) ? "M" : "L") + point);
  const last = Math.min(reached, points.length - 1);
  map.querySelector(".route.ahead").setAttribute("d", line(points.length).join(""));
  map.querySelector(".route.behind").setAttribute("d", line(last).join(""));
  const walker = map.querySelector(".walker");
  walker.setAttribute("visibility", last < 0 ? "hidden" : "visible");
  if (last >= 0) {
    walker.setAttribute("cx", points[last][0]);
    walker.setAttribute("cy", points[last][1]);
  }
}

/** Shows one frame of the sheet within `root` on its canvas. */
function drawFromSheet(root, { size: [width, height], columns }, frame) {
  const left = (frame % columns) * width;
  const top = Math.floor(frame / columns) * height;
  const pen = root.querySelector("canvas").getContext("2d");
  pen.drawImage(root.querySelector(".sheet"), left, top, width, height, 0, 0, width, height);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = (root.dataset.theme ?? "") === "dark" ||
    (!root.dataset.theme && matchMedia("(prefers-color-scheme: dark)").matches);
  root.dataset.theme = isDark ? "light" : "dark";
}

document.getElementById("theme").addEventListener("click", switchTheme);
