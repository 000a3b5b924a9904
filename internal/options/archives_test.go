package options

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func archivesFor(flags string) (*Options, error) {
	o := Default()
	if err := o.Apply(strings.Fields(flags)...); err != nil {
		return nil, err
	}
	return o, o.Finish()
}

func TestArchiveFlags(t *testing.T) {
	files := func(names ...string) []string { return names }
	pid := fmt.Sprint("pid", os.Getpid())
	for flags, want := range map[string]Archives{
		"-XX:AOTMode=auto":                                               {},
		"-XX:AOTMode=off -XX:AOTCache=a":                                 {},
		"-XX:SharedArchiveFile=a -XX:SharedArchiveFile=":                 {},
		"-XX:ArchiveClassesAtExit=a -Xshare:off":                         {},
		"-XX:AOTCache=a":                                                 {Inputs: files("a")},
		"-XX:AOTCache=a -XX:AOTMode=on":                                  {Inputs: files("a"), Required: true, Insists: true, Verify: true},
		"-XX:AOTCacheOutput=a-%p":                                        {Outputs: files("a-" + pid), Train: true},
		"-XX:AOTMode=record -XX:AOTConfiguration=c":                      {Outputs: files("c"), Train: true},
		"-XX:AOTConfiguration=c -XX:AOTCacheOutput=a":                    {Outputs: files("c", "a"), Train: true},
		"-XX:SharedArchiveFile=base:top -Xshare:on":                      {Inputs: files("top", "base"), Required: true, Verify: true},
		"-XX:SharedArchiveFile=base -XX:ArchiveClassesAtExit=%p":         {Inputs: files("base"), Outputs: files("%p"), Train: true},
		"-XX:SharedArchiveFile=a -XX:+AutoCreateSharedArchive":           {Inputs: files("a"), AutoCreate: true, Verify: true},
		"-XX:DumpLoadedClassList=%p -Xshare:off":                         {ClassListOutput: pid},
		"-Xshare:dump -XX:SharedArchiveFile=a -XX:SharedClassListFile=l": {Outputs: files("a"), Train: true, Dump: "-Xshare:dump", ClassLists: files("l")},
		"-XX:AOTMode=create -XX:AOTConfiguration=c -XX:AOTCache=a": {
			Inputs: files("c"), Outputs: files("a"), Required: true, Verify: true, Train: true, CopyInput: true, Dump: "-XX:AOTMode=create",
		},
	} {
		o, err := archivesFor(flags)
		if err == nil {
			err = o.Finish() // which must change nothing
		}
		if err != nil {
			t.Fatalf("%s: %v", flags, err)
		}
		got := o.SharedCache.Archives
		if want.given, want.finished = got.given, got.finished; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
}

func TestArchiveFlagsThatConflict(t *testing.T) {
	for flags, want := range map[string]string{
		"-XX:AOTMode=train":                                     "record",
		"-XX:AOTCache=":                                         "want a file",
		"-XX:AOTMode=record":                                    "needs -XX:AOTConfiguration",
		"-XX:AOTMode=create -XX:AOTCache=a":                     "needs -XX:AOTConfiguration",
		"-XX:AOTConfiguration=c":                                "needs -XX:AOTMode",
		"-XX:AOTCache=a -XX:AOTCacheOutput=b":                   "only one",
		"-XX:AOTCache=a -XX:SharedArchiveFile=b":                "cannot be used with",
		"-XX:SharedArchiveFile=a:b:c":                           "base:top",
		"-XX:SharedArchiveFile=a:":                              "base:top",
		"-Xshare:dump -XX:SharedArchiveFile=a:b":                "one file",
		"-Xshare:dump -Xshareclasses:none":                      "turned off",
		"-XX:+AutoCreateSharedArchive":                          "needs -XX:SharedArchiveFile",
		"-XX:+RecordDynamicDumpInfo -XX:ArchiveClassesAtExit=a": "cannot be used with",
	} {
		if _, err := archivesFor(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}
