"use strict";
// Gives the upload form a progress bar and a place to drop a file. It posts what the plain form would.

function enhance(form) {
  const input = form.elements.file;
  const [zone, button, bar, status] = [".dropzone", "button", "progress", "output"].map((s) => form.querySelector(s));
  const problem = document.getElementById("problem");
  const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

  function showSending(sending) {
    button.disabled = sending;
    bar.hidden = !sending;
    status.textContent = "";
    window.onbeforeunload = sending ? (event) => event.preventDefault() : null;
  }

  function refuse(message) {
    showSending(false);
    problem.textContent = message;
    problem.hidden = false;
  }

  function finish(request) {
    if (request.status !== 200) {
      const said = request.response?.getElementById("problem")?.textContent;
      return refuse(said || `The server answered ${request.status}. Send the file again: a repeat is harmless.`);
    }
    window.onbeforeunload = null;
    location.assign(request.responseURL);
  }

  function send() {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "document";
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = loaded / total;
      status.textContent = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)} MB` : "Storing it";
    };
    request.onload = () => finish(request);
    request.onerror = () => refuse("The connection broke. Send the file again: a repeat is harmless.");
    problem.hidden = true;
    showSending(true);
    request.send(new FormData(form));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [file] = input.files;
    const limit = Number(form.dataset.maxBytes);
    if (file.size <= limit) send();
    else refuse(`${file.name} has ${megabytes(file.size)} MB, and this phase takes at most ${megabytes(limit)} MB.`);
  });
  window.addEventListener("pageshow", () => showSending(false));

  // The whole page takes a drop, because a near miss would make the browser open the file.
  zone.querySelector("label").textContent = "Choose a file, or drop it here";
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const { files } = event.dataTransfer;
    if (files.length > 1) refuse("Drop one file. Several go into one zip.");
    else if (files.length) input.files = files;
  });
}

document.querySelectorAll("form#upload").forEach(enhance);
