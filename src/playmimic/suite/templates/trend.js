// The newest builds are on the right.
for (const scroller of document.querySelectorAll(".by-build")) scroller.scrollLeft = scroller.scrollWidth;
