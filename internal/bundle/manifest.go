package bundle

import (
	"archive/zip"
	"bytes"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

func isSigned(jar *zip.Reader) bool {
	return slices.ContainsFunc(jar.File, func(f *zip.File) bool {
		matches, _ := path.Match("META-INF/*.SF", strings.ToUpper(f.Name)) // the pattern is valid
		return matches
	})
}

// withoutClassPath returns a copy of a jar whose Class-Path attribute has another name, so that the JDK does not follow it.
func withoutClassPath(jar *zip.Reader) ([]byte, error) {
	var copied bytes.Buffer
	w := zip.NewWriter(&copied)
	for _, f := range jar.File {
		var err error
		switch {
		case strings.HasSuffix(f.Name, "/"): // Copy refuses the compressed folders that Java writes
			_, err = w.CreateHeader(&zip.FileHeader{Name: f.Name, Modified: f.Modified})
		case strings.EqualFold(f.Name, "META-INF/MANIFEST.MF"):
			err = copyManifest(w, f)
		default:
			err = w.Copy(f)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return copied.Bytes(), err
}

func copyManifest(w *zip.Writer, f *zip.File) error {
	from, err := f.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	text, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	to, err := w.CreateHeader(&zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: f.Modified})
	if err == nil {
		_, err = to.Write(regexp.MustCompile(`(?i)(^|[\r\n])(Class-Path: )`).ReplaceAll(text, []byte("${1}Bundled-${2}")))
	}
	return err
}
