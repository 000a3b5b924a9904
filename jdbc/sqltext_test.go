package jdbc

import "testing"

func TestOutline(t *testing.T) {
	script, inserts, query := outline{script: true}, outline{inserts: true}, outline{query: true}
	for sql, want := range map[string]outline{
		"":                                    {},
		"select 1;; -- done\r\n":              query,
		"\ufeff/* ; */ (SELECT ';', [a;b])":   query,
		`SELECT 'it''s; into', "update"`:      query,
		"SELECT 'unclosed; x":                 query,
		"SELECT last_update, éinto FROM t":    query,
		"SELECT * FROM t FOR UPDATE":          {},
		"-- add\n insert into t values (1);":  inserts,
		"WITH a AS (VALUES 1) INSERT INTO t":  inserts,
		"UPDATE t SET a = replace(a, 'x', 1)": {},
		"INSERT INTO t SELECT 1":              {inserts: true, fromSelect: true},
		"SELECT 1; DELETE FROM t":             script,
	} {
		if got := outlineOf(sql, sqlite); got != want {
			t.Errorf("%q: got %+v, want %+v", sql, got, want)
		}
	}
}
