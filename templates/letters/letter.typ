// The printed letter, as letter.html and letter.css draw it. Every value arrives as a JSON string, never as markup.
#let (letter, window, colours, logo, setting, families, longest_word) = json(read("data", encoding: none).slice("//".len()))
#let (address: addressed, footer, contact_on_top, signed_on_first_page) = setting
#let head = letter.letterhead
#let large = letter.large_print
#let size = if large { 18pt } else { 10.01pt }
#let (side, top-margin, letterhead-top, references-top) = (50pt, 36pt, 33pt, 128pt)
#let width = if letter.paper == "letter" { 612pt } else { 210mm } - 2 * side
#let sans = ("Reasonbook Sans", "Reasonbook Sans Devanagari", ..families)
#let serif = ("Reasonbook Serif", ..sans)
#let (ink, rule, grey, dark) = (colours.ink, colours.line, "#4a525c", "#1b1f24").map(rgb)

// Typst never breaks inside a word, so one that is wider than its room is given places to break.
#let say(value, room: width - 5 * size) = if calc.min(value.len(), longest_word) * size < room { value } else {
  let fit(word) = if word.len() * size < room { word } else {
    context if measure(word).width > room { word.clusters().map(box).join() } else { word }
  }
  value.split("\n").map(row => row.split(" ").map(fit).join(" ")).join(linebreak())
}

// A block that is kept whole runs off the page if it is taller than one, so only short ones are.
#let is-long(part) = large or {
  let data = json.encode(part, pretty: false)
  data.len() + 100 * data.matches("\\n").len() > 1800
}

// With no date, the same letter always gives the same bytes.
#set document(title: letter.title, author: head.name, date: none)
#set text(font: sans, size: size, fill: dark, lang: letter.language)
#set text(top-edge: if large { 1.06em } else { 1em }, bottom-edge: if large { -0.28em } else { -0.22em })
#set text(hyphenate: false, overhang: false)
#set par(leading: 0pt, spacing: 0.45em, linebreaks: "simple")
// Typst reuses a paragraph's layout only under equal styles, so the footer must not capture the whole letter.
#let page-label = letter.page_label
#set page(
  paper: if letter.paper == "letter" { "us-letter" } else { "a4" },
  margin: (top: top-margin, x: side, bottom: if large { 56pt } else { 40pt }),
  footer-descent: 7pt,
  footer: context text(grey, {
    if here().page() > 1 { query(<footer>).first().value }
    h(1fr)
    page-label.replace("{pages}", str(counter(page).final().first())).replace("{page}", str(here().page()))
  }),
)
#show heading.where(level: 1): set text(ink, if large { 24pt } else { 16pt }, font: serif, weight: "regular")
#show heading.where(level: 1): set block(above: 0pt, below: 0.35em)
#show heading.where(level: 2): set text(ink, if large { 20pt } else { 11pt })
#show heading.where(level: 2): set block(above: 0.7em, below: 0.25em)

#let postal = head.address.join(", ", default: "")
#let contacts = (head.phone, head.email, head.website).filter(contact => contact != "")
#let recipient = letter.recipient.filter(row => row != "").join("\n", default: "")

// The top third of the first page, which lies behind the envelope's window.
#let letterhead = block(width: width, {
  let beside-wordmark = logo != none and logo.is_wordmark
  let room = width - if logo == none { 0pt } else { logo.width * 1pt + 10pt }
  let name = par(text(ink, if beside-wordmark and not large { 12pt } else { 18pt }, font: serif, say(head.name, room: room / 2)))
  block(width: 100%, stroke: (bottom: 1.5pt + rgb(colours.brand)), inset: (bottom: 7pt), below: 5pt, grid(
    columns: (auto, 1fr),
    align: (horizon, horizon + if beside-wordmark { right } else { left }),
    block(height: 36pt, inset: (right: if logo == none { 0pt } else { 10pt }), if logo != none {
      image(bytes(logo.png), alt: head.name, width: logo.width * 1pt, height: logo.height * 1pt)
    }),
    name,
  ))
  if contact_on_top { par(text(grey, say(postal + "\n" + contacts.join("\u{a0} · \u{a0}", default: "")))) }
})
#let address-width = addressed.width * 1pt
#let address = block(width: address-width, {
  let (type, leading) = (addressed.size * 1pt, addressed.leading * 1pt)
  par(text(rgb(0, 0, 0), type, top-edge: leading - 0.24 * type, bottom-edge: -0.24 * type, say(addressed.rows.join("\n", default: ""), room: address-width)))
})
#let address-height = window.address_lines * 12pt
#context {
  let too-long = ()
  if letterhead-top + measure(letterhead).height > window.letterhead_bottom * 1pt { too-long.push("letterhead") }
  if not addressed.fits_window and measure(address).height > address-height + 0.1pt { too-long.push("address") }
  assert(too-long == (), message: "too long: " + too-long.join(" ", default: ""))
}
#metadata(footer) <footer>
#place(dy: letterhead-top - top-margin, letterhead)
// The address rests on the window's lower edge, where it stays in view if the sheet rides up.
#place(dx: window.address_left * 1pt - side, dy: window.address_bottom * 1pt - address-height - top-margin, block(height: address-height, align(bottom, address)))

