const { rate, fineness, routes, clips } = JSON.parse(document.getElementById("data").textContent);
const MATCH_SPEED = 4;

function pointsOf(route) {
  const bytes = new DataView(bytesOf(route.points).buffer);
  return Array.from({ length: bytes.byteLength / 4 }, (_, n) =>
    [0, 2].map((offset) => bytes.getInt16(4 * n + offset, true) / fineness),
  );
}

function setUpLevel(section) {
  const { number } = section.dataset;
  const map = section.querySelector(".level");
  const menu = section.querySelector("select");
  let route, walkTo;

  for (const choice of section.querySelectorAll(".layers input")) {
    choice.addEventListener("change", () => {
      map.querySelector(".layer").setAttribute("href", `#layer-${number}-${choice.value}`);
      for (const legend of section.querySelectorAll("[data-layer]")) {
        legend.hidden = legend.dataset.layer !== choice.value;
      }
    });
  }

  function show(wanted) {
    section.querySelector("output").textContent = "";
    if (!route) return;
    // A long match has a point for only some of its steps.
    const point = Math.ceil((wanted - route.first) / route.every);
    const step = Math.min(route.first + point * route.every, route.last);
    walkTo(point);
    section.querySelector("output").textContent = `step ${step}, ${(step / rate).toFixed(1)} s`;
  }

  const controls = timeline(section.querySelector(".scrubber"), show, MATCH_SPEED * rate);

  function follow(row) {
    route = routes[number][row];
    menu.value = route ? row : "";
    walkTo = drawRoute(map, route ? pointsOf(route) : [], route?.teleports);
    controls.slider.disabled = controls.button.disabled = !route;
    controls.slider.min = route?.first ?? 0;
    controls.slider.max = route?.last ?? 0;
    controls.stopAt(controls.slider.max);
  }

  follow("");
  menu.addEventListener("change", () => follow(menu.value));
  for (const row of document.querySelectorAll("#matches [data-route]")) {
    row.addEventListener("click", () => {
      follow(row.dataset.route);
      if (number !== "0") return;
      section.parentElement.scrollIntoView();
      controls.slider.focus({ preventScroll: true });
    });
  }
}

for (const root of document.querySelectorAll(".clip")) {
  const card = root.closest("details");
  whenOpened(card, () => setUpClip(root, clips[card.id]));
}
document.querySelectorAll(".level-card").forEach(setUpLevel);
