{# Every page works without this. Lines are joined, so each statement ends in a semicolon. #}
(function () {
  var form = document.forms[0];
  var photo = document.getElementById("stimulus");
  if (form && form.elements.pasted) {
    form.addEventListener("paste", function () { form.elements.pasted.value = "1"; });
  }
  {# A page brought back from the browser's memory may show a step that is already answered. #}
  addEventListener("pageshow", function (event) {
    if (event.persisted && form && (photo || form.elements.step)) { location.reload(); }
  });
  if (!photo) { return; }

  var zoom = document.getElementById("zoom");
  zoom.addEventListener("click", function (event) {
    event.preventDefault();
    zoom.classList.toggle("large");
  });
  zoom.addEventListener("blur", function () { zoom.classList.remove("large"); });
  addEventListener("keydown", function (event) {
    if (event.key === "Escape") { zoom.classList.remove("large"); }
  });

  {# After a mistake, the time spent so far comes back with the form. #}
  var spent = Number(form.elements.response_ms.value);
  var since = null;
  function shown() {
    form.elements.photo_failed.value = "";
    requestAnimationFrame(function () { since = performance.now(); });
  }
  function failed() {
    document.getElementById("answer").hidden = true;
    document.getElementById("trouble").open = true;
  }
  form.elements.photo_failed.value = "1";
  if (!photo.complete) {
    photo.addEventListener("load", shown);
    photo.addEventListener("error", failed);
  } else if (photo.naturalWidth) {
    shown();
  } else {
    failed();
  }
  form.addEventListener("submit", function () {
    if (since !== null) {
      form.elements.response_ms.value = Math.round(spent + performance.now() - since);
    }
  });
})();