#let labelled(label) = if label == "" or label.last() in ":?." { label } else { label + ":" }
#if large {
  v(window.clear_bottom * 1pt - top-margin)
  if addressed.size < 18 { par(say(recipient)) }
  par(letter.references.map(row => [#text(grey, say(labelled(row.label))) #say(row.text)]).join(linebreak()))
  v(0.45em)
} else {
  let left-of = window.clear_right * 1pt + 4pt - side
  v(references-top - top-margin)
  grid(
    columns: (left-of, 1fr),
    block(height: window.clear_bottom * 1pt - references-top),
    align(right, block(inset: (bottom: 0.55em), for row in letter.references {
      let room = width - left-of
      par(spacing: 0.55em, text(top-edge: 1em, bottom-edge: -0.25em, {
        text(grey, say(row.label, room: room)) + linebreak() + say(row.text, room: room)
      }))
    })),
  )
}

#let items(part, in-message) = {
  let emphasised = in-message or part.items.any(item => item.details != ())
  // After the signature, details run together and fill the page, which often saves a sheet.
  let run-in = emphasised and not in-message
  let bodies = part.items.map(item => block(breakable: run-in or is-long(item), {
    set par(spacing: 0pt)
    let details = item.details.map(it => [#text(ink, say(labelled(it.label))) #text(grey, say(it.text))])
    block(sticky: details != (), par(text(weight: if emphasised { "bold" } else { "regular" }, say(item.text))))
    if run-in and details != () { par(details.join(" ")) } else { details.map(par).join() }
  }))
  let marker(mark) = box(width: 1.7em, align(left, text(ink, weight: "bold", mark)))
  let spacing = if emphasised { 0.35em } else { 0pt }
  block(spacing: 0.45em, if part.numbered {
    enum(numbering: n => marker(str(n) + "."), body-indent: 0pt, spacing: spacing, ..bodies)
  } else { list(marker: marker("•"), body-indent: 0pt, spacing: spacing, ..bodies) })
}

#let fields(part, boxed) = block(breakable: is-long(part), spacing: 0.45em, table(
  columns: (38%, 1fr),
  stroke: (x: none, top: none, bottom: 0.5pt + rule),
  inset: (x, _) => (y: 0.12em, left: 0pt, right: if x == 0 { 1em } else { 0pt }),
  ..for (index, row) in part.rows.enumerate() {
    let bar = if part.bars != () { box(width: part.bars.at(index) * 0.7%, height: 0.8em, fill: ink) + h(0.5em) }
    let weight = if boxed { "bold" } else { "regular" }
    // A row that is sure to fit on one page, even in large print, is not split across two.
    let both = row.label + row.text
    let cell = table.cell.with(breakable: both.len() + 10 * both.matches("\n").len() > 180)
    (cell(text(grey, say(row.label, room: width * 0.3))), cell(bar + text(weight: weight, say(row.text, room: width * 0.52))))
  },
))

#let section(it, emphasised, before-closing: false) = {
  let body = {
    if it.heading != "" { heading(level: 2, say(it.heading)) }
    for (index, part) in it.blocks.enumerate() {
      if part.type == "paragraph" {
        let leads = before-closing or it.blocks.at(index + 1, default: part).type != "paragraph"
        block(breakable: is-long(part), sticky: leads, spacing: 0.45em, par(say(part.text)))
      } else if part.type == "items" {
        items(part, emphasised and not it.boxed)
      } else if part.type == "fields" {
        fields(part, it.boxed)
      } else {
        let is-web = part.url.match(regex("(?i)^https?://\S+$")) != none
        par(say(part.text) + linebreak() + if is-web { link(part.url, text(ink, say(part.url))) } else { say(part.url) })
      }
    }
  }
  if not it.boxed { return body }
  let frame = block.with(width: 100%, spacing: 0.7em, inset: (x: 1em, y: 0.6em), fill: rgb(colours.tint), stroke: 0.5pt + rule)
  frame(breakable: is-long(it), body)
}

#heading(level: 1, say(letter.title, room: width / 2))
#par(say(letter.salutation))
#for it in letter.sections { section(it, true, before-closing: it == letter.sections.last()) }
#block(breakable: false, above: 0.6em, below: 1.2em, {
  if signed_on_first_page { context assert(here().page() == 1, message: "too long: message") }
  for (index, row) in letter.closing.enumerate() {
    block(above: 0pt, below: if index == 0 { 0.2em } else { 0pt }, {
      par(text(weight: if index == 1 { "bold" } else { "regular" }, say(row)))
    })
  }
  if not contact_on_top { block(above: 0.5em, par(text(grey, say((postal, ..contacts).join("\n"))))) }
})
#for it in letter.disclosures { section(it, false) }
