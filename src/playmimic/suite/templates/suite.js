const clips = JSON.parse(document.getElementById("data").textContent);

for (const root of document.querySelectorAll(".clip")) {
  const card = root.closest("details");
  whenOpened(card, () => setUpClip(root, clips[card.id]));
}
