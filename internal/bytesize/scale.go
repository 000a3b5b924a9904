package bytesize

import (
	"fmt"
	"strings"
)

// A Scale is the unit in which a report gives sizes.
type Scale int64

// The scales. Dynamic picks the largest unit that each size reaches.
const (
	Dynamic Scale = 0
	B       Scale = 1
	KB      Scale = 1 << 10
	MB      Scale = 1 << 20
	GB      Scale = 1 << 30
)

// ParseScale reads the scale of a diagnostic command, such as MB.
func ParseScale(name string) (scale Scale, ok bool) {
	scale, ok = map[string]Scale{"1": B, "B": B, "K": KB, "KB": KB, "M": MB, "MB": MB, "G": GB, "GB": GB}[strings.ToUpper(name)]
	return scale, ok
}

// String is the unit's name. Bytes have none.
func (s Scale) String() string { return map[Scale]string{KB: "KB", MB: "MB", GB: "GB"}[s] }

// Round returns the nearest number of units. The scale is not Dynamic.
func (s Scale) Round(bytes int64) int64 {
	if bytes < 0 {
		return -s.Round(-bytes)
	}
	return (bytes + int64(s)/2) / int64(s)
}

// Format returns a size such as "1.50 MB".
func (s Scale) Format(bytes int64) string {
	if s == Dynamic {
		for s = GB; s > B && bytes < int64(s); {
			s /= KB
		}
	}
	if s == B {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%.2f %s", float64(bytes)/float64(s), s)
}
