package extract_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"justin/internal/text/extract"
	"justin/internal/text/extract/extracttest"
)

func TestWordKeepsTablesAndAcceptsChanges(t *testing.T) {
	cell := func(settings, text string) string {
		return "<tc><tcPr>" + settings + "</tcPr><p><r><t>" + text + "</t></r></p></tc>"
	}
	got, err := extract.Text(t.Context(), extracttest.Word(
		`<p><pPr><tabs><tab/></tabs></pPr><r><t>$15</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>99</t></r></p>`+
			`<p><pPr><numPr/></pPr><del><r><delText>old</delText></r></del><ins><r><t>new</t><tab/><t>day</t></r></ins></p>`+
			`<p><r><rPr><strike/></rPr><t>gone</t></r><r><rPr><strike val="0"/></rPr><t> here</t></r></p>`+
			`<p><pPr><pStyle val="ListNumber"/></pPr><r><rPr><vanish/></rPr><t>draft</t></r></p>`+
			"<tbl><tr>"+cell(`<gridSpan val="2"/>`, "a|b")+cell("", "c")+"</tr></tbl>"))
	if want := "[document]\n$15<sup>99</sup>\n- new\tday\n~~gone~~ here\n- [hidden: draft]\n| a\\|b | | c |"; got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestExcelShowsDatesAndNumbersAsFormatted(t *testing.T) {
	book := excelize.NewFile()
	_ = book.SetSheetRow("Sheet1", "B3", &[]any{45323, 0.25, 1234.5, "two\nlines"})
	for cell, format := range map[string]int{"B3": 14, "C3": 9, "D3": 4} {
		style, _ := book.NewStyle(&excelize.Style{NumFmt: format})
		_ = book.SetCellStyle("Sheet1", cell, cell, style)
	}
	_, _ = book.NewSheet("Notes")
	_ = book.SetCellValue("Notes", "A1", "crème")
	file, _ := book.WriteToBuffer()
	got, err := extract.Text(t.Context(), file.Bytes())
	if want := "## Sheet: Sheet1\n3: |  | 2024-02-01 | 25% | 1,234.50 | two<br>lines |\n\n## Sheet: Notes\n1: | crème |"; got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPDFTextHasItsSpacesAndLines(t *testing.T) {
	for content, want := range map[string]string{
		"BT /F 10 Tf [(To)20(tal)-300(due)] TJ 0 -12 Td (12) Tj 80 0 Td (34) Tj T* (end) Tj ET": "Total due\n12              34\nend",
		"BT /F 10 Tf 1 0 0 -1 0 9 Tm (10) Tj /F 8 Tf 10 3 Td (6) Tj ET":                         "10^6",
		"BT /F 10 Tf (1) Tj ET BT 1 0 0 1 5 0 Tm (5) Tj ET":                                     "15",
		"0 0 9 9 re f": "[No text. It may be a scan.]",
	} {
		if got, err := extract.Text(t.Context(), extracttest.PDF(content)); got != "[Page 1]\n"+want {
			t.Errorf("%s gave %q, %v", content, got, err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	_ = archive.Close()
	word := extracttest.Word("<p/>")
	for want, file := range map[string][]byte{
		"unpacks to over":    bomb.Bytes(),
		"nor a whole .docx":  word[:len(word)/2],
		"without a password": []byte("\xd0\xcf\x11\xe0"),
		"XML syntax error":   extracttest.Word("<p>"),
		"cannot be read":     []byte("%PDF-1.7\n"),
		"too much time or":   extracttest.Word(fmt.Sprintf(`<tc><tcPr><gridSpan val="%d"/></tcPr></tc>`, 300<<20)),
	} {
		if got, err := extract.Text(t.Context(), file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %.80q, %v", want, got, err)
		}
	}
}

func TestAnEndlessFileEndsWithItsTurn(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if got, err := extract.Text(ctx, extracttest.PDF("/Self Do")); err == nil {
		t.Errorf("got %q", got)
	}
}
