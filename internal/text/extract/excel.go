package extract

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"

	"justin/internal/lazy"
)

const workbookPart = "xl/workbook.xml"

// workbook gathers what a sheet's cells refer to, from three parts of the archive.
// The tests hold it against excelize, which is left out of the product because it
// builds its locale tables at every start of every command.
type workbook struct {
	Settings struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Results struct {
		Stale bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		Part  string `xml:"id,attr"`
		State string `xml:"state,attr"`
	} `xml:"sheets>sheet"`
	Strings []richText `xml:"si"`
	Fonts   []struct {
		Strike *element `xml:"strike"`
	} `xml:"fonts>font"`
	Formats []cellStyle `xml:"numFmts>numFmt"`
	Styles  []cellStyle `xml:"cellXfs>xf"`
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (r relationship) is(kind string) bool { return path.Base(r.Type) == kind }

type cellStyle struct {
	Font   uint   `xml:"fontId,attr"`
	Format int    `xml:"numFmtId,attr"`
	Code   string `xml:"formatCode,attr"`
	parsed numberFormat
}

type richText struct {
	Plain string    `xml:"t"`
	Runs  []element `xml:"r"` // which are as Word's
}

type row struct {
	Number int    `xml:"r,attr"`
	Hidden bool   `xml:"hidden,attr"`
	Cells  []cell `xml:"c"`
}

type cell struct {
	Name    string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   uint      `xml:"s,attr"`
	Value   string    `xml:"v"`
	Formula *string   `xml:"f"`
	Inline  *richText `xml:"is"`
}

func writeExcel(w io.Writer, archive fs.FS) error {
	var book workbook
	if err := readXML(archive, workbookPart, &book); err != nil {
		return err
	}
	parts, err := related(archive, workbookPart)
	for _, part := range parts {
		if part.is("sharedStrings") || part.is("styles") {
			err = cmp.Or(err, readXML(archive, part.Target, &book))
		}
	}
	book.parseFormats()
	for _, sheet := range book.Sheets {
		i := slices.IndexFunc(parts, func(p relationship) bool { return p.ID == sheet.Part })
		if err == nil && i >= 0 { // a macro's sheet has no part
			fmt.Fprintf(w, "\n## Sheet: %s%s\n", sheet.Name, hiddenIf(strings.HasSuffix(sheet.State, "idden")))
			err = cmp.Or(book.writeSheet(w, archive, parts[i].Target), writeNotes(w, archive, parts[i].Target))
		}
	}
	return err
}

func hiddenIf(hidden bool) string {
	if hidden {
		return " (hidden)"
	}
	return ""
}

// related lists the parts of the archive that one of them refers to, by their whole names.
func related(archive fs.FS, name string) (found []relationship, _ error) {
	var all struct{ Relationship []relationship }
	err := readXML(archive, path.Join(path.Dir(name), "_rels", path.Base(name)+".rels"), &all)
	for _, r := range all.Relationship {
		var absolute bool
		if r.Target, absolute = strings.CutPrefix(strings.ToLower(r.Target), "/"); !absolute {
			r.Target = path.Join(path.Dir(name), r.Target)
		}
		if _, missing := fs.Stat(archive, r.Target); missing == nil {
			found = append(found, r)
		}
	}
	return found, err
}

// writeNotes writes a sheet's comments and text boxes.
func writeNotes(w io.Writer, archive fs.FS, sheet string) (err error) {
	parts, _ := related(archive, sheet) // most sheets refer to none
	for _, part := range parts {
		if part.is("comments") || part.is("drawing") {
			err = cmp.Or(err, writePart(w, archive, part.Target, path.Base(part.Type)))
		}
	}
	return err
}

// writeSheet writes the rows that hold anything, with their numbers. It holds one at a time.
func (b *workbook) writeSheet(w io.Writer, archive fs.FS, name string) error {
	file, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var r row
	for decoder := newDecoder(file); err == nil; {
		var token xml.Token
		if token, err = decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		start, _ := token.(xml.StartElement)
		if start.Name.Local != "row" {
			continue
		}
		r = row{Number: r.Number + 1}
		err = decoder.DecodeElement(&r, &start)
		var texts []string
		for _, c := range r.Cells {
			texts = append(texts, make([]string, max(c.column()-len(texts), 0))...)
			texts = append(texts, b.text(c))
		}
		if line := strings.TrimRight(strings.Join(texts, "\x00"), "\x00"); line != "" {
			fmt.Fprintf(w, "%d%s: | %s |\n", r.Number, hiddenIf(r.Hidden), inCell.Replace(line))
		}
	}
	return err
}

// column counts from 0. It is -1 for a cell without a name, which follows the one before.
func (c cell) column() (n int) {
	for _, letter := range strings.TrimRight(c.Name, "0123456789") {
		n = n*26 + int(letter-'A'+1)
	}
	return n - 1
}

func (b *workbook) text(c cell) string {
	var style cellStyle
	if c.Style < uint(len(b.Styles)) {
		style = b.Styles[c.Style]
	}
	text := b.value(c, style.parsed)
	if text != "" && style.Font < uint(len(b.Fonts)) && b.Fonts[style.Font].Strike.on() {
		return "~~" + text + "~~"
	}
	return text
}

func (b *workbook) value(c cell, format numberFormat) string {
	switch n, err := strconv.ParseFloat(strings.TrimSpace(c.Value), 64); {
	case c.Formula != nil && c.Type != "str" && (c.Value == "" || c.Value == "0" && b.Results.Stale):
		return "[not calculated: =" + cmp.Or(*c.Formula, "…") + "]" // libraries leave that to Excel
	case c.Inline != nil:
		return c.Inline.String()
	case c.Type == "b" && err == nil:
		return strings.ToUpper(strconv.FormatBool(n != 0))
	case c.Type == "s" && err == nil && n >= 0 && n < float64(len(b.Strings)):
		return b.Strings[int(n)].String()
	case c.Type == "s" && c.Value != "":
		return "[lost]" // the number of a text that the file lacks
	case cmp.Or(c.Type, "n") == "n" && err == nil:
		return format.show(n, b.Settings.From1904)
	}
	return richText{Plain: c.Value}.String() // an error, an ISO date, or a formula's text
}

// escaped is how Excel writes a character that XML cannot hold.
var escaped = lazy.Regexp(`_x[0-9A-Fa-f]{4}_`)

func (t richText) String() string {
	return escaped().ReplaceAllStringFunc(t.Plain+element{Children: t.Runs}.text(), func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:6], 16, 32)
		return string(rune(code))
	})
}

func readXML[T any](archive fs.FS, name string, into *T) error {
	file, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return newDecoder(file).Decode(into)
}

func newDecoder(file io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}
