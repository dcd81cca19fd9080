// A report, as report.html draws it. Every value arrives as a JSON string, never as markup.
#let (report, colours, series-colours, wide, opens-with-brief, families) = json(bytes(sys.inputs.data))
#let sans = ("Reasonbook Sans", "Reasonbook Sans Devanagari", ..families)
#let serif = ("Reasonbook Serif", ..sans)
#let (ink, tint, grey, dark, hair, red) = (colours.ink, colours.tint, "#566880", "#1b2b42", "#dde4ed", "#d05555").map(rgb)
#let tones = (
  act: ("Act", "#fde7e7", "#9b1c1c"),
  review: ("Review", "#fdf1d7", "#7d4a00"),
  passed: ("Passed", "#e2f5ea", "#11633a"),
  flagged: ("Needs review", "#fdf1d7", "#7d4a00"),
)
#let colour(place) = rgb(series-colours.at(calc.rem(place, series-colours.len())))
#let badge(tone) = {
  let (word, wash, letters) = tones.at(tone)
  box(fill: rgb(wash), radius: 8pt, inset: (x: 6pt, y: 1pt), text(8pt, rgb(letters), weight: "bold", word))
}
// Typst never breaks inside a word, so a long one is given places to break.
#show regex("\S{28,}"): word => word.text.clusters().map(box).join()

#set document(title: report.title, date: none)
#set text(font: sans, size: 9.5pt, fill: dark, lang: "en", top-edge: 1.05em, bottom-edge: -0.35em, hyphenate: false, overhang: false)
#set par(leading: 0pt, spacing: 0.6em)
#set page(paper: "us-letter", flipped: wide, margin: 54pt, footer: context text(8pt, grey, grid(
  columns: (1fr, auto), gutter: 12pt, report.footer, [Page #here().page() of #counter(page).final().first()],
)))
#let has-chapters = report.chapters.any(chapter => chapter.title != "")
#let big-heading(it) = block(above: 20pt, below: 6pt, width: 100%, sticky: true, stroke: (bottom: 0.75pt + ink), inset: (bottom: 3pt), text(15pt, ink, font: serif, weight: "regular", it.body))
#let small-heading(it) = block(above: 0pt, below: 0pt, text(10.5pt, it.body))
#show heading.where(level: 1): it => block(above: 2pt, below: 2pt, text(if has-chapters { 27pt } else { 20pt }, ink, font: serif, weight: "regular", it.body))
#show heading.where(level: 2): if has-chapters { big-heading } else { small-heading }
#show heading.where(level: 3): small-heading

#let bars(drawing) = table(
  columns: (42%, 1fr, 4.5em), stroke: none, inset: (x: 0pt, y: 1pt), column-gutter: 8pt, align: (horizon, horizon, horizon + right),
  ..drawing.rows.map(((label, row)) => (
    text(9pt, label),
    pdf.artifact(stack(..row.map(bar => box(width: 100%, height: 13pt, {
      if "x" in bar { place(dx: bar.x * 1%, dy: 1.5pt, rect(width: bar.width * 1%, height: 10pt, fill: colour(bar.colour))) }
      if drawing.axis != none { place(dx: drawing.axis * 1%, line(angle: 90deg, length: 13pt, stroke: 0.5pt + grey)) }
      if drawing.rule != none { place(dx: drawing.rule * 1%, line(angle: 90deg, length: 13pt, stroke: (paint: red, dash: "dashed"))) }
    })))),
    stack(..row.map(bar => box(height: 13pt, text(9pt, bar.text)))),
  )).flatten(),
)

#let pen(place) = (paint: colour(place), thickness: 1.5pt, dash: (none, none, "dashed", "dotted").at(calc.rem(place, 4)))
#let lines(drawing, title) = figure(alt: title, box(width: 100%, height: 130pt, {
  let across(y, stroke) = place(top + left, line(start: (drawing.left * 1%, y * 1%), end: (drawing.right * 1%, y * 1%), stroke: stroke))
  let word(x, y, side, it) = place(top + left, dx: x, dy: y - 6pt, box(width: 80pt, align(side, text(8pt, grey, it))))
  for (y, level) in drawing.levels {
    across(y, 0.5pt + hair)
    word(drawing.left * 1% - 85pt, y * 1%, right, level)
  }
  for (x, mark) in drawing.marks { word(x * 1% - 40pt, 94%, center, mark) }
  for (index, own) in drawing.lines.enumerate() {
    for (x1, y1, x2, y2) in own.joins { place(top + left, line(start: (x1 * 1%, y1 * 1%), end: (x2 * 1%, y2 * 1%), stroke: pen(index))) }
    for (x, y) in own.points { place(top + left, dx: x * 1% - 1.8pt, dy: y * 1% - 1.8pt, circle(radius: 1.8pt, fill: colour(index))) }
  }
  if drawing.rule != none { across(drawing.rule, (paint: red, dash: "dashed")) }
}))

