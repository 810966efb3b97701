const plays = JSON.parse(document.getElementById("data").textContent);
const STEPS_A_SECOND = 4;

async function setUpPlay(card, { first, captions, points, sheet }) {
  const root = card.querySelector(".losing");
  if (!root) return;
  const board = card.querySelector(".board");
  const walkTo = board && drawRoute(board, points);
  await root.querySelector(".sheet")?.decode();

  function show(step) {
    root.querySelector("output").textContent = captions.length ? `Step ${first + step}: ${captions[step]}` : "";
    walkTo?.(step);
    if (sheet) drawFromSheet(root, sheet, step);
  }

  root.querySelector("input").max = Math.max(captions.length - 1, 0);
  timeline(root, show, STEPS_A_SECOND);
}

plays.forEach((play, number) => {
  const card = document.getElementById(`level-${number}`);
  whenOpened(card, () => setUpPlay(card, play));
});
