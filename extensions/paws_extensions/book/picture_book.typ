// A book, or its cover for a printer. Every string in `book` is shown as it is, never evaluated.
// Places come in points, from the top left corner of the trimmed page.
#let book = json("data.json")
#let (wide, tall, bleed, margin) = (book.trim.wide, book.trim.tall, book.trim.bleed, book.margin).map(n => n * 1pt)
#let (paper, ink, accent, cover, cover-ink) = (book.paper, book.ink, book.accent, book.cover, book.cover_ink).map(rgb)
#let gold = color.mix((cover-ink, 45%), (rgb("#f2bd62"), 55%))
#let ways = (ltr: ltr, rtl: rtl)
#let scaled(sizes) = sizes.map(size => size * book.scale * 1pt)
#let plain(passage) = passage.lines.join(" ")

#set document(title: plain(book.title), author: if book.author == none { () } else { plain(book.author) })
#set text(
  font: book.font, fill: ink, lang: lower(book.language.split("-").first()), dir: ways.at(book.direction),
  hyphenate: false,
)
#set par(leading: 0.6em, spacing: 1em, linebreaks: "optimized")
#set block(spacing: 0pt)
#set page(width: wide + 2 * bleed, height: tall + 2 * bleed, margin: margin + bleed, fill: paper)
#show heading: it => block(
  width: 100%, below: 0.8em, text(font: book.heading_font, size: 1em, weight: "semibold", fill: accent, it.body),
)
// A word wider than the page may break anywhere.
#show regex("[!-~]{40,}"): word => word.text.clusters().map(box).join()

#let said(passage, wrap: par) = {
  set text(dir: ways.at(passage.direction))
  wrap(passage.lines.map(line => [#line]).join(linebreak()))
}

#let at(rect, body) = place(
  top + left, dx: rect.x * 1pt - margin, dy: rect.y * 1pt - margin,
  block(width: rect.width * 1pt, height: rect.height * 1pt, body),
)

#let pictures(plates) = for plate in plates {
  at(plate, image(plate.file, width: 100%, height: 100%, fit: "stretch", alt: if plate.alt != "" { plate.alt }))
}

// The largest of `sizes` at which `body` fits in `rect`, or none.
#let fitting(body, rect, sizes) = sizes.find(size => {
  measure(block(width: rect.width * 1pt, text(size: size, body))).height <= rect.height * 1pt
})

// At the least width that needs no further line, so that centred lines come out even.
#let evened(body, width) = {
  let height(share) = measure(block(width: width * share, body)).height
  let full = height(1)
  block(width: width * (0.6, 0.7, 0.8, 0.9, 1).find(share => height(share) <= full), body)
}

#let titles(rect, bright, quiet) = context {
  let title(size) = text(font: book.heading_font, size: size, weight: "semibold", fill: bright, said(book.title))
  let names = {
    set par(leading: 0.3em, spacing: 0.45em)
    title(1em)
    set text(fill: quiet)
    if book.subtitle != none { block(above: 0.45em, text(size: 0.42em, style: "italic", said(book.subtitle))) }
    if book.author != none { block(above: 0.45em, text(size: 0.36em, said(book.author))) }
  }
  // One line is better than a slightly larger title with a word left over, and no word may stick out.
  let within(body) = measure(body).width <= rect.width * 1pt
  let words-fit(size) = plain(book.title).split().all(word => {
    word.len() >= 40 or not word.contains(regex("^[\\p{Latin}\\p{Cyrillic}\\p{Greek}\\pP]+$")) or {
      within(text(font: book.heading_font, size: size, weight: "semibold", word))
    }
  })
  let sizes = scaled((50, 45, 40)).filter(size => within(title(size))) + scaled((38, 32, 27, 22, 18, 14, 10))
  let size = fitting(names, rect, sizes.filter(words-fit))
  assert(size != none, message: "The title, subtitle and author do not fit on the cover. Shorten them.")
  at(rect, align(center + horizon, text(size: size, names)))
}

#if book.front != none {
  let wrap = book.wrap
  page(width: if wrap == none { wide } else { wrap.wide * 1pt } + 2 * bleed, fill: cover, {
    pictures(book.front.pictures)
    at(book.front.rule, rect(width: 100%, height: 100%, fill: gold))
    titles(book.front.text, cover-ink, cover-ink)
    set text(fill: cover-ink)
    if wrap != none and wrap.paragraphs != () {
      context {
        let words = wrap.paragraphs.map(said).join()
        let size = fitting(words, wrap.back, scaled((19, 17, 15, 13, 11)))
        assert(size != none, message: "The text of the back cover does not fit. Shorten it.")
        at(wrap.back, align(center + horizon, text(size: size, words)))
      }
    }
    if wrap != none and wrap.spine != none {
      context {
        let words = text(font: book.heading_font, (book.title, book.author).filter(it => it != none).map(plain).join("  ·  "))
        let size = calc.min(20pt, (wrap.spine.width * 1pt - 0.1in) * 0.9)
        size *= calc.min(1, (tall - 2 * margin) / measure(text(size: size, words)).width)
        at(wrap.spine, place(center + horizon, rotate(90deg, box(width: tall, align(center, text(size: size, words))))))
      }
    }
    if wrap != none [#metadata(none) <end>]
  })
  counter(page).update(1)
} else {
  page(titles((x: book.margin, y: book.margin, width: (wide - 2 * margin) / 1pt, height: tall * 0.7 / 1pt), accent, ink))
}

#if book.wrap == none {
  set page(footer-descent: margin * 0.2, footer: context {
    let page = here().page()
    let bare = page > locate(<last>).page() or query(<bare>).any(mark => mark.location().page() == page)
    if book.page_numbers and not bare {
      align(center, text(size: 12pt * book.scale, fill: accent, number-type: "old-style", counter(std.page).display()))
    }
  })
  for leaf in book.leaves {
    pagebreak(weak: true)
    // In a box, or the mark would go with the text if that starts on the next page.
    box(if leaf.on_picture [#metadata(none) <bare>])
    pictures(leaf.pictures)
    let words = {
      if leaf.heading != none { said(leaf.heading, wrap: heading) }
      leaf.paragraphs.map(said).join()
    }
    if words != none {
      context {
        let (rect, sizes) = (leaf.text, scaled(leaf.sizes))
        let inset = if leaf.on_picture { 14 * book.scale } else { 0 }
        let size = fitting(words, (width: rect.width - 2 * inset, height: rect.height - 2 * inset), sizes)
        if size == none {
          // It runs on to a further page.
          if leaf.on_picture { v(100%) } else { v(rect.y * 1pt - margin) }
          let (left, right) = (rect.x * 1pt - margin, wide - margin - (rect.x + rect.width) * 1pt)
          pad(left: left, right: right, text(size: sizes.last(), words))
        } else if leaf.on_picture {
          let panel = block(fill: paper, inset: inset * 1pt, radius: 8pt, align(center, text(size: size, words)))
          at(rect, align(center + bottom, panel))
        } else if leaf.centred {
          at(rect, align(center + horizon, evened(text(size: size, words), rect.width * 1pt)))
        } else {
          at(rect, align(start + horizon, text(size: size, words)))
        }
      }
    }
  }
  [#metadata(none) <last>]
  context for _ in range(calc.rem-euclid(-locate(<last>).page(), book.multiple)) { pagebreak() }
  [#metadata(none) <end>]
}
