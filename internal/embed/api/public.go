package api

import "errors"

// Public is the root package's PublicTypes, which that package sets as it is initialized.
// It serves the packages that meet those types apart from any VM.
var Public PublicTypes

// ErrNotListed refuses a call that Request.Listed does not allow. Package cluster documents it.
var ErrNotListed = errors.New("troupe: the host does not list the class")
