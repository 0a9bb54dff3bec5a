// Package extracttest makes small documents for tests.
package extracttest

import (
	"archive/zip"
	"bytes"
	"fmt"
)

// Word returns a .docx file with a body of XML.
func Word(body string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, _ := archive.Create("word/document.xml")
	fmt.Fprintf(part, "<document><body>%s</body></document>", body)
	archive.Close()
	return file.Bytes()
}

// PDF returns one page that draws content, which can use the font /F and itself as the form /Self.
func PDF(content string) []byte {
	const resources = "/Resources<</Font<</F<</Encoding/WinAnsiEncoding>>>>/XObject<</Self 4 0 R>>>>"
	file, index := []byte("%PDF-1.4\n"), "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/Contents 4 0 R" + resources + ">>",
		fmt.Sprintf("<</Subtype/Form%s/Length %d>>\nstream\n%s\nendstream", resources, len(content), content),
	} {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", index, len(file))
}
