package main

import (
	"os"
	"testing"

	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }
