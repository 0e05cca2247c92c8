/** @param {MouseEvent} event */
async function copyDismissCommand({ target }) {
  if (!(target instanceof Element) || !target.matches(".dismiss button")) return;
  const command = target.previousElementSibling;
  if (!command) return;
  getSelection()?.selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected";
  }
}

/** @param {KeyboardEvent} event */
function stepThroughFindings(event) {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  const findings = [...document.querySelectorAll(".finding")];
  const current = findings.findIndex((finding) => finding.contains(document.activeElement));
  const next = findings[current + step];
  if (!(next instanceof HTMLElement)) return;
  next.closest("details")?.setAttribute("open", "");
  next.focus({ preventScroll: true });
  next.scrollIntoView();
}

addEventListener("click", copyDismissCommand);
addEventListener("keydown", stepThroughFindings);
