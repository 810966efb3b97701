const plays = JSON.parse(document.getElementById("data").textContent);
const STEPS_A_SECOND = 4;

async function setUpPlay(card, kind, { first, captions, points, sheet }) {
  const root = card.querySelector(`.${kind}`);
  if (!root) return;
  const board = card.querySelector("svg.board");
  await root.querySelector(".sheet")?.decode();

  function show(step) {
    root.querySelector("output").textContent = captions.length ? `Step ${first + step}: ${captions[step]}` : "";
    if (board) drawRoute(board, points)(step); // The board shows whichever play was moved last.
    if (sheet) drawFromSheet(root, sheet, step);
  }

  root.querySelector("input").max = Math.max(captions.length - 1, 0);
  timeline(root, show, STEPS_A_SECOND);
}

plays.forEach((own, number) => {
  const card = document.getElementById(`level-${number}`);
  whenOpened(card, async () => {
    for (const kind of ["winning", "losing"]) if (own[kind]) await setUpPlay(card, kind, own[kind]);
  });
});
