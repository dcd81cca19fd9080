// The little behaviour that HTML lacks. Every page works without it.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = JSON.parse(localStorage.getItem("adminTheme")) ?? "auto"; // the key that unfold uses
  document.documentElement.classList.toggle("dark", theme === "auto" ? systemDark.matches : theme === "dark");
}

applyTheme();
systemDark.addEventListener("change", applyTheme);

function closeDrops(except) {
  for (const drop of document.querySelectorAll(".drop[open]")) drop.open = drop.contains(except);
}

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeDrops(null));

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
