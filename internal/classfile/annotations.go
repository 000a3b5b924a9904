package classfile

import "iter"

// maxAnnotationDepth bounds recursion: format checking leaves annotations alone.
const maxAnnotationDepth = 256

// Annotations yields the type descriptor of each runtime-visible annotation of m,
// or of the class if m is nil. It stops at the first malformed one.
func (f *File) Annotations(m *Member) iter.Seq[string] {
	return func(yield func(string) bool) {
		for descriptor := range f.annotations(m) {
			if !yield(descriptor) {
				return
			}
		}
	}
}

// StringAnnotation reports whether Annotations yields descriptor. The value is that of
// the annotation's one element, or "" unless it has just one, a string.
func (f *File) StringAnnotation(m *Member, descriptor string) (value string, found bool) {
	for other, elements := range f.annotations(m) {
		if other != descriptor {
			continue
		}
		if elements.u2() == 1 && f.Utf8(elements.u2()) == "value" && elements.u1() == 's' {
			value = f.Utf8(elements.u2())
		}
		return value, true
	}
	return "", false
}

// annotations yields each descriptor with a reader that is at the annotation's elements.
func (f *File) annotations(m *Member) iter.Seq2[string, reader] {
	return func(yield func(string, reader) bool) {
		table := f.attributes
		if m != nil {
			table = m.attributes
		}
		r, _ := f.find(table, "RuntimeVisibleAnnotations")
		for range r.count(4) {
			descriptor := f.Utf8(r.u2())
			elements := r
			if descriptor == "" || !skipElements(&r, 0) || !yield(descriptor, elements) {
				return
			}
		}
	}
}

// skipElements passes over an annotation's name-value pairs (JVMS 4.7.16).
func skipElements(r *reader, depth int) bool {
	for range r.count(5) {
		r.skip(2)
		if !skipValue(r, depth) {
			return false
		}
	}
	return !r.truncated
}

func skipValue(r *reader, depth int) bool {
	if depth > maxAnnotationDepth {
		return false
	}
	switch r.u1() {
	case 'B', 'C', 'D', 'F', 'I', 'J', 'S', 'Z', 's', 'c':
		r.skip(2)
	case 'e':
		r.skip(4)
	case '@':
		r.skip(2)
		return skipElements(r, depth+1)
	case '[':
		for range r.count(3) {
			if !skipValue(r, depth+1) {
				return false
			}
		}
	default:
		return false
	}
	return !r.truncated
}
