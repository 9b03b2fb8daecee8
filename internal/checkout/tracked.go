package checkout

import (
	"cmp"
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// Tracked returns what the last commit has of those of the files that it tracks, each in the checkout nearest to it, such as a submodule.
// Where git is missing or cannot tell, it tracks none.
func Tracked(files []string) map[string][]byte {
	tracked, listings := map[string][]byte{}, map[string]string{}
	for _, file := range files {
		dir := Physical(filepath.Dir(file))
		top := Top(dir)
		if _, listed := listings[top]; !listed {
			listing, _ := git(top, "ls-files", "-z")
			listings[top] = "\x00" + string(listing)
		}
		relative, err := filepath.Rel(top, filepath.Join(dir, filepath.Base(file)))
		if err == nil && strings.Contains(listings[top], "\x00"+filepath.ToSlash(relative)+"\x00") {
			tracked[file], _ = git(top, "cat-file", "blob", "HEAD:"+filepath.ToSlash(relative)) // nothing, if it is only staged
		}
	}
	return tracked
}

// WorkTreeFrom gives the folder whose files a git directory keeps. Both are relative to base. A submodule's git directory lies in its parent's, and names that folder.
func WorkTreeFrom(base, gitDir string) string {
	named, _ := git(filepath.Join(base, gitDir), "config", "--file", "config", "core.worktree") // unset in an ordinary checkout
	return path.Join(gitDir, cmp.Or(strings.TrimSpace(string(named)), ".."))
}

// WasCommitted reports whether any commit of the repository in gitDir, or its index, has one of these paths, or a file with a name like one of these.
func WasCommitted(gitDir string, paths, globs []string) (bool, error) {
	specs := slices.Concat([]string{"--"}, prefixed(":(literal)", paths), prefixed(":(glob)**/", globs))
	if listed, err := git(gitDir, append([]string{"--git-dir=.", "--work-tree=.", "ls-files"}, specs...)...); err != nil || len(listed) > 0 {
		return len(listed) > 0, err
	}
	return hasCommit(gitDir, specs)
}

// WasDeleted reports whether any commit of the repository in gitDir removes a file with a name like one of these.
func WasDeleted(gitDir string, globs []string) (bool, error) {
	return hasCommit(gitDir, slices.Concat([]string{"--no-renames", "--diff-filter=D", "--"}, prefixed(":(glob)**/", globs)))
}

func hasCommit(gitDir string, filter []string) (bool, error) {
	found, err := git(gitDir, append([]string{"--git-dir=.", "--work-tree=.", "log", "--all", "--reflog", "--full-history", "--no-show-signature", "--format=%H", "--max-count=1"}, filter...)...)
	return len(found) > 0, err
}

func prefixed(magic string, patterns []string) []string {
	return lists.Map(patterns, func(pattern string) string { return magic + pattern })
}

func git(top string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// A file system monitor is a program of the checkout's choosing, and is not needed to read the index.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=", "-c", "log.follow=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = top, time.Second
	return cmd.Output()
}
