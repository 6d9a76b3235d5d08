// Coding by keyboard: a code's key ticks it, Enter saves.

const form = document.querySelector("#coding");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.type === "text") return;
  const boxes = [...form.querySelectorAll("[data-key]")];
  const box = boxes.find((each) => each.dataset.key === event.key.toLowerCase());
  if (event.repeat && (box || event.key === "Enter")) {
    // A held key would save comment after comment unread.
  } else if (box) {
    box.click();
  } else if (event.key === "n") {
    form.new_code.focus();
  } else if (event.key === "ArrowLeft") {
    form.querySelector("[rel=prev]")?.click();
  } else if (event.key === "Enter" && !event.target.matches("a, button")) {
    form.requestSubmit();
  } else {
    return;
  }
  event.preventDefault();
});
