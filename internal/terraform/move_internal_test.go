package terraform

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyATornRecordOfTheBackendIsRemoved(t *testing.T) {
	for record, stays := range map[string]bool{"": false, `{"backend":`: false, `{"backend":{"type":"gcs"}}`: true} {
		dir := t.TempDir()
		path := filepath.Join(dir, stateFile)
		if err := os.WriteFile(path, []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
		err := RemoveTornBackend(dir)
		if _, statErr := os.Stat(path); err != nil || (statErr == nil) != stays {
			t.Errorf("%q: %v, and then %v", record, err, statErr)
		}
	}
}
