const plays = JSON.parse(document.getElementById("data").textContent);
const STEPS_A_SECOND = 4;

async function setUpPlay(card, { first, notes, points, film }) {
  const root = card.querySelector(".losing");
  if (!root) return;
  const board = card.querySelector(".board");
  const sheet = root.querySelector(".sheet");
  await sheet?.decode();

  function show(step) {
    root.querySelector("output").textContent = notes.length ? `Step ${first + step}: ${notes[step]}` : "";
    if (board && points.length) drawRoute(board, points, step);
    if (film) drawFromSheet(root, film, step);
  }

  root.querySelector("input").max = Math.max(notes.length - 1, 0);
  timeline(root, show, STEPS_A_SECOND).seek(0);
}

plays.forEach((play, number) => {
  const card = document.getElementById(`level-${number}`);
  // A sheet of frames is large once decoded, so each waits until its level is opened.
  if (card.open) setUpPlay(card, play);
  else card.addEventListener("toggle", () => setUpPlay(card, play), { once: true });
});

for (const point of document.querySelectorAll(".point")) {
  point.addEventListener("click", () => (document.querySelector(point.getAttribute("href")).open = true));
}
