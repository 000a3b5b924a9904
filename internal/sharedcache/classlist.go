package sharedcache

// A class list is HotSpot's text file of the classes to put in an archive. Either VM reads the other's:
//
//	# a comment
//	java/lang/Object id: 0
//	Plugin id: 7 super: 0 source: plugin.jar      from a loader of the program's own
//	@lambda-proxy ...                             about HotSpot's insides

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
)

// ReadClassList returns the internal names of the listed classes that the JDK's own loaders define.
func ReadClassList(path string) (names []string, err error) {
	const longestLine = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the class list: %w", err)
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		words := strings.Fields(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if len(words) > 0 && !isRemark(words[0]) && !slices.Contains(words, "source:") {
			names = append(names, words[0])
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("cannot read the class list %s: %w", path, err)
	}
	return names, nil
}

func isRemark(word string) bool { return word[0] == '#' || word[0] == '@' }

// WriteClassList leaves out any name that a line cannot hold.
func WriteClassList(path string, names []string) error {
	list := []byte("# The classes that a run has loaded, for -Xshare:dump -XX:SharedClassListFile=<this file>\n")
	for id, name := range names {
		if slices.Equal(strings.Fields(name), []string{name}) && !isRemark(name) {
			list = fmt.Appendf(list, "%s id: %d\n", name, id)
		}
	}
	if err := os.WriteFile(path, list, 0o644); err != nil {
		return fmt.Errorf("cannot write the class list %s: %w", path, withoutPath(err))
	}
	return nil
}
