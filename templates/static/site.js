"use strict";
// Every page works without this. It adds local times, countdowns, copy buttons and confirmations.

const inMinutes = {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
};
const minuteFormat = new Intl.DateTimeFormat("en-GB", inMinutes);
const secondFormat = new Intl.DateTimeFormat("en-GB", { ...inMinutes, second: "2-digit" });

function showLocalTime(element) {
  const instant = new Date(element.dateTime);
  const exact = "seconds" in element.dataset && instant.getSeconds() > 0;
  element.title = element.textContent;
  element.textContent = (exact ? secondFormat : minuteFormat).format(instant);
}

function spellWait(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  return hours ? `${hours} h ${minutes} min` : `${minutes} min ${seconds % 60} s`;
}

// It counts from the server's time, so a reader's wrong clock cannot promise time that is not there.
function countDown(element) {
  const end = Date.now() + (new Date(element.dataset.until) - new Date(element.dataset.now));
  (function tick() {
    const left = Math.floor((end - Date.now()) / 1000);
    element.textContent = left >= 0 ? `in ${spellWait(left)}` : "";
    if (left >= 0) setTimeout(tick, 1000);
  })();
}

function addCopyButton(snippet) {
  const button = Object.assign(document.createElement("button"), {
    type: "button", className: "button small", textContent: "Copy",
  });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(snippet.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  snippet.append(button);
}

// A page that waits for something asks until the answer no longer says so, and then loads anew.
async function follow(element) {
  try {
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const state = fresh.querySelector("[data-waiting]")?.dataset.waiting;
    if (response.status < 500 && state !== element.dataset.waiting) return location.reload();
  } catch {
    // The server is restarting, or the network is away: ask again.
  }
  setTimeout(follow, Math.min(5000, 400 + performance.now() / 10), element);
}

document.querySelectorAll("time[datetime]").forEach(showLocalTime);
document.querySelectorAll("[data-until]").forEach(countDown);
document.querySelectorAll("[data-waiting]").forEach((element) => setTimeout(follow, 300, element));
if (navigator.clipboard) document.querySelectorAll(".snippet").forEach(addCopyButton);
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
