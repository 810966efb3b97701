const clips = JSON.parse(document.getElementById("data").textContent);

document.querySelectorAll(".clip").forEach((root, number) => {
  whenOpened(root.closest("details"), () => setUpClip(root, clips[number]));
});
