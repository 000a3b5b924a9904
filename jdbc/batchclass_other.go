//go:build !(linux && amd64)

package jdbc

// batchClassFile is never called here, where there is no VM, and where the class writer does not compile.
func batchClassFile() []byte { return nil }
