// The design of the PDF, and its first pages. pdf.py appends the chapters.

#let ink = rgb("#1b222b")
#let soft = rgb("#56616e")
#let blue = rgb("#0a66a3")
#let caution = rgb("#a84a00")
#let panel = rgb("#f5f7f9")
#let rule = 0.6pt + rgb("#cdd4dc")

#set document(title: "Bayesian Decision Theory", author: "The bayesdoc maintainers", date: none)
#set page(paper: "a4", margin: (x: 25mm, top: 27mm, bottom: 25mm))
#set text(font: "Libertinus Serif", size: 11.3pt, fill: ink, lang: "en", region: "gb")
#set par(justify: true, leading: 0.62em, spacing: 1.15em)
#set enum(spacing: 0.9em)
#set list(spacing: 0.8em)
#show link: set text(fill: blue)
#set underline(stroke: (paint: soft, thickness: 0.7pt, dash: "dotted"), offset: 2pt)

#set heading(numbering: (..n) => if n.pos().len() < 3 { numbering("1.1", ..n) })
#show heading: set par(justify: false)
#show heading: set text(hyphenate: false)
#show heading.where(level: 1): it => {
  pagebreak(weak: true)
  block(inset: (top: 12mm), below: 9mm, {
    if it.numbering != none {
      block(below: 5mm, text(13pt, blue, weight: "regular")[Chapter #counter(heading).display()])
    }
    text(25pt, it.body)
  })
}
#show heading.where(level: 2): it => block(above: 1.9em, below: 0.95em, sticky: true, text(14pt)[
  #text(blue, counter(heading).display())#h(0.7em)#it.body
])
#show heading.where(level: 3): it => block(above: 1.5em, below: 0.85em, sticky: true, text(
  12pt,
  it.body,
))

// Maths. Pandoc writes \big( as a scaled bracket, which would keep the height of a small one.
#let scale(x: none, y: 100%, body) = math.stretch(body, size: y)
// A line does not break in the middle of p(x | y).
#let divides = math.class("normal", $thick | thick$)
#show <before-formula>: it => block(sticky: true, width: 100%, it.body)

// Code.
#show raw: set text(font: "DejaVu Sans Mono", size: 8.8pt)
#show raw.where(block: true): set text(size: 7.3pt)
#show raw.where(block: true): set par(justify: false, leading: 0.6em)
#let code(body, ..style) = block(width: 100%, inset: 7pt, spacing: 0pt, ..style, body)
#show raw.where(block: true, lang: "python"): it => code(it, fill: panel)
#show <output>: it => code(it.body, stroke: (top: rule))

#set table(stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { rule }), inset: 5pt)
#show table: set text(10pt)
#show table: set par(justify: false)
#show table.cell: set align(left)
#show table.cell.where(y: 0): strong

// Panels. A short one is kept on one page.
#let whole(body, most: 55mm, ..style) = layout(size => block(
  width: 100%,
  breakable: measure(body, width: size.width).height > most,
  ..style,
  body,
))
#let spaced(body) = block(width: 100%, spacing: 1.15em, body)
#let barred(body, colour) = spaced(whole(
  body,
  stroke: (left: 1.5pt + colour),
  inset: (left: 10pt, y: 3pt),
))
#show <title>: it => block(sticky: true, below: 0.8em, strong(it.body))
#show <lead>: set text(fill: blue)
#show <equation>: it => spaced(block(
  width: 100%,
  breakable: false,
  fill: blue.lighten(94%),
  inset: 9pt,
  radius: 2pt,
  it.body,
))
#show <derivation>: it => barred(it.body, rule.paint)
#show <mistake>: it => {
  show <lead>: set text(fill: caution)
  barred(it.body, caution)
}
#show <exercise>: it => block(width: 100%, above: 1.5em, below: 1.3em, whole(it.body, most: 35mm))
#show <answer>: it => barred(it.body, rule.paint)
#show <example>: it => spaced(whole(it.body, most: 85mm, stroke: rule))
#show <listing>: it => {
  show strong: it => text(9.5pt, soft, style: "italic", it.body)
  spaced(whole(it.body, most: 75mm))
}

// Figures. Panels stand side by side, in rows of two.
#show <figure>: it => block(width: 100%, breakable: false, spacing: 1.4em, it.body)
#show <pictures>: it => layout(size => {
  let pictures = if it.body.has("children") { it.body.children } else { (it.body,) }
  let pictures = pictures.filter(child => child.func() == box)
  let widths = pictures.map(picture => measure(picture).width)
  let factor = calc.min(0.78, (size.width - 2pt) / widths.chunks(2).map(array.sum).sorted().last())
  set par(justify: false)
  align(center, pictures.zip(widths).map(((it, width)) => box(
    std.scale(it, factor * 100%, reflow: true),
  )).join())
})
#show <caption>: it => pad(x: 10mm, text(9.8pt, it.body))

#let references(body) = {
  set heading(numbering: none)
  set par(hanging-indent: 1.5em, justify: false, spacing: 0.8em)
  set text(10pt)
  body
}

#page({
  set par(justify: false)
  v(52mm)
  image("logo.svg", width: 26mm, alt: "Two overlapping bell curves")
  v(4mm)
  text(34pt, weight: "bold")[Bayesian Decision Theory]
  v(-3mm)
  text(17pt, soft)[A course, with derivations, code and problems]
  v(1fr)
  text(14pt)[*bayesdoc* #sys.inputs.version]
  block(width: 115mm, text(10pt, soft)[
    This is the course from the bayesdoc website. There you can run the examples, move the figures
    and check your answers to the problems. The website also has a notebook for each chapter. A
    #underline[dotted line] marks a reference to one of its other pages.

    Copyright © The bayesdoc maintainers. Published under the MIT licence.
  ])
})

#set page(
  numbering: "1",
  footer: context align(center, text(10pt, soft, counter(page).display())),
  header: context {
    let chapter = query(heading.where(level: 1)).filter(it => it.location().page() <= here().page())
    if chapter.len() > 0 and chapter.last().location().page() < here().page() {
      let it = chapter.last()
      set text(9.5pt, soft)
      if it.numbering != none [Chapter #counter(heading).at(it.location()).first()]
      h(1fr)
      emph(it.body)
    }
  },
)

#{
  show outline.entry: it => { show link: set text(fill: ink); it }
  show outline.entry.where(level: 1): set block(above: 1.1em)
  show outline.entry.where(level: 1): set outline.entry(fill: none)
  show outline.entry.where(level: 1): set text(weight: "bold")
  set outline.entry(fill: text(soft, repeat(gap: 0.4em)[.]))
  // Every chapter ends with this.
  show outline.entry: it => if it.element.body != [Further reading] { it }
  set text(10pt)
  set par(leading: 0.45em)
  heading(numbering: none, outlined: false)[Contents]
  v(5mm)
  outline(title: none, depth: 2)
}
