package options

import "errors"

// Contended is how fields and classes that are annotated @Contended are laid out.
type Contended struct {
	Disabled     bool
	Unrestricted bool // the annotation also counts outside the JDK
	Padding      int  // in bytes
}

const defaultContendedPadding = 128

func contendedFlags() []flag {
	return []flag{
		vmFlag("-XX:±EnableContended", "keep fields and classes that are annotated @Contended apart from others (on)", func(o *Options, sign string) error {
			o.Contended.Disabled = sign == "-"
			return nil
		}),
		vmFlag("-XX:±RestrictContended", "do that only in the JDK's classes (on)", func(o *Options, sign string) error {
			o.Contended.Unrestricted = sign == "-"
			return nil
		}),
		vmFlag("-XX:ContendedPaddingWidth=<size>", "how far apart (128)", func(o *Options, value string) error {
			width, err := ParseSize(value)
			if err != nil || width > 8192 {
				return errors.New("the value is outside the allowed range, from 0 to 8192")
			} else if width%8 != 0 {
				return errors.New("the value must be a multiple of 8")
			}
			o.Contended.Padding = int(width)
			return nil
		}),
	}
}
