// Package zoo is where the slow tests put large bindings, through an overlay.
package zoo
