package checkout

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Tracked returns what git has of those of the files that it tracks, each in the checkout nearest to it, such as a submodule.
// Where git is missing or cannot tell, it tracks none.
func Tracked(files []string) map[string][]byte {
	tracked, listings := map[string][]byte{}, map[string]string{}
	for _, file := range files {
		dir := Physical(filepath.Dir(file))
		top := Top(dir)
		if _, listed := listings[top]; !listed {
			listings[top] = "\x00" + string(git(top, "ls-files", "-z"))
		}
		relative, err := filepath.Rel(top, filepath.Join(dir, filepath.Base(file)))
		if err == nil && strings.Contains(listings[top], "\x00"+filepath.ToSlash(relative)+"\x00") {
			tracked[file] = git(top, "cat-file", "blob", ":0:"+filepath.ToSlash(relative))
		}
	}
	return tracked
}

// WasCommitted reports whether any commit of the repository at top, or its index, has one of these paths, or a file with a name like one of these.
func WasCommitted(top string, paths, globs []string) bool {
	specs := []string{"--"}
	for _, path := range paths {
		specs = append(specs, ":(literal)"+path)
	}
	for _, glob := range globs {
		specs = append(specs, ":(glob)**/"+glob)
	}
	return len(git(top, append([]string{"ls-files"}, specs...)...)) > 0 ||
		len(git(top, append([]string{"rev-list", "--all", "--reflog", "--full-history", "--max-count=1"}, specs...)...)) > 0
}

// git gives nothing where it fails.
func git(top string, args ...string) []byte {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// A file system monitor is a program of the checkout's choosing, and is not needed to read the index.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	cmd.Dir, cmd.WaitDelay = top, time.Second
	output, _ := cmd.Output()
	return output
}
