"""Runs axe, which is most of a browser test's time, on whatever it has not already passed."""

from axe_playwright_python.base import AXE_SCRIPT

MENU = "nav[aria-label=Main]"
# What axe judges: the markup, whether each element has words and shows, the colour scheme and the width.
SHAPES = """menu => {
  const data = /^(value|href|action|title|datetime|hx-.*)$/
  const shape = element => [
    element.tagName,
    element.childElementCount,
    element.checkVisibility(),
    Boolean(element.textContent.trim()),
    [...element.attributes].map(({name, value}) => [name, data.test(name) ? Boolean(value) : value]),
  ]
  const all = [...document.querySelectorAll("*")]
  const screen = [matchMedia("(prefers-color-scheme: dark)").matches, innerWidth]
  return [true, false].map(inMenu =>
    JSON.stringify([screen, all.filter(element => Boolean(element.closest(menu)) == inMenu).map(shape)])
  )
}"""
# A rule's impact is that of all its findings, so a lesser rule could find nothing that fails a test.
RUN = """async exclude => {
  if (!window.axe) loadAxe()
  const lesser = axe._audit.rules.filter(({impact}) => ["minor", "moderate"].includes(impact))
  const rules = Object.fromEntries(lesser.map(({id}) => [id, {enabled: false}]))
  return (await axe.run({exclude}, {rules, resultTypes: ["violations"], selectors: false})).violations
}"""

_passed = set()


def offer_axe(window):
    """Chromium compiles such a script once for all of a window's pages, and one sent to a page each time."""
    window.add_init_script(f"window.loadAxe = function () {{ {AXE_SCRIPT}\n}}")


def serious_violations(page):
    menu, rest = page.evaluate(SHAPES, MENU)
    if {menu, rest} <= _passed:
        return []
    found = [
        f"{page.url}: {violation['id']}: {node['html']}"
        for violation in page.evaluate(RUN, [MENU] if menu in _passed else [])
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    if not found:
        _passed.update((menu, rest))
    return found
