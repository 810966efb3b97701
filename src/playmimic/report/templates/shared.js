"use strict";
// Text from games and files reaches the pages through the templates alone. No script sets HTML.
// Browsers put a control back as it was left, and tell no script: give each autocomplete="off".

const MOST_POINTS = 2000; // of a line; many more make a page slow

/** A slider with a play button, which calls `show(step)` whenever it moves. */
function timeline(root, show, stepsASecond) {
  const slider = root.querySelector("input[type=range]");
  const button = root.querySelector(".play");
  let request = null;
  let hasMoved = false; // A clip opens on its fault, and yet is first played from its start.

  function pause() {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
  }

  function seek(step) {
    hasMoved = true;
    slider.value = step;
    show(slider.valueAsNumber);
  }

  function stopAt(step) {
    pause();
    seek(step);
  }

  function play() {
    const first = Number(hasMoved && slider.value !== slider.max ? slider.value : slider.min);
    const began = performance.now();
    button.textContent = "Pause";
    (function next() {
      seek(first + ((performance.now() - began) / 1000) * stepsASecond);
      if (slider.value === slider.max) pause();
      else request = requestAnimationFrame(next);
    })();
  }

  slider.addEventListener("input", () => stopAt(slider.value));
  button.addEventListener("click", () => (request === null ? play() : pause()));
  root.closest("details")?.addEventListener("toggle", (event) => event.target.open || pause());
  slider.disabled = button.disabled = false;
  show(slider.valueAsNumber);
  return { slider, button, stopAt };
}

/** Draws a path on a map. The function that it returns puts the player on one of its points. */
function drawRoute(map, points, teleports = []) {
  const isKnown = (n) => points[n]?.every(Number.isFinite);
  const starts = new Set(teleports);
  const begins = (n) => starts.has(n) || !isKnown(n - 1);
  const every = Math.ceil(points.length / MOST_POINTS);
  const drawn = [...points.keys()].filter((n) => isKnown(n) && (n % every === 0 || begins(n) || begins(n + 1)));
  const line = (numbers) => numbers.map((n) => (begins(n) ? "M" : "L") + points[n]).join("");
  map.querySelector(".route.ahead").setAttribute("d", line(drawn));

  return (reached) => {
    const behind = [...drawn.filter((n) => n < reached), reached].filter(isKnown);
    map.querySelector(".route.behind").setAttribute("d", line(behind));
    const walker = map.querySelector(".walker");
    walker.setAttribute("visibility", isKnown(reached) ? "visible" : "hidden");
    if (!isKnown(reached)) return;
    walker.setAttribute("cx", points[reached][0]);
    walker.setAttribute("cy", points[reached][1]);
  };
}

/** Shows one frame of the sheet within `root` on its canvas. */
function drawFromSheet(root, { size: [width, height], columns }, frame) {
  const left = (frame % columns) * width;
  const top = Math.floor(frame / columns) * height;
  const pen = root.querySelector("canvas").getContext("2d");
  pen.drawImage(root.querySelector(".sheet"), left, top, width, height, 0, 0, width, height);
}

function bytesOf(base64) {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

/** A sheet of frames is large once decoded, so each waits until its card is opened. */
function whenOpened(card, setUp) {
  if (card.open) setUp();
  else card.addEventListener("toggle", setUp, { once: true });
}

function openCard(hash) {
  const card = document.getElementById(hash.slice(1));
  if (card instanceof HTMLDetailsElement) card.open = true;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A build server shows the page over plain HTTP or in a frame, where there is no such call.
    const field = Object.assign(document.createElement("textarea"), { value: text });
    field.style.position = "fixed";
    document.body.append(field);
    field.select();
    const isDone = document.execCommand("copy");
    field.remove();
    return isDone;
  }
}

function setUpCopying(button) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    button.textContent = (await copy(button.dataset.copy)) ? "Copied" : "The browser refused";
    setTimeout(() => (button.textContent = label), 1500);
  });
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = (root.dataset.theme ?? "") === "dark" ||
    (!root.dataset.theme && matchMedia("(prefers-color-scheme: dark)").matches);
  root.dataset.theme = isDark ? "light" : "dark";
}

document.getElementById("theme").addEventListener("click", switchTheme);
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => openCard(link.getAttribute("href")));
}
document.querySelectorAll("[data-copy]").forEach(setUpCopying);
addEventListener("hashchange", () => openCard(location.hash));
openCard(location.hash);
