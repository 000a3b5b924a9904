// Package bytesize reads sizes such as 64m, and writes them in a chosen unit.
package bytesize

import (
	"errors"
	"strconv"
	"strings"
)

// Parse reads a decimal or 0x number with an optional k, m, g or t.
func Parse(text string) (int64, error) {
	digits, shift := strings.ToLower(text), 0
	if last := len(digits) - 1; last > 0 {
		if unit := strings.IndexByte("kmgt", digits[last]); unit >= 0 {
			digits, shift = digits[:last], 10*(unit+1)
		}
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 63-shift)
	if errors.Is(err, strconv.ErrRange) {
		return 0, errors.New("the size is too large")
	} else if err != nil {
		return 0, errors.New("want a size such as 4096, 512k, 64m or 2g")
	}
	return int64(n) << shift, nil
}
