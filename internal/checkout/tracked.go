package checkout

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Tracked returns those of the files that git tracks, each in the checkout nearest to it, such as a submodule.
// Where git is missing or cannot tell, it tracks none.
func Tracked(files []string) map[string]bool {
	tracked, listings := map[string]bool{}, map[string]string{}
	for _, file := range files {
		dir := resolved(filepath.Dir(file))
		top := Top(dir)
		if _, listed := listings[top]; !listed {
			listings[top] = "\x00" + listFiles(top)
		}
		relative, err := filepath.Rel(top, filepath.Join(dir, filepath.Base(file)))
		if err == nil && strings.Contains(listings[top], "\x00"+filepath.ToSlash(relative)+"\x00") {
			tracked[file] = true
		}
	}
	return tracked
}

func listFiles(top string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// A file system monitor is a program of the checkout's choosing, and is not needed to read the index.
	list := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=", "ls-files", "-z")
	list.Dir, list.WaitDelay = top, time.Second
	output, _ := list.Output()
	return string(output)
}
