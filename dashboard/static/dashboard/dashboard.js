// Comforts only: every page works without them.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

for (const form of document.querySelectorAll("[data-busy]")) {
  const button = form.querySelector("button");
  const idle = button.textContent;
  const set = (busy) => {
    button.disabled = busy;
    button.textContent = busy ? form.dataset.busy : idle;
  };
  form.addEventListener("submit", () => set(true));
  addEventListener("pageshow", () => set(false));
}

for (const form of document.querySelectorAll("[data-guard]")) {
  let unsaved = false;
  form.addEventListener("input", () => (unsaved = true));
  document.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

// The part #fresh is fetched again for as long as it carries data-refresh, in seconds.
async function keepFresh() {
  let part;
  while ((part = document.querySelector("#fresh[data-refresh]"))) {
    await new Promise((resume) => setTimeout(resume, 1000 * part.dataset.refresh));
    if (document.hidden) continue;
    const text = await fetch(location.href).then((reply) => reply.text()).catch(() => "");
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("#fresh");
    if (!fresh) continue;
    const stops = (within) => [...within.querySelectorAll("a, button")];
    const focused = stops(part).indexOf(document.activeElement);
    part.replaceWith(fresh);
    // Not once a job has ended: another button may then stand in that place.
    if (fresh.dataset.refresh) stops(fresh)[focused]?.focus({ preventScroll: true });
  }
}
keepFresh();
