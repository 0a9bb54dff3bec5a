package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ledongthuc/pdf"
)

func writePDF(w io.Writer, file []byte) error {
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	for n := 1; err == nil && n <= reader.NumPage(); n++ {
		if page := reader.Page(n); !page.V.Key("Contents").IsNull() {
			_, err = fmt.Fprintf(w, "[Page %d]\n%s\n", n, cmp.Or(strings.TrimSpace(drawnText(page.V.Key("Contents"), page.Resources())), "[No text. It may be a scan.]"))
		}
	}
	return err
}

// drawnText follows the pen, as a PDF has no line ends and often no spaces. The
// library's own readers run words together, add stray letters and skip forms.
func drawnText(stream, resources pdf.Value) string {
	var text strings.Builder
	var name string                            // of the font
	var x, y, lastY, lastEm, end, size float64 // end is about where the last text stopped
	scale, up, moved := 1.0, 1.0, false        // up is -1 where y grows downwards
	encodings, widths := map[string]pdf.TextEncoding{}, map[string][]float64{}
	show := func(v pdf.Value) {
		if encodings[name] == nil {
			font := pdf.Font{V: resources.Key("Font").Key(name)}
			encodings[name], widths[name] = font.Encoder(), slices.Concat(make([]float64, font.FirstChar()), font.Widths(), make([]float64, 256))
		}
		em := math.Abs(size * scale)
		switch {
		case moved && (math.Abs(y-lastY) > em/2 || x < end-10*em):
			text.WriteByte('\n')
		case moved && em < lastEm && (y-lastY)*up > em/5:
			text.WriteByte('^')
		case moved && em > 0 && x > end+2*em: // so that a table's empty cell shows
			text.WriteString(strings.Repeat(" ", int(min(2*(x-end)/em, 80))))
		case moved && x > end+em/5, v.Float64() < -150:
			text.WriteByte(' ')
		}
		if moved {
			end, lastY, lastEm, moved = x, y, em, false
		}
		text.WriteString(encodings[name].Decode(v.RawString()))
		// The library has no widths for two-byte fonts. The guess allows for one wide letter.
		for _, code := range []byte(v.RawString()) {
			end += cmp.Or(widths[name][code], 230+400/float64(len(v.RawString()))) / 1000 * em
		}
	}
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		var args [6]pdf.Value // the last comes first
		for i := range args {
			args[i] = stack.Pop()
		}
		switch op {
		case "BT":
			x, y, scale, up, moved = 0, 0, 1, 1, true
		case "Tm":
			x, y, scale, moved = args[1].Float64(), args[0].Float64(), math.Hypot(args[5].Float64(), args[4].Float64()), true
			up = math.Copysign(1, args[2].Float64())
		case "Td", "TD":
			x, y, moved = x+args[1].Float64()*scale, y+args[0].Float64()*scale*up, true
		case "Tf":
			name, size = args[1].Name(), args[0].Float64()
		case "T*", "'", `"`:
			y, moved = y-size*scale*up, true
			fallthrough
		case "Tj":
			show(args[0])
		case "TJ":
			for i := range args[0].Len() {
				show(args[0].Index(i))
			}
		case "Do":
			if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" {
				text.WriteString(drawnText(form, form.Key("Resources")))
			}
		}
	})
	return text.String()
}
