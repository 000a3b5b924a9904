package bundle

import (
	"archive/zip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// parts is what a bundle's file is written from.
type parts struct {
	program      []byte // comes before the zip file; nil for a Go package
	cache        []byte
	manifest     manifest
	runtime, app *fileSet
}

func (p *parts) writeFile(path string, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(p.write(file), file.Close())
}

func (p *parts) write(to io.Writer) error {
	text, err := json.MarshalIndent(p.manifest, "", "\t")
	if err == nil {
		_, err = to.Write(p.program)
	}
	entries := zip.NewWriter(to)
	entries.SetOffset(int64(len(p.program)))
	add := func(header *zip.FileHeader, contents []byte) {
		var w io.Writer
		if header.SetMode(0o644); err == nil {
			w, err = entries.CreateHeader(header)
		}
		if err == nil {
			_, err = w.Write(contents)
		}
	}
	add(&zip.FileHeader{Name: cacheEntry, Extra: paddingAt(len(p.program))}, p.cache)
	add(&zip.FileHeader{Name: manifestEntry, Modified: p.manifest.Made}, text)
	for _, f := range p.runtime.files {
		add(&zip.FileHeader{Name: runtimeFolder + "/" + f.name, Modified: p.manifest.Made}, f.contents)
	}
	for _, f := range p.app.files {
		add(&zip.FileHeader{Name: appFolder + "/" + f.name, Modified: p.manifest.Made}, f.contents)
	}
	return errors.Join(err, entries.Close())
}

// paddingAt returns the extra field with which the cache's contents start a page, if its header is at offset.
func paddingAt(offset int) []byte {
	const headerSize, fieldHeaderSize, alignmentField = 30, 4, 0xd935 // the field that zipalign uses
	size := -(offset + headerSize + len(cacheEntry) + fieldHeaderSize) & (mem.PageSize - 1)
	field := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, alignmentField), uint16(size))
	return append(field, make([]byte, size)...)
}
