package steps

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
)

// usersAmong lists the roots that need more of this one than the state bucket, which stays anyway.
func usersAmong(s *root0, others []*root0) []*root0 {
	return slices.DeleteFunc(slices.Clone(others), func(other *root0) bool {
		uses := other.module.PullsFrom(s.module) ||
			slices.ContainsFunc(other.module.Needs(s.module), func(link project.Link) bool { return link.Kind != project.UsesBucket }) ||
			other.dependsOn(s)
		return !uses || other.dir == s.dir
	})
}

func foldersOf(stacks []*root0) (folders []string) {
	for _, s := range stacks {
		folders = append(folders, s.Shown(s.dir))
	}
	return folders
}

// liesNearerTo goes by the words that the folders' paths share.
func liesNearerTo(s *root0, one, another *root0) bool {
	words := func(s *root0) []string { return checkout.Words(s.Top, s.dir) }
	isEquallyDeep := len(partsOf(s.Top, one.dir)) == len(partsOf(s.Top, another.dir))
	return isEquallyDeep && leansTo(words(s), words(one), words(another))
}

func (s *root0) isFollower() bool {
	return slices.Index(s.proj.stacks, s) > slices.Index(s.proj.stacks, s.proj.main)
}

// otherWorkspaceRead is one that the root reads of another, and that is not this run's.
func otherWorkspaceRead(s *root0) string {
	for _, n := range s.needs {
		if n.Workspace != "" && slices.ContainsFunc(s.proj.stacks, func(read *root0) bool { return read.dir == n.dir && read.workspace.Text != n.Workspace }) {
			return n.Workspace
		}
	}
	return ""
}
