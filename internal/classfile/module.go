package classfile

// PackageName returns the internal name of a Package constant, which only a module's class file has.
func (f *File) PackageName(i uint16) string { return f.text(i, TagPackage) }
