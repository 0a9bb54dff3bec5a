package tools_test

import (
	"bytes"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"justin/internal/tools"
)

// picture is black in its top left quarter, and transparent or white elsewhere.
func picture(t *testing.T, width, height int, format imaging.Format) []byte {
	t.Helper()
	ground := color.Color(color.Transparent)
	if format == imaging.JPEG {
		ground = color.White
	}
	var out bytes.Buffer
	drawn := imaging.Paste(imaging.New(width, height, ground), imaging.New(width/2, height/2, color.Black), image.Point{})
	if err := imaging.Encode(&out, drawn, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// sideways adds the EXIF tag by which a camera says "turn this clockwise".
func sideways(jpeg []byte) []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00"
	return slices.Concat(jpeg[:2], []byte(exif), jpeg[2:])
}

func TestImagesArriveSmallAndUpright(t *testing.T) {
	for name, c := range map[string]struct {
		data               []byte
		size, black, white image.Point
	}{
		"a large photo on its side": {sideways(picture(t, 3136, 200, imaging.JPEG)), image.Pt(100, 1568), image.Pt(90, 10), image.Pt(10, 10)},
		"a small photo on its side": {sideways(picture(t, 200, 100, imaging.JPEG)), image.Pt(100, 200), image.Pt(90, 10), image.Pt(10, 10)},
		"a transparent drawing":     {picture(t, 3136, 200, imaging.PNG), image.Pt(1568, 100), image.Pt(10, 10), image.Pt(10, 90)},
	} {
		media, err := tools.Media(name, c.data)
		if err != nil {
			t.Fatal(err)
		}
		got, format, err := image.Decode(bytes.NewReader(media.Data))
		if err != nil {
			t.Fatal(err)
		}
		shade := func(p image.Point) uint8 { return color.GrayModel.Convert(got.At(p.X, p.Y)).(color.Gray).Y }
		if got.Bounds().Size() != c.size || shade(c.black) > 20 || shade(c.white) < 235 || media.Type != "image/"+format {
			t.Errorf("%s became %s of %v, with shades %d and %d", name, media.Type, got.Bounds().Size(), shade(c.black), shade(c.white))
		}
	}
}

func TestASmallScreenshotIsKeptExactly(t *testing.T) {
	shot := picture(t, 400, 300, imaging.PNG)
	if media, err := tools.Media("shot", shot); err != nil || !bytes.Equal(media.Data, shot) || media.Type != "image/png" {
		t.Errorf("it became %s: %v", media.Type, err)
	}
}

func TestWhatAModelCannotTakeIsRefused(t *testing.T) {
	for data, want := range map[string]string{
		"GIF89a\xff\xff\xff\xff\x00\x00\x00":                 "65535 by 65535 pixels",
		"\x89PNG\r\n\x1a\n" + strings.Repeat("\x00", 11<<20): "too large",
		"%PDF-" + strings.Repeat("x", 11<<20):                "too large",
		"PK\x03\x04":                                         "not text, an image or a PDF",
	} {
		if _, err := tools.Media("file", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v, want %s", data, err, want)
		}
	}
}
