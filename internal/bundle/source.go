package bundle

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/thread"
)

// sourceTrees has every package of the VM. A test checks that.
func sourceTrees() map[string]embed.FS {
	return map[string]embed.FS{
		"actors/supervisor": supervisor.SourceFiles, "classloader": classloader.SourceFiles, "gc": gc.SourceFiles, "internal": internal.SourceFiles,
		"interp": interp.SourceFiles, "jit": jit.SourceFiles, "nativebridge": nativebridge.SourceFiles, "thread": thread.SourceFiles,
	}
}

// Source returns a digest of Troupe's source and Go's release, which is the same in the troupe command and in any Go program that is
// built from those. The version that Go records would not do: there is none for a module that is replaced, and it misses uncommitted changes.
func Source() string {
	var sum [sha256.Size]byte
	for name, tree := range sourceTrees() {
		for i, b := range sha256.Sum256(appendFileDigests([]byte(name), tree)) {
			sum[i] ^= b // so that the order is of no account
		}
	}
	return fmt.Sprintf("%x %s %t", sum, runtime.Version(), invariant.Enabled)
}

// appendFileDigests uses the digest that Go's compiler has stored for each file, where package embed
// offers no way to get it. Reading the files themselves would add a tenth to each start.
func appendFileDigests(to []byte, tree embed.FS) []byte {
	files := reflect.ValueOf(tree).FieldByName("files").Elem()
	name, _ := files.Type().Elem().FieldByName("name")
	hash, _ := files.Type().Elem().FieldByName("hash")
	for i := range files.Len() {
		file := files.Index(i)
		if path := file.Field(name.Index[0]).String(); !strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "/") {
			to = append(to, file.Field(hash.Index[0]).Bytes()...)
		}
	}
	return to
}
