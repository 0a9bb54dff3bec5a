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

// workbook gathers what a sheet's cells refer to, from four files of the archive.
// The tests hold it against excelize, which is left out of the product because it
// builds its locale tables at every start of every command.
type workbook struct {
	Settings struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets  []reference `xml:"sheets>sheet"`
	Parts   []reference `xml:"Relationship"`
	Strings []richText  `xml:"si"`
	Formats []cellStyle `xml:"numFmts>numFmt"`
	Styles  []cellStyle `xml:"cellXfs>xf"`
}

type reference struct {
	Name   string `xml:"name,attr"`
	Part   string `xml:"id,attr"`
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type cellStyle struct {
	Format int    `xml:"numFmtId,attr"`
	Code   string `xml:"formatCode,attr"`
}

type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

type row struct {
	Number int    `xml:"r,attr"`
	Cells  []cell `xml:"c"`
}

type cell struct {
	Name   string    `xml:"r,attr"`
	Type   string    `xml:"t,attr"`
	Style  uint      `xml:"s,attr"`
	Value  string    `xml:"v"`
	Inline *richText `xml:"is"`
}

func writeExcel(w io.Writer, archive fs.FS) error {
	var book workbook
	err := cmp.Or(readXML(archive, "xl/workbook.xml", &book), readXML(archive, "xl/_rels/workbook.xml.rels", &book))
	files := map[string]string{}
	for _, part := range book.Parts {
		name, absolute := strings.CutPrefix(strings.ToLower(part.Target), "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		files[part.ID] = name
		if _, missing := fs.Stat(archive, name); missing == nil && slices.Contains([]string{"sharedStrings", "styles"}, path.Base(part.Type)) {
			err = cmp.Or(err, readXML(archive, name, &book))
		}
	}
	formats := book.numberFormats()
	for _, sheet := range book.Sheets {
		if err == nil && sheet.Part != "" { // a macro's sheet has none
			fmt.Fprintf(w, "\n## Sheet: %s\n", sheet.Name)
			err = book.writeSheet(w, archive, files[sheet.Part], formats)
		}
	}
	return err
}

// writeSheet writes the rows that hold anything, with their numbers. It holds one at a time.
func (b *workbook) writeSheet(w io.Writer, archive fs.FS, name string, formats map[uint]numberFormat) error {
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
			texts = append(texts, b.text(c, formats))
		}
		if line := strings.TrimRight(strings.Join(texts, "\x00"), "\x00"); line != "" {
			fmt.Fprintf(w, "%d: | %s |\n", r.Number, inCell.Replace(line))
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

func (b *workbook) text(c cell, formats map[uint]numberFormat) string {
	switch n, err := strconv.ParseFloat(strings.TrimSpace(c.Value), 64); {
	case c.Inline != nil:
		return c.Inline.String()
	case c.Type == "b" && err == nil:
		return strings.ToUpper(strconv.FormatBool(n != 0))
	case c.Type == "s" && err == nil && n >= 0 && n < float64(len(b.Strings)):
		return b.Strings[int(n)].String()
	case c.Type == "s" && c.Value != "":
		return "[lost]" // the number of a text that the file lacks
	case cmp.Or(c.Type, "n") == "n" && err == nil:
		return formats[c.Style].show(n, b.Settings.From1904)
	}
	return richText{Plain: c.Value}.String() // an error, an ISO date, or a formula's text
}

// escaped is how Excel writes a character that XML cannot hold.
var escaped = lazy.Regexp(`_x[0-9A-Fa-f]{4}_`)

func (t richText) String() string {
	return escaped().ReplaceAllStringFunc(t.Plain+strings.Join(t.Runs, ""), func(escape string) string {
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
