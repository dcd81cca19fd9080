// Puts a suggested sentence into the editor, and notes which request it came from.

document.addEventListener("click", ({ target }) => {
  const { sentence, part, request } = target.dataset;
  if (!sentence) return;
  const { elements } = target.form;
  elements[part].value = sentence;
  elements[`${part}_request`].value = request;
  elements[part].dispatchEvent(new Event("input", { bubbles: true }));
  elements[part].focus();
});
