package classstore

import (
	"archive/zip"
	"strings"
)

// ManifestClassPath returns the URLs in a jar's Class-Path.
func ManifestClassPath(jar *zip.Reader) ([]string, error) {
	for _, f := range jar.File {
		if strings.EqualFold(f.Name, metaFolder+"MANIFEST.MF") {
			return manifestClassPath(f)
		}
	}
	return nil, nil
}
