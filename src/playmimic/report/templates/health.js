const clips = JSON.parse(document.getElementById("data").textContent);

async function setUpViewer(root, clip) {
  await root.querySelector(".sheet")?.decode();
  const { min, max } = root.querySelector("input");

  function show(step) {
    const x = (1000 * (step - min)) / Math.max(max - min, 1);
    for (const cursor of root.querySelectorAll(".cursor")) cursor.setAttribute("transform", `translate(${x})`);
    const frame = Math.max(clip.frames.findLastIndex((drawn) => drawn <= step), 0);
    if (clip.frames.length) drawFromSheet(root, clip, frame);
    const stale = clip.frames.length && clip.frames[frame] !== step ? `, with the picture of step ${clip.frames[frame]}` : "";
    root.querySelector("output").textContent = `Step ${step}${stale}`;
  }

  timeline(root, show, Math.max(clip.rate, (max - min) / 20)).seek(min);
}

document.querySelectorAll(".viewer").forEach((root, number) => {
  const card = root.closest("details");
  // A sheet of frames is large once decoded, so each waits until it is opened.
  if (card.open) setUpViewer(root, clips[number]);
  else card.addEventListener("toggle", () => setUpViewer(root, clips[number]), { once: true });
});
