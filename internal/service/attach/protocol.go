package attach

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A request is strings that each end with a zero byte. In version 1 they are "1", the
// operation and three arguments. In version 2 they are "2", the size of the rest, the
// operation and any arguments. A reply is a status on a line of its own, and then text.

// Request is what a tool asks.
type Request struct {
	Operation string
	Args      []string
}

// Arg returns "" for an argument that was not given.
func (r Request) Arg(i int) string {
	if i < len(r.Args) {
		return r.Args[i]
	}
	return ""
}

// Reply is the answer. If it has Failed, the tool throws an exception with the text.
type Reply struct {
	Text   string
	Failed bool
}

const (
	mostBytes = 256 << 10 // of a request, as on HotSpot

	statusOK, statusFailed, statusBadVersion = 0, -1, 101
)

var errVersion = errors.New("the protocol's version is neither 1 nor 2")

func converse(conn io.ReadWriter, handle func(Request) Reply) {
	status, text := statusOK, ""
	switch request, err := read(bufio.NewReader(io.LimitReader(conn, mostBytes))); {
	case errors.Is(err, errVersion):
		status, text = statusBadVersion, err.Error()
	case err != nil:
		status, text = statusFailed, "The request is malformed: "+err.Error()
	case request.Operation == "getversion":
		text = "2"
	default:
		reply := handle(request)
		text = reply.Text
		if reply.Failed {
			status = statusFailed
		}
	}
	fmt.Fprintf(conn, "%d\n%s", status, text)
}

func read(in *bufio.Reader) (Request, error) {
	next := func() (string, error) {
		word, err := in.ReadString(0)
		return strings.TrimSuffix(word, "\x00"), err
	}
	version, err := next()
	if err != nil {
		return Request{}, err
	}
	var words []string
	switch version {
	case "1":
		const count = 4
		for words = make([]string, 0, count); len(words) < count && err == nil; {
			var word string
			word, err = next()
			words = append(words, word)
		}
	case "2":
		sizeText, _ := next()
		size, bad := strconv.Atoi(sizeText)
		if bad != nil || size < 1 || size > mostBytes {
			return Request{}, fmt.Errorf("its size is not from 1 to %d bytes", mostBytes)
		}
		body := make([]byte, size)
		_, err = io.ReadFull(in, body)
		words = strings.Split(strings.TrimSuffix(string(body), "\x00"), "\x00")
	default:
		return Request{}, errVersion
	}
	operation, _, _ := strings.Cut(words[0], " ") // the rest asks for streaming, which is never offered
	return Request{operation, words[1:]}, err
}
