// The little behaviour that HTML lacks. Every page works without it.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = JSON.parse(localStorage.getItem("adminTheme")) ?? "auto";
  document.documentElement.classList.toggle("dark", theme === "auto" ? systemDark.matches : theme === "dark");
}

applyTheme();
systemDark.addEventListener("change", applyTheme);

function closeDrops(except) {
  for (const drop of document.querySelectorAll(".drop[open]")) drop.open = drop.contains(except);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeDrops(null);
  const box = document.querySelector(".search-box [type=search]");
  if (event.key === "/" && box && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    box.focus();
  }
});

document.addEventListener("click", ({ target }) => {
  closeDrops(target);
  const button = target.closest("button");
  if (button?.dataset.theme) {
    localStorage.setItem("adminTheme", JSON.stringify(button.dataset.theme));
    applyTheme();
  }
  if (button?.matches("[data-toggle-menu]")) button.ariaExpanded = String(button.ariaExpanded !== "true");
  if (target.dataset.checkAll) {
    for (const box of document.getElementsByName(target.dataset.checkAll)) box.checked = target.checked;
  }
});

const TOKEN = "csrfmiddlewaretoken";

// A short checksum, because a browser writes its history to disk and what was typed must not go there.
function checksum(form, submitter) {
  const data = new FormData(form, submitter);
  data.delete(TOKEN);
  const text = JSON.stringify([form.getAttribute("action"), [...data].map(([name, value]) => [name, value.name ?? value])]);
  return [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.codePointAt(0)) | 0, 0);
}

// Back draws the page afresh, with a new token, and the browser fills in what was typed. If that is sent unchanged,
// it goes with its first token, by which the server knows it for a repeat.
document.addEventListener("submit", ({ target, submitter }) => {
  const input = target.elements[TOKEN];
  if (!input) return;
  const contents = checksum(target, submitter);
  const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (cameBack && history.state?.contents === contents) input.value = history.state.token;
  history.replaceState({ contents, token: input.value }, "");
});

// Signing in again in another tab changes the token, and the cookie always holds the current one.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const current = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (current && detail.verb === "post") detail.parameters[TOKEN] = current;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const notice = document.getElementById("signed-out");
  if (!notice || !detail.successful) return;
  const wasHidden = notice.hidden;
  notice.hidden = detail.xhr.getResponseHeader("HX-Trigger") !== "signed-out";
  if (wasHidden && !notice.hidden) notice.scrollIntoView({ block: "nearest" });
});
