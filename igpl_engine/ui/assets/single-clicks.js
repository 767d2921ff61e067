// Within the part of the page that `data.within` selects, the second click of a double click presses no button.
function ignoreDoubleClicks(data) {
  if (window.igplSingleClicks) return;
  window.igplSingleClicks = true;
  const ignore = (event) => {
    if (event.detail > 1 && event.target.closest?.(`${data.within} button`)) event.stopPropagation();
  };
  document.addEventListener("click", ignore, true);
}
