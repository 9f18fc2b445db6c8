// One transparent strip for each caption, to lie across the picture. A point is a pixel.
#let data = json("data.json")
#let (width, height, full) = (data.width * 1pt, data.height * 1pt, data.size * 1pt)
#set page(width: width, height: height, margin: 0pt, fill: none)
#set text(font: ("Noto Sans", "Helvetica Neue", "Segoe UI", "DejaVu Sans", "Libertinus Serif"), fill: white, overhang: false, top-edge: 0.75em, bottom-edge: -0.25em)
#set par(leading: 0.25em, spacing: 0.25em, linebreaks: "optimized")
// A word wider than the picture may break anywhere.
#show regex("[!-~]{30,}"): word => word.text.clusters().map(box).join()

#let plate(caption, size) = {
  let words = caption.map(line => line.text).join(" ")
  // A paragraph for each line, since a caption in two languages may run both ways.
  let lines = caption.map(line => {
    set text(size: size, dir: if line.dir == "rtl" { rtl } else { ltr })
    par(line.text)
  }).join()
  // The narrowest plate that needs no further line: lines of even length are easier to read.
  let room = width * 0.86
  let tall(room) = measure(block(width: room, lines)).height
  let (natural, least) = (measure(lines).width, tall(room))
  let longest = calc.max(..words.split().map(word => measure(text(size: size, word)).width))
  let widths = range(50, 100, step: 5).map(share => room * share / 100)
  let even = widths.find(less => less >= longest and tall(less) <= least)
  let wide = if natural <= room { natural + 1pt } else if even == none { room } else { even }
  box(fill: rgb(12, 16, 32, 175), radius: size * 0.35, inset: (x: size * 0.7, y: size * 0.35), {
    set text(size: size)
    block(width: wide, align(center, lines))
  })
}

#for caption in data.captions {
  page(if caption != () {
    context {
      let sizes = (1, 0.85, 0.7, 0.55).map(share => full * share)
      let size = sizes.find(size => measure(plate(caption, size)).height <= height - full)
      let letters = caption.first().text.clusters()
      let start = letters.slice(0, calc.min(40, letters.len())).join()
      assert(size != none, message: "This caption is too long for the picture: " + start + "… Split it into subtitles.")
      let (side, inward) = (bottom: (bottom, -1), middle: (horizon, 0), top: (top, 1)).at(data.position)
      place(side + center, dy: inward * 0.6 * full, plate(caption, size))
    }
  } else [#metadata(none) <end>])
}
