//go:build debian

package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
)

// TestDebianClean needs Debian's libjsoup-java.
func TestDebianClean(t *testing.T) {
	vm, err := troupe.New(t.Context(), troupe.WithClassPath(debianJar))
	if err != nil {
		t.Fatal(err)
	}
	defer vm.Close(t.Context())
	handler, err := newHandler(t.Context(), vm)
	if err != nil {
		t.Fatal(err)
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/clean", strings.NewReader(`<b onclick="steal()">Hé</b><script>steal()</script>`)))
	if got, want := response.Body.String(), "<b>Hé</b>\n"; got != want {
		t.Errorf("got %d %q, want %q", response.Code, got, want)
	}
}
