package protocol

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	backendamd64 "github.com/troupe-vm/troupe/jit/internal/backend/amd64"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

//go:embed protocol.go jitserver.proto
var sourceFiles embed.FS

// sources has the protocol, the optimizer and the packages that it imports. A test checks the list.
var sources = []embed.FS{
	sourceFiles, replay.SourceFiles, ssa.SourceFiles, frontend.SourceFiles, stubs.SourceFiles, abi.SourceFiles,
	amd64.AssemblerFiles, framemap.SourceFiles, intrinsic.SourceFiles, ir.SourceFiles, layout.SourceFiles, scratch.SourceFiles,
	backend.SourceFiles, backendamd64.SourceFiles,
}

// Build is a digest of the source of this program's optimizer. A server with the same one makes the code
// that the client would have made itself. The version that Go records would not do: there is
// none for a module that is replaced or outside a Git clone, and it misses uncommitted changes.
func Build() string { return build() }

var build = sync.OnceValue(func() string {
	digest := sha256.New()
	for _, source := range sources {
		names, _ := fs.Glob(source, "*") // neither this nor ReadFile can fail on embedded files
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				text, _ := source.ReadFile(name)
				fmt.Fprintf(digest, "%s %x\n", name, sha256.Sum256(text))
			}
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:IDSize])
})
