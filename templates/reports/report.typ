// Draws the blocks of server/reports/sheet.py. They arrive as JSON, so their text is never read as markup.
#let sheet = json(bytes(sys.inputs.sheet))

#let (ink, muted, rule, sunken) = (rgb("#14201a"), rgb("#56635b"), rgb("#dedccf"), rgb("#f1f0e8"))
#let (pitch, accent, chalk) = (rgb("#0c3527"), rgb("#0b6b45"), rgb("#b4cfc1"))
#let tones = (
  good: (rgb("#0b6138"), rgb("#ddf1e3")),
  warn: (rgb("#764a00"), rgb("#fdf0cf")),
  bad: (rgb("#a3231b"), rgb("#fde6e2")),
  info: (rgb("#17558f"), rgb("#e1edf9")),
)

#set document(title: sheet.title + " · " + sheet.eyebrow)
#set text(font: ("Noto Sans", "Noto Sans CJK JP", "Noto Emoji"), size: 9pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: .6em, spacing: 1em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 18mm, bottom: 22mm),
  footer: context text(7.5pt, muted, grid(
    columns: (1fr, auto),
    column-gutter: 2em,
    [#sheet.title · #strong(sheet.badge.text) · #sheet.eyebrow],
    counter(page).display("1 / 1", both: true),
  )),
)
#show heading.where(level: 1): set text(14pt)
#show heading.where(level: 1): set block(above: 2em, below: .8em)
#show heading.where(level: 2): set text(11.5pt)
#show heading.where(level: 2): set block(above: 0pt, below: .8em)

// A long name without spaces may break anywhere.
#let long-run = regex("[\p{Latin}\p{Greek}\p{Cyrillic}[:punct:]0-9]{26,}")
#let words(content) = if not content.contains(long-run) { content } else {
  show long-run: run => run.text.clusters().map(box).join()
  content
}

#let badge(label, tone, size: 7.5pt) = {
  let (colour, wash) = tones.at(tone)
  box(fill: wash, radius: 1em, inset: (x: .6 * size), outset: (y: .35 * size), text(size, colour, weight: 600, label))
}

#let whisker(low, value, high) = box(width: 100%, height: 6pt, {
  place(horizon, dx: low * 1%, rect(width: (high - low) * 1%, height: 4pt, radius: 2pt, fill: accent.lighten(68%)))
  place(horizon, dx: value * 1% - 2pt, circle(radius: 2pt, fill: accent))
})

#let cell(content, inline: false) = {
  if content.whisker != none { whisker(..content.whisker) }
  else if content.tone != "" { badge(content.text, content.tone) }
  else if content.link != "" { link(label(content.link), words(content.text)) }
  else if content.is_code { text(font: "DejaVu Sans Mono", .88em, content.text) }
  else { words(content.text) }
  for mark in content.marks { [ ] + badge(mark, "warn", size: 7pt) }
  if content.small != "" {
    if inline { h(.15em) + [ ] } else { linebreak() }
    text(6.8pt, muted, weight: 400, words(content.small))
  }
}

#let sheet-table(block, compact) = {
  let kinds = block.columns.map(column => column.kind)
  let widths = (name: 5fr, text: 5fr, tight: auto, number: if compact { 4fr } else { auto }, drawn: 28mm)
  let entry(kind, content) = {
    set text(weight: 600) if kind == "name"
    cell(content, inline: kind == "number")
  }
  set text(if compact { 8pt } else { 8.5pt })
  set par(leading: .55em)
  set table.cell(breakable: false)
  table(
    columns: kinds.map(kind => widths.at(kind)),
    align: (x, _) => horizon + (number: right, drawn: center).at(kinds.at(x), default: left),
    inset: (x: 4.5pt, y: if compact { 3.8pt } else { 5pt }),
    stroke: (_, y) => (bottom: if y == 0 { .7pt + muted } else { .4pt + rule }),
    table.header(..block.columns.map(column => text(7.3pt, muted, weight: 600, column.label))),
    ..block.rows.map(row => if type(row) == str {
      let heading = text(7.3pt, muted, weight: 700, row)
      table.header(level: 2, repeat: false, table.cell(colspan: kinds.len(), align: left, fill: sunken, heading))
    } else {
      kinds.zip(row).map(pair => entry(..pair))
    }).flatten(),
  )
}

#let blocks(items, compact: false) = for item in items {
  if item.type == "table" {
    sheet-table(item, compact)
  } else if item.type == "facts" {
    set text(if compact { 7.5pt } else { 9pt })
    block(breakable: false, above: 1.3em, grid(
      columns: (if compact { 23mm } else { 28mm }, 1fr),
      row-gutter: .8em,
      ..item.items.map(((name, content)) => (text(muted, name), cell(content))).flatten(),
    ))
  } else if item.tone != "" {
    let (colour, wash) = tones.at(item.tone)
    set text(if compact { 8pt } else { 9pt })
    block(width: 100%, fill: wash, stroke: (left: 2pt + colour), inset: (x: 8pt, y: .7em), spacing: .6em, words(item.text))
  } else if item.is_hint {
    block(above: 1.4em, par(text(7.8pt, muted, item.text)))
  } else {
    block(sticky: true, below: 1.1em, par(words(item.text)))
  }
}

#let title-of(section, level) = [#heading(level: level, {
  words(section.title)
  if section.badge != none { h(.7em) + box(baseline: -.1em, badge(section.badge.text, section.badge.tone, size: 8.5pt)) }
})#label(section.anchor)]

#block(width: 100%, fill: pitch, radius: 5pt, inset: 16pt, below: 1.2em, {
  text(8.5pt, chalk, weight: 600, words(sheet.eyebrow))
  block(above: 1.2em, below: 1.3em, {
    text(22pt, white, weight: 800, sheet.title)
    h(1em)
    box(baseline: -3pt, badge(sheet.badge.text, sheet.badge.tone, size: 9.5pt))
  })
  text(chalk, words(sheet.byline))
})

#blocks(sheet.notices)

#if sheet.tiles.len() > 0 {
  block(above: 1.2em, grid(columns: (1fr,) * sheet.tiles.len(), column-gutter: 7pt, ..sheet.tiles.map(((name, content)) => block(
    width: 100%, stroke: .6pt + rule, radius: 5pt, inset: 9pt,
    stack(spacing: 6pt, text(8pt, muted, weight: 600, name), text(19pt, weight: 750, content.text), text(7.5pt, muted, content.small)),
  ))))
}

#for section in sheet.sections {
  title-of(section, 1)
  blocks(section.blocks)
  for card in section.cards {
    // A team stays on one page, unless it could fill most of one.
    let lines = card.blocks.map(item => item.at("rows", default: ()).len() + 2 + item.at("text", default: "").len() / 100)
    block(
      width: 100%, stroke: .6pt + rule, radius: 5pt, inset: 10pt, spacing: 9pt,
      breakable: lines.sum(default: 0) > 42,
      title-of(card, 2) + blocks(card.blocks, compact: true),
    )
  }
}
