// A picture book. Every string in `book` is shown as it is, never evaluated.
#let book = json("data.json")
#let (wide, tall) = (10in, 8in)
#let (paper, ink, accent, night) = (rgb("#fbf6ea"), rgb("#2b2a3a"), rgb("#b4552d"), rgb("#161b38"))
#let (edge, foot) = (0.7in, 0.62in)

#set document(title: book.title, author: if book.author == "" { () } else { book.author })
#set text(font: "Libertinus Serif", fill: ink, lang: lower(book.language.split("-").first()), hyphenate: false)
#set par(leading: 0.6em, spacing: 1em, linebreaks: "optimized")
#set block(spacing: 0pt)
#show heading: it => block(below: 0.8em, text(size: 1em, weight: "semibold", fill: accent, it.body))
// A word wider than the page may break anywhere.
#show regex("[!-~]{40,}"): word => word.text.clusters().map(box).join()

#let picture(plate, width, height, fit) = image(
  plate.file, width: width, height: height, fit: fit, alt: if plate.alt != "" { plate.alt },
)

// The largest of `sizes` at which `body` fits. If none does, the text runs on to a further page.
#let fitted(body, width, height, sizes, alignment) = context {
  let at(size) = block(width: width, text(size: size, body))
  let size = sizes.find(size => measure(at(size)).height <= height)
  if size == none { at(sizes.last()) } else { block(width: width, height: height, align(alignment, at(size))) }
}

#page(width: wide, height: tall, margin: 0pt, fill: night, {
  let shown = if book.cover == none { 0pt } else { 5.625in }
  if book.cover != none { block(picture(book.cover, wide, shown, "cover")) }
  block(width: wide, height: 3pt, fill: rgb("#f2bd62"))
  let names = {
    set par(leading: 0.3em)
    block(text(fill: rgb("#ffe2a6"), weight: "semibold", book.title))
    if book.subtitle != "" { block(above: 0.45em, text(size: 0.42em, fill: paper, style: "italic", book.subtitle)) }
    if book.author != "" { block(above: 0.45em, text(size: 0.34em, fill: paper, tracking: 0.06em, book.author)) }
  }
  context {
    // One line is better than a slightly larger title with a word left over.
    let room = wide - 2 * edge
    let in-one-line(size) = measure(text(size: size, weight: "semibold", book.title)).width <= room
    let sizes = (50pt, 45pt, 40pt).filter(in-one-line) + (38pt, 32pt, 27pt, 22pt)
    align(center, fitted(names, room, tall - shown - 0.2in, sizes, horizon))
  }
})

#counter(page).update(1)
#set page(
  width: wide, height: tall, fill: paper, margin: (x: edge, top: edge, bottom: foot), footer-descent: 25%,
  footer: context align(center, text(size: 13pt, fill: accent, number-type: "old-style", counter(page).display())),
)

#for leaf in book.leaves {
  pagebreak(weak: true)
  let plate = leaf.plate
  let words = {
    if leaf.heading != "" { heading(leaf.heading) }
    for lines in leaf.paragraphs { par(lines.map(line => [#line]).join(linebreak())) }
  }
  let (room, sizes) = (tall - edge - foot - 1pt, (19pt, 17pt, 15pt, 13pt))
  if plate == none {
    pad(x: 0.8in, fitted(words, wide - 2 * edge - 1.6in, room, sizes, horizon))
  } else if words == none {
    block(picture(plate, 100%, room, "contain"))
  } else if plate.width / plate.height >= 1.45 {
    // A wide picture runs off the top and the sides, with the text beneath it.
    let shown = calc.min(5.625in, wide * plate.height / plate.width)
    place(top + left, dx: -edge, dy: -edge, picture(plate, wide, shown, "cover"))
    let above = calc.max(0pt, shown - edge) + 0.2in
    block(height: above)
    align(center, fitted(words, wide - 2 * edge - 0.4in, room - above, sizes, horizon))
  } else {
    let shown = calc.min(5.2in, room * plate.width / plate.height)
    let beside = wide - 2 * edge - shown - 0.45in
    grid(columns: (shown, beside), gutter: 0.45in, picture(plate, shown, room, "contain"),
      fitted(words, beside, room, sizes, horizon))
  }
}
#metadata(none) <end>