#let chart(chart, drawing) = block(above: 8pt, below: 10pt, breakable: chart.kind != "line" and drawing.rows.len() * chart.series.len() > 20, {
  if chart.kind == "line" { lines(drawing, chart.title) } else { bars(drawing) }
  let key = if chart.x_title != "" { (chart.title,) } else { () }
  if chart.series.len() > 1 or chart.kind == "line" {
    key += chart.series.enumerate().map(((index, series)) => box({
      box(width: 13pt, height: 6pt, pdf.artifact(if chart.kind == "line" { place(horizon, line(length: 13pt, stroke: pen(index))) } else { rect(width: 13pt, height: 6pt, fill: colour(index)) }))
      " " + series.name
    }))
  }
  if drawing.threshold != none { key.push("Dashed red line: " + drawing.threshold) }
  if key.len() > 0 { block(above: 4pt, text(8.5pt, grey, key.join(h(1.2em)))) }
})

#let figures(section) = block(above: 6pt, breakable: section.rows.len() > 10, {
  let count = section.columns.len()
  set text(if count > 7 { 7.5pt } else { 8.5pt })
  let last = section.rows.len() - 1
  table(
    columns: section.widths.map(width => width * 1fr),
    align: section.figures.map(is-figure => if is-figure { right } else { left }),
    inset: (x, _) => (left: if x > 0 and section.figures.at(x - 1) and not section.figures.at(x) { 10pt } else { 4pt }, right: 4pt, y: 2.75pt),
    fill: (_, y) => if y == 0 { tint },
    stroke: (_, y) => (bottom: 0.5pt + if y == 0 { grey } else { hair }),
    table.header(..section.columns.map(heading => align(bottom, text(weight: "bold", heading)))),
    ..section.rows.enumerate().map(((index, row)) => row.map(text.with(weight: if section.has_total and index == last { "bold" } else { "regular" }))).flatten(),
  )
})

#let section(section) = {
  block(above: 13pt, below: 0pt, sticky: section.drawing != none or section.rows.len() > 0, breakable: section.summary.len() > 1500, {
    if section.title != "" {
      block(below: 2pt, grid(columns: (1fr, auto), gutter: 8pt, heading(level: if has-chapters { 3 } else { 2 }, section.title), if section.passed != none {
        badge(if section.passed { "passed" } else { "flagged" })
      }))
    }
    if section.summary != "" { par(text(if has-chapters { grey } else { dark }, section.summary)) }
  })
  if section.drawing != none { chart(section.chart, section.drawing) }
  if section.rows.len() > 0 { figures(section) }
}

#block(width: 100%, stroke: (top: 5pt + rgb(colours.brand)), inset: (top: 14pt), below: 12pt, {
  if report.author != "" { block(below: 0pt, text(11pt, weight: "bold", report.author)) }
  heading(level: 1, report.title)
  if report.subtitle != "" { block(above: 0pt, text(grey, report.subtitle)) }
})
#for caution in report.cautions { block(width: 100%, above: 0pt, below: 5pt, fill: rgb("#fdf1d7"), radius: 3pt, inset: (x: 8pt, y: 4pt), text(8.5pt, rgb("#7d4a00"), caution)) }
#if report.facts.len() > 0 {
  set text(8.5pt)
  table(columns: (auto, 1fr), inset: (x: 4pt, y: 2.5pt), stroke: (_, _) => (bottom: 0.5pt + hair), ..report.facts.map(((name, fact)) => (text(weight: "bold", name), fact)).flatten())
}
#if report.headlines.len() > 0 {
  block(above: 12pt, grid(columns: (1fr,) * report.headlines.len(), column-gutter: 8pt, fill: tint, inset: 9pt, ..report.headlines.map(headline => {
    set par(spacing: 0pt)
    par(text(8.5pt, weight: "bold", headline.label))
    par(text(22pt, ink, font: serif, headline.value))
    par(text(8pt, grey, headline.note))
  })))
}
#let page-of(title) = context {
  let index = report.chapters.position(chapter => chapter.title == title)
  locate(label("chapter-" + str(index))).page()
}
#if report.findings != none {
  heading(level: 2, "What needs attention")
  if report.findings.len() == 0 { par("Nothing in this report is marked for attention.") } else {
    table(
      columns: (46pt, 1fr, auto), inset: (x: 0pt, y: 4.5pt), column-gutter: 0pt, align: (left, left, right), stroke: (_, _) => (bottom: 0.5pt + hair),
      ..report.findings.map(finding => (badge(finding.level), pad(x: 6pt, finding.text), text(8.5pt, grey)[Page #page-of(finding.chapter)])).flatten(),
    )
  }
  if not opens-with-brief { pagebreak() }
  heading(level: 2, "The quarter in brief")
  set text(8.5pt)
  table(
    columns: (104pt, 1fr, 42pt), inset: (x: 0pt, y: 2.25pt), align: (left, left, right), stroke: (_, _) => (bottom: 0.5pt + hair),
    ..report.chapters.map(chapter => (text(weight: "bold", chapter.title), chapter.lead, text(grey)[Page #page-of(chapter.title)])).flatten(),
  )
  if opens-with-brief { pagebreak() }
}
#for (index, chapter) in report.chapters.enumerate() {
  if chapter.title != "" [#heading(level: 2, chapter.title) #label("chapter-" + str(index))]
  if chapter.lead != "" { block(sticky: chapter.sections.len() > 0, text(10.5pt, chapter.lead)) }
  for own in chapter.sections { section(own) }
}
