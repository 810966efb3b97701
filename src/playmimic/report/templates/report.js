const { rate, fineness, routes, clips } = JSON.parse(document.getElementById("data").textContent);
const MATCH_SPEED = 4;

function drawFrame(root, clip, step) {
  if (!root.querySelector(".sheet")) return;
  drawFromSheet(root, clip, Math.max(0, clip.frames.findLastIndex((at) => at <= step)));
}

function setUpClip(root) {
  const clip = clips[root.dataset.clip];
  const map = root.querySelector(".close-up");

  function show(step) {
    drawFrame(root, clip, step);
    if (map) drawRoute(map, clip.path, step - clip.first);
    const x = (1000 * (step - clip.first)) / Math.max(clip.last - clip.first, 1);
    for (const cursor of root.querySelectorAll(".cursor")) {
      cursor.setAttribute("transform", `translate(${x})`);
    }
    const seconds = (step - clip.step) / clip.rate;
    const when = `${Math.abs(seconds).toFixed(1)} s ${seconds < 0 ? "before" : "after"}`;
    const output = root.querySelector("output");
    if (output) output.textContent = `step ${step}, ${seconds ? when : "the moment"}`;
  }

  show(Math.min(clip.step, clip.last));
  if (!root.querySelector(".timeline")) return;
  const controls = timeline(root, show, clip.rate);
  const card = root.closest("details");
  let wasOpen = card.open; // A card that starts open also fires this event.
  card.addEventListener("toggle", () => {
    if (card.open && !wasOpen && !matchMedia("(prefers-reduced-motion)").matches) {
      controls.seek(clip.first);
      controls.play();
    } else controls.pause();
    wasOpen = card.open;
  });
}

function pointsOf(route) {
  const bytes = new DataView(Uint8Array.from(atob(route.points), (c) => c.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 4 }, (_, n) =>
    [0, 2].map((offset) => bytes.getInt16(4 * n + offset, true) / fineness),
  );
}

function setUpLevel(section) {
  const map = section.querySelector(".level");
  const menu = section.querySelector("select");
  let route, points;

  for (const choice of section.querySelectorAll("input[name=layer]")) {
    choice.addEventListener("change", () => {
      map.querySelector(".layer").setAttribute("href", `#layer-${choice.value}`);
      for (const legend of section.querySelectorAll("[data-layer]")) {
        legend.hidden = legend.dataset.layer !== choice.value;
      }
    });
  }

  function show(step) {
    drawRoute(map, points, route ? Math.ceil(step / route.every) : -1, route?.leaps);
    const text = route ? `step ${step}, ${(step / rate).toFixed(1)} s` : "";
    section.querySelector("output").textContent = text;
  }

  const controls = timeline(section.querySelector(".scrubber"), show, MATCH_SPEED * rate);

  function follow(row) {
    menu.value = row;
    route = routes[row];
    points = route ? pointsOf(route) : [];
    controls.pause();
    controls.slider.disabled = controls.button.disabled = !route;
    controls.slider.max = route?.steps ?? 0;
    controls.seek(controls.slider.max);
  }

  menu.addEventListener("change", () => follow(menu.value));
  for (const row of document.querySelectorAll("#matches [data-route]")) {
    row.addEventListener("click", () => {
      follow(row.dataset.route);
      section.scrollIntoView();
      controls.slider.focus({ preventScroll: true });
    });
  }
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

function openFinding(hash) {
  const card = document.getElementById(hash.slice(1));
  if (card instanceof HTMLDetailsElement) card.open = true;
}

addEventListener("load", () => {
  document.querySelectorAll(".clip").forEach(setUpClip);
  document.querySelectorAll("#level").forEach(setUpLevel);
  document.querySelectorAll("[data-copy]").forEach(setUpCopying);
  for (const marker of document.querySelectorAll(".marker")) {
    marker.addEventListener("click", () => openFinding(marker.getAttribute("href")));
  }
  openFinding(location.hash);
});
