const LONGEST_PLAY = 20; // seconds

async function unpack(packed) {
  const stream = new Blob([bytesOf(packed)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Float64Array(await new Response(stream).arrayBuffer());
}

function inDigits(value, digits) {
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits)));
}

function limitsOf(values) {
  return values.reduce(([low, high], one) => [Math.min(low, one), Math.max(high, one)], [Infinity, -Infinity]);
}

/** Where steps share a point, the line goes to their lowest and highest, so that no tap is lost. */
function drawControl(row, values, steps) {
  const [low, high] = limitsOf([0, ...values.filter(Number.isFinite)]);
  const y = (value) => ((high - value) / (high - low || 1)).toFixed(3);
  const every = Math.ceil(values.length / MOST_POINTS);
  let line = "";
  let hasGap = true;
  for (let step = 0; step < values.length; step += every) {
    const part = values.subarray(step, step + every).filter(Number.isFinite);
    if (part.length) {
      const heights = [...limitsOf(part), part.at(-1)].map(y);
      line += `${hasGap ? `M${step},` : "V"}${heights.join("V")}H${Math.min(step + every, steps)}`;
    }
    hasGap = !part.length;
  }
  row.querySelector("svg").setAttribute("viewBox", `0 0 ${steps} 1`);
  row.querySelector("path").setAttribute("d", line);
  row.querySelector(".limits").textContent = `${inDigits(high, 2)}\n${inDigits(low, 2)}`;
}

/** In a long match, a tap is too narrow to hit with the slider. */
function nearestChange(values, step) {
  const changes = (at) => at > 0 && at < values.length && !Object.is(values[at], values[at - 1]);
  for (let distance = 0; distance < values.length; distance++) {
    const found = [step - distance, step + distance].find(changes);
    if (found) return found;
  }
  return step;
}

function showsPlayer(map) {
  const walker = map.querySelector(".walker");
  const [view, dot] = [map, walker].map((one) => one.getBoundingClientRect());
  const isWithin = dot.right > view.left && dot.left < view.right && dot.bottom > view.top && dot.top < view.bottom;
  return isWithin && walker.getAttribute("visibility") === "visible";
}

function timeFrom([begins, ends], step, rate) {
  if (step < begins) return `${inDigits((begins - step) / rate, 2)} s before the fault`;
  return step > ends ? `${inDigits((step - ends) / rate, 2)} s after the fault` : "at the fault";
}

/** Marks the lines of this step, and dims those that are still to come. */
function showInLog(log, step) {
  if (!log) return;
  const lines = [...log.children];
  for (const line of lines) line.className = ["", "now", "later"][Math.sign(line.dataset.step - step) + 1];
  const shown = lines.find((line) => line.className) ?? lines.at(-1);
  log.scrollTop = shown.offsetTop - log.clientHeight / 3;
}

async function setUpClip(root, { rate, fault, values, sheet, path }) {
  const slider = root.querySelector("input");
  const first = Number(slider.min);
  const steps = Math.max(slider.max - first, 1);
  const share = (step) => Math.min((step - first) / steps, 1);
  const lines = root.querySelector(".lines").style;
  const table = await unpack(values);
  const rows = [...root.querySelectorAll(".control")];
  const actions = table.length / rows.length;
  const valuesOf = (row) => table.subarray(row.dataset.number * actions).subarray(0, actions);
  const places = path ? await unpack(path.points) : [];
  const points = Array.from({ length: places.length / 2 }, (_, n) => [places[2 * n], places[2 * n + 1]]);
  const walkTo = path && drawRoute(root.querySelector(".close-up"), points, path.teleports);
  await root.querySelector(".sheet")?.decode();

  function show(step) {
    const notes = [`Step ${step}`];
    if (fault) notes.push(timeFrom(fault, step, rate));
    if (sheet) {
      const frame = Math.max(sheet.steps.findLastIndex((drawn) => drawn <= step), 0);
      drawFromSheet(root, sheet, frame);
      if (sheet.steps[frame] !== step) notes.push(`picture of step ${sheet.steps[frame]}`);
    }
    // A match's last step has no action, nor a position if the game crashed. The latest stay.
    walkTo?.(Math.min(step - first, points.length - 1));
    if (path && !showsPlayer(root.querySelector(".close-up"))) notes.push("player not in view");
    const action = Math.min(step - first, actions - 1);
    if (first + action < step) notes.push(`controls of step ${first + action}`);
    for (const row of rows) row.querySelector("b").textContent = inDigits(valuesOf(row)[action] ?? 0, 5);
    showInLog(root.parentElement.querySelector(".clip-log"), step);
    lines.setProperty("--now", share(step));
    root.querySelector("output").textContent = notes.join(", ");
  }

  if (fault) {
    lines.setProperty("--begins", share(fault[0]));
    lines.setProperty("--ends", share(fault[1] + 1));
  }
  const { stopAt } = timeline(root, show, Math.max(rate, steps / LONGEST_PLAY));
  for (const row of root.querySelectorAll(".lines .control")) {
    drawControl(row, valuesOf(row), steps);
    row.querySelector("svg").addEventListener("click", ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      stopAt(first + nearestChange(valuesOf(row), Math.round((steps * (clientX - left)) / width)));
    });
  }
}
